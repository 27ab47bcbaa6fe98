"""The pairs behind a figure, each with all of its source's texts and their ratings."""

from dataclasses import dataclass, field
from statistics import pvariance

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse

from annotation.analysis.comparisons import RatedPages, RatedPair, group_texts, mean_score, rated_pairs
from annotation.collecting.notes import notes_on
from annotation.collecting.ratings import Rating, collect_ratings, score
from annotation.design.comparisons import systems_in
from annotation.design.evaluation import names_systems
from annotation.design.pages import pages_of
from annotation.models import Page
from annotation.publishing.publication import protocol_of
from annotation.questions import KINDS, rules_of
from annotation.questions.yes_no import is_yes
from annotation.result import DecisionRule
from generation.models import Study
from ugldstudy.dashboard.common import paged, show, study_view

SIDES = ("Baseline", "Treatment")
CELLS = {
    "baseline only": (True, False),
    "treatment only": (False, True),
    "both": (True, True),
    "neither": (False, False),
}


@dataclass
class RatedText:
    system: str
    text: str
    ratings: list[Rating] = field(default_factory=list)


@study_view()
def pairs(request: HttpRequest, study: Study) -> HttpResponse:
    protocol, cell = protocol_of(study), request.GET.get("cell", "")
    comparison = next((c for c in protocol.comparisons if c.name == request.GET.get("comparison")), None)
    question = next((q for q in protocol.spec.questions if q.name == request.GET.get("question")), None)
    if not (comparison and question):
        raise Http404
    own, groups = comparison.page_set, group_texts(collect_ratings(protocol).counted)
    rated = rated_pairs(groups[own.name, question.name], comparison, question.kind)
    has_cells, named = question.kind == "yes_no", names_systems(protocol.spec, systems_in(protocol.sets))
    rule = rules_of(protocol.spec)[question.name]
    outcomes = {key: _outcome(pair, rule) if has_cells else "" for key, pair in rated.items() if all(pair)}
    chosen = [key for key, outcome in outcomes.items() if cell in ("", outcome)]
    chosen.sort(key=lambda key: _disagreement(rated[key], outcomes[key]), reverse=True)
    page, labels = paged(request, chosen, size=25), {cell: cell for cell in CELLS}
    if named:
        labels |= {"baseline only": f"{comparison.reference} only", "treatment only": f"{comparison.candidate} only"}

    # Votes in another match-up say nothing about this one, but ratings of the same text do.
    others = [] if KINDS[question.kind].joint else [s for s in protocol.sets if s != own and s.group == own.group]
    stored = pages_of(protocol, Q(number__in=[int(key.removeprefix("p")) for key in page]))
    rows, notes = [], notes_on(stored[own])
    for key in page:
        shown = [found for page_set in (own, *others) for found in stored[page_set] if found.name == key]
        texts = _texts(shown, groups, question.name, named)
        rows.append((shown[0], texts, labels.get(outcomes[key]), notes[shown[0]]))
    context = {"comparison": comparison, "question": question, "page": page, "rows": rows, "cell": cell}
    if has_cells and rule.good:
        context |= {"good": rule.good, "bad": "no" if rule.good == "yes" else "yes"}
    return show(request, study, "pairs", cells=labels if has_cells else {}, **context)


def _outcome(pair: RatedPair, rule: DecisionRule) -> str:
    outcome = tuple(is_yes(mean_score(text), rule) for text in pair)
    return next(label for label, own in CELLS.items() if own == outcome)


def _disagreement(pair: RatedPair, outcome: str) -> tuple[bool, float]:
    """Between the systems first, then between the raters."""
    differ = outcome.endswith("only") if outcome else mean_score(pair.reference) != mean_score(pair.candidate)
    return differ, sum(pvariance([score(rating.answer) for rating in text]) for text in pair)


def _texts(pages: list[Page], groups: dict[tuple[str, str], RatedPages], question: str, named: bool) -> list[RatedText]:
    texts: dict[int, RatedText] = {}
    for page in pages:
        page_set = page.questionnaire.page_set
        names = list(page_set.systems)
        for slot, shown in page.texts.items():
            text = texts.setdefault(shown.text_id, RatedText(names[slot] if named else SIDES[slot], shown.words))
            text.ratings += groups[page_set.name, question][page.name][names[slot]]
    return list(texts.values())
