"""What the ratings say on one question: of a comparison, and of each system."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from annotation.models import BASELINE
from annotation.spec import Good, Kind, Measure, sign_of
from annotation.stats.agreement import Agreement
from annotation.stats.means import Bounds
from annotation.stats.verdicts import MET, MISSED, Claim, Goal, Verdict, claim_of, verdict

LEVEL = 0.95


class DecisionRule(NamedTuple):
    """How a question is judged. Bounds and margin are in points for a scale, and otherwise in shares."""

    kind: Kind
    bounds: Bounds
    margin: float
    measure: Measure
    goal: Goal
    good: Good | None  # None if nobody has said

    @property
    def has_verdict(self) -> bool:
        return self.goal != "describe" and self.good is not None

    @property
    def sign(self) -> int:
        return sign_of(self.good)

    @property
    def least(self) -> float:
        """The change, turned so that positive is good, that must be ruled out to meet the goal."""
        return 0 if self.goal == "better" else -self.margin

    @property
    def threshold(self) -> float | None:
        """Where the margin lies among the differences, if it decides anything."""
        if not self.has_verdict:
            return None
        return self.sign * (self.margin if self.goal == "better" else -self.margin)


class Estimate(NamedTuple):
    """A figure and its interval, as far as the ratings give them."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def judge(difference: Estimate, rule: DecisionRule, *, attentive: bool = True) -> Verdict | None:
    """Every verdict comes from here. Raters who do not read hide differences, so from them only "worse" is believed."""
    if difference.value is None or not rule.has_verdict:
        return None
    if difference.low is None or difference.high is None:
        return "inconclusive"
    low, high = sorted((rule.sign * difference.low, rule.sign * difference.high))
    if not attentive:
        return "worse" if verdict(low, high, rule.margin, rule.goal) == "worse" else "inconclusive"
    return verdict(low, high, rule.margin, rule.goal)


@dataclass(frozen=True)
class Difference:
    """The candidate's figure minus the reference's, allowing for raters, with the one-sided test of the goal."""

    estimate: Estimate = field(default_factory=Estimate)
    verdict: Verdict | None = None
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
    difference: Estimate = Estimate()  # with Tango's interval, which takes pairs as independent


class Raters(NamedTuple):
    people: int = 0
    effective: float | None = None  # fewer, if some did most of the work
    too_few: bool | None = None  # for figures that take pairs as independent to speak for other people
    df: float | None = None  # of the interval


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
    survives_correction: bool | None = None  # Bonferroni's, if the goal was met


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
    unpaired: tuple[int, int] | None = None  # the reference's and the candidate's texts, if they share no item
    answers: dict[str, dict[str, int]] = field(default_factory=dict)  # how often each was given, by side
    reference_mean: float | None = None  # of the texts' mean scores
    candidate_mean: float | None = None
    outcomes: Outcomes = field(default_factory=Outcomes)
    difference: Difference = Difference()  # by the rule's measure
    mean_difference: Difference = Difference()  # the same, unless that is the majority
    identical_pairs: int | None = None  # only a study knows its texts
    among_others: Estimate = field(default_factory=Estimate)  # the difference without those, if they are many
    raters: Raters = field(default_factory=Raters)
    attentive: bool = True  # False if most raters failed the checks
    p: float | None = None  # of the kind's test of no difference, which takes pairs as independent
    p_holm: float | None = None
    positions: PositionBias = field(default_factory=PositionBias)
    agreement: dict[str, Agreement] = field(default_factory=dict)  # by side, and by position
    look: AtLook | None = None
    attempt: int | None = 1  # None for the ratings of several together

    @property
    def kind(self) -> Kind:
        return self.rule.kind

    @property
    def is_rated(self) -> bool:
        return bool(self.n_pairs or self.unpaired)

    @property
    def verdict(self) -> Verdict | None:
        return self.difference.verdict

    @property
    def is_decided(self) -> bool:
        return self.verdict in MET + MISSED

    @property
    def survives_correction(self) -> bool | None:
        """Whether a goal that was met still is, allowing for the number of comparisons."""
        if self.verdict not in MET:
            return None
        return self.look.survives_correction if self.look else self.difference.survives_holm

    @property
    def levels(self) -> tuple[float | None, float | None]:
        """The reference's and the candidate's figure, between which the difference is."""
        if self.rule.measure == "majority":
            return self.outcomes.reference.value, self.outcomes.candidate.value
        return self.reference_mean, self.candidate_mean

    def without_verdict(self) -> "Result":
        """For figures that may not be judged: those between looks, and those of several attempts together."""
        own, mean = Difference(self.difference.estimate), Difference(self.mean_difference.estimate)
        return replace(self, difference=own, mean_difference=mean)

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


def claim_from(results: Iterable[Result]) -> Claim:
    """From one comparison's results."""
    return claim_of(result.verdict for result in results if result.rule.goal != "describe")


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
