"""What the ratings say on one question: of a comparison, and of each system."""

from dataclasses import dataclass, field
from typing import NamedTuple

from annotation.models import BASELINE
from annotation.spec import Kind, Measure
from annotation.stats.agreement import Agreement
from annotation.stats.means import Bounds
from annotation.stats.paired import Verdict, verdict

LEVEL = 0.95


class DecisionRule(NamedTuple):
    """How a question is judged. Bounds and margin are in shares for yes and no, and in points for a scale."""

    kind: Kind
    bounds: Bounds
    margin: float
    measure: Measure | None  # None for a question that gets no verdict


class Estimate(NamedTuple):
    """A figure and its interval, as far as the ratings give them."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def judge(difference: Estimate, rule: DecisionRule) -> Verdict | None:
    """Every verdict comes from here."""
    if difference.value is None:
        return None
    if difference.low is None or difference.high is None:
        return "inconclusive"
    return verdict(difference.low, difference.high, rule.margin)


@dataclass(frozen=True)
class Difference:
    """The candidate's figure minus the reference's, with the one-sided test against the margin."""

    estimate: Estimate = field(default_factory=Estimate)
    p: float | None = None
    p_holm: float | None = None

    @property
    def survives_holm(self) -> bool | None:
        return None if self.p_holm is None else self.p_holm < 0.025


class Outcomes(NamedTuple):
    """The paper's analysis: pairs by which of their texts succeeded, by a majority of yes or by more votes."""

    both: int | None = None
    candidate_only: int | None = None
    reference_only: int | None = None
    neither: int | None = None
    ties: int | None = None
    reference: Estimate = Estimate()  # each side's rate of success
    candidate: Estimate = Estimate()
    p_mid: float | None = None


class Raters(NamedTuple):
    people: int = 0
    effective: float | None = None  # fewer, if some did most of the work
    too_few: bool | None = None  # for figures that take pairs as independent to speak for other people


class PositionBias(NamedTuple):
    first: float | None = None  # the mean score of the text that was shown first
    second: float | None = None
    p: float | None = None


class AtLook(NamedTuple):
    """A study in waves has wider intervals at each look."""

    number: int
    is_last: bool  # it ended the last planned wave
    planned_pairs: int
    critical_value: float


@dataclass
class Result:
    """A figure that does not apply to the question's kind, or cannot be computed, is None.

    `analysis/columns.py` maps it to the columns of the export and of a recorded look, so these names may change.
    """

    name: str
    reference: str
    candidate: str
    question: str
    rule: DecisionRule
    level: float = LEVEL
    n_pairs: int = 0
    n_ratings: int = 0
    one_sided_pairs: int = 0  # left out, since only one of the two texts was rated
    answers: dict[str, dict[str, int]] = field(default_factory=dict)  # how often each was given, by side
    reference_mean: float | None = None  # of the texts' mean scores
    candidate_mean: float | None = None
    outcomes: Outcomes = field(default_factory=Outcomes)
    over_pairs: Difference = Difference()  # takes pairs as independent
    over_raters: Difference = Difference()  # allows for texts and raters
    raters: Raters = field(default_factory=Raters)
    p: float | None = None  # of the kind's test of no difference
    p_holm: float | None = None
    positions: PositionBias = field(default_factory=PositionBias)
    agreement: dict[str, Agreement] = field(default_factory=dict)  # by side, and by position
    verdict: Verdict | None = None
    look: AtLook | None = None
    between_looks: bool = False  # when no figure may be judged

    @property
    def kind(self) -> Kind:
        return self.rule.kind

    @property
    def difference(self) -> Difference:
        """The one that the verdict rests on."""
        return self.over_raters if self.rule.measure == "share" else self.over_pairs

    def verdict_by(self, difference: Difference) -> Verdict | None:
        """For the tables that show what the other measure would say."""
        return None if self.between_looks else judge(difference.estimate, self.rule)

    @property
    def names_systems(self) -> bool:
        """False for a plain baseline and its treatment."""
        return self.reference != BASELINE or self.candidate not in ("ugld", "treatment")

    @property
    def sides(self) -> tuple[str, str]:
        """What a sentence calls the reference and the candidate."""
        if not self.names_systems:
            return "the baseline", "the treatment"
        return f"“{self.reference}”", f"“{self.candidate}”"


@dataclass
class SystemResult:
    """`mean` is the share of yes answers, the mean of a scale, or the share of votes won."""

    name: str
    question: str
    kind: Kind
    n_texts: int
    n_ratings: int
    mean: float
    ci_low: float | None = None
    ci_high: float | None = None
    rate: float | None = None  # of texts that the majority said yes to
    rate_low: float | None = None
    rate_high: float | None = None
    strength: float | None = None  # Bradley and Terry's, among three or more systems
    strength_low: float | None = None
    strength_high: float | None = None
    group: str = ""  # systems in different groups were not compared
