"""The set-up form's questions about how many ratings to collect. A field has the name of its setting."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from annotation.design.sample import DEFAULT_PAIRS, ECONOMICAL_PAIRS
from annotation.planning.brief import brief_of_spec
from annotation.planning.planner import ECONOMICAL_SIZE, MOST_LOOKS, economical, smallest_like
from annotation.spec import USUAL_MINUTES, USUAL_PAGES, EvaluationSpec
from annotation.stats.forecast import OVERLAP_RATERS
from ugldstudy.dashboard.setup.evaluation import Evaluation
from ugldstudy.dashboard.setup.fields import Lines, One, Real, Whole
from ugldstudy.dashboard.setup.parts import Table, put

DESIGNS = {
    "economical": "Economical: one rater a pair, in waves (recommended)",
    "paper": "The paper's: five raters a pair",
    "own": "My own",
}
WHY = (
    "Most variation lies between texts, so one rater on more pairs, stopping once the verdict is in, "
    "is as sound as five raters for about a third of the money."
)
MEASURES = {"majority": "the majority", "share": "the share of yes"}
OWN = ("design", ["own"])
NUMBERS = ("measure", "raters", "overlap", "looks", "questionnaire_size", "margin")
# A loss of 0.082 in the share of yes answers is the same harm as the paper's 0.10 in majorities.
ECONOMICAL: Table = {"measure": "share", "raters": 1, "questionnaire_size": ECONOMICAL_SIZE, "margin": 0.082}
OFFERED_FIRST = {"evaluation-design": "economical"}


def most_pairs(sources: int, comparisons: Iterable[str]) -> int:
    """The most that a study's smallest comparison can have, given its sources or each imported pair's comparison."""
    return min(Counter(comparisons).values(), default=sources)


class Design(Evaluation):
    """A named design stands for the numbers, which are worked out for the pairs that there are."""

    helpers = ("design",)

    panel = Lines(
        "Your own panel",
        "If colleagues rate in place of a paid crowd, their names, one a line. Each gets a personal link.",
        rows=2,
    )
    design = One("Design", DESIGNS, WHY)
    measure = One("The verdict rests on", MEASURES, "The paper takes each text's majority.", when=OWN)
    raters = Whole("Raters for each pair", "An odd number avoids ties.", when=OWN)
    overlap = Whole("Pairs that get three raters", "With one rater otherwise, agreement is measured on them.", when=OWN)
    looks = Whole("Waves", "After each, a comparison whose claim holds or fails stops.", when=OWN)
    questionnaire_size = Whole("Pairs in a questionnaire", f"If empty, up to {USUAL_PAGES}.", when=OWN)
    margin = Real("Margin", "The largest loss that still counts as preserved: 0.1 is ten points.", when=OWN)
    questionnaire_minutes = Real(
        "Longest questionnaire, in minutes",
        f"Long texts then give fewer pairs. If empty: {USUAL_MINUTES}, unless you give the number of pairs in one.",
        more=True,
    )
    pairs = Whole(
        "Pairs in each comparison",
        f"If empty: all of your own pairs, or up to {ECONOMICAL_PAIRS} sentences ({DEFAULT_PAIRS} for majorities)."
        " Choosing the economical design raises it if the claim needs more.",
        more=True,
    )

    def __init__(self, data: Mapping[str, Any], *arguments: Any, **options: Any) -> None:
        super().__init__(data, *arguments, **options)
        # A draft may hold numbers without a design, and they must not be hidden.
        typed = (self.fields[name].has_changed(self.initial[name], self[name].data) for name in NUMBERS)
        if self.add_prefix("design") not in data and any(typed):
            self.data = {**self.data, self.add_prefix("design"): "own"}

    def shown(self) -> Table:
        shown = super().shown()
        if ECONOMICAL.items() <= shown.items():
            return shown | {"design": "economical"}
        return shown | {"design": "own" if self.table.keys() & NUMBERS else "paper"}

    def write(self, table: Table) -> None:
        design = self.value("design")
        if design != "own" and self.edits.keys() & {"design", "pairs", "panel"}:
            if design == "economical" and not self.value("pairs") and (pairs := self._pairs_for_the_claim(table)):
                table["pairs"] = pairs
            numbers = self._economical(table) if design == "economical" else {}
            for name in NUMBERS:
                put(table, [name], numbers.get(name))
        for name in self.edits.keys() - self.helpers:
            put(table, [name], self.edits[name])

    def _pairs_for_the_claim(self, table: Table) -> int | None:
        """The usual number is sized for one question. A larger claim gets more, as far as the sources go."""
        if "pairs" in self.situation.settings or self.situation.pairs <= ECONOMICAL_PAIRS:
            return None
        try:
            design = ECONOMICAL | {"overlap": ECONOMICAL_SIZE, "looks": MOST_LOOKS, "show_source": True}
            spec = EvaluationSpec.model_validate(design | {"questions": table.get("questions", [])})
        except ValidationError:
            return None  # the form tells of any mistake when it checks the whole
        brief = brief_of_spec(spec, ECONOMICAL_PAIRS)
        enough = smallest_like(brief) if brief.others else None
        needed = min(enough.design.pairs if enough else 0, self.situation.pairs)
        return needed if needed > ECONOMICAL_PAIRS else None

    def _economical(self, table: Table) -> Table:
        fitted = economical(max(1, self.value("pairs") or self.situation.pairs))
        has_claim = any(question.get("goal") != "describe" for question in table.get("questions", [{}]))
        too_few = 0 < len(self.value("panel")) < OVERLAP_RATERS
        overlap = 0 if too_few or "raters" in self.edits else fitted.overlap
        return ECONOMICAL | {"overlap": overlap, "looks": fitted.looks if has_claim else 1}
