"""The kinds of question. Each has one file, with its widget, its parsing, its analysis, its tables and its wording."""

from annotation.questions.base import QuestionKind
from annotation.questions.marks import Marks
from annotation.questions.preference import Preference
from annotation.questions.scale import Scale
from annotation.questions.slider import Slider
from annotation.questions.yes_no import YesNo
from annotation.result import DecisionRule
from annotation.spec import EvaluationSpec, Kind

KINDS: dict[Kind, QuestionKind] = {
    "yes_no": YesNo(),
    "scale": Scale(),
    "slider": Slider(),
    "preference": Preference(),
    "marks": Marks(),
}


def rules_of(spec: EvaluationSpec) -> dict[str, DecisionRule]:
    return {q.name: KINDS[q.kind].rule(q, spec.margin, spec.measure) for q in spec.questions}


def judged_as(kind: Kind) -> Kind:
    """Marks are planned and judged as a yes or no."""
    return "yes_no" if kind == "marks" else kind
