"""Mean ratings and their differences, with intervals that allow for both the texts and the raters."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from annotation.stats import paired
from annotation.stats.crossed import NO_CLUSTERS, Clusters, Numbered, gather, variance_of

Scored = tuple[Hashable, Hashable, Hashable, float]  # pair, rater, system, value
Bounds = tuple[float, float]  # the lowest and the highest answer

ENOUGH_RATERS = 10  # as many as the paper has for one comparison
YES_NO: Bounds = (0, 1)
UNBOUNDED: Bounds = (-math.inf, math.inf)


@dataclass(frozen=True)
class MeanEstimate:
    """A mean over pairs, with Student's interval. One cluster gives no interval, and its `df` is zero."""

    value: float
    se: float
    df: float
    pairs: int
    clusters: int  # of pairs that share a source
    raters: float  # of the system that has fewer, counted as if each had done equal work
    se_of_pairs: float  # as a paired t-test has it, which takes the pairs as independent
    bounds: Bounds = UNBOUNDED

    @property
    def rests_on_its_raters(self) -> bool:
        """Whether a test that takes pairs as independent speaks only for the people who rated.

        A few cannot show that they do not lean; more may show that they do.
        """
        return round(self.raters) < ENOUGH_RATERS or self.se > 1.25 * self.se_of_pairs

    def interval(self, level: float = 0.95) -> tuple[float, float] | None:
        if not self.df:
            return None
        low, high = self._limits(float(scipy.special.stdtrit(self.df, (1 + level) / 2)))
        return max(low, float(self.bounds[0])), min(high, float(self.bounds[1]))

    def one_sided_p(self, least: float, sign: int = 1) -> float:
        """It is below 0.025 exactly when the 95% interval, multiplied by `sign`, lies above `least`."""
        return float(scipy.special.stdtr(self.df, -sign * self._statistic(sign * least))) if self.df else 1.0

    def _limits(self, critical: float) -> tuple[float, float]:
        return self.value - critical * self._least_se, self.value + critical * self._least_se

    def _statistic(self, hypothesis: float) -> float:
        return (self.value - hypothesis) / self._least_se

    @property
    def _least_se(self) -> float:
        """Pairs that all agree do not rule out that 4 in n + 4 others differ by a point (Wilson's limit)."""
        return max(self.se, 2 / (self.clusters + 4))

    def _trials(self, variance: float) -> float:
        """How many independent answers with this variance would be as precise (Korn and Graubard, 1998).

        One wholly discordant cluster is added above and below the line, so that with no spread it is their number.
        """
        return self.clusters * (self.clusters * variance + 1) / ((self.clusters * self.se) ** 2 + 1)


@dataclass(frozen=True)
class _Share(MeanEstimate):
    """Wilson's interval, since Student's is too short near none and all."""

    def _limits(self, critical: float) -> tuple[float, float]:
        variance = self.value * (1 - self.value)
        pull = critical**2 / self._trials(variance)
        centre, reach = self.value + pull / 2, math.sqrt(pull * variance + pull**2 / 4)
        return min(self.value, (centre - reach) / (1 + pull)), max(self.value, (centre + reach) / (1 + pull))


@dataclass(frozen=True)
class _ShareDifference(MeanEstimate):
    """Tango's interval, since Student's calls too much preserved when few pairs differ."""

    counts: tuple[float, float, float] = (0, 0, 1)  # of independent pairs that are as precise: gained, lost, all

    def _limits(self, critical: float) -> tuple[float, float]:
        return paired.tango_limits(*self.counts, critical)

    def _statistic(self, hypothesis: float) -> float:
        return float(paired.tango_z(*self.counts, hypothesis))


def mean_difference(
    ratings: Iterable[Scored],
    reference: Hashable,
    candidate: Hashable,
    bounds: Bounds = UNBOUNDED,
    clusters: Clusters = NO_CLUSTERS,
) -> MeanEstimate | None:
    """Candidate minus reference, over the pairs in which both were rated. None if there is no such pair."""
    sides = {reference: 0, candidate: 1}
    rated = [(pair, rater, sides[system], value) for pair, rater, system, value in ratings if system in sides]
    whole = set.intersection(*({pair for pair, _, side, _ in rated if side == wanted} for wanted in (0, 1)))
    if not whole:
        return None
    estimate, differences = _estimate([rating for rating in rated if rating[0] in whole], (-1, 1), clusters)
    estimate = replace(estimate, bounds=(bounds[0] - bounds[1], bounds[1] - bounds[0]))
    if bounds != YES_NO:
        return estimate
    size, value = float(np.abs(differences).mean()), estimate.value
    trials = estimate._trials(size - value**2)
    return _ShareDifference(**vars(estimate), counts=(trials * (size + value) / 2, trials * (size - value) / 2, trials))


def unpaired_difference(
    ratings: Iterable[Scored], reference: Hashable, candidate: Hashable, bounds: Bounds, clusters: Clusters
) -> MeanEstimate:
    """Candidate minus reference, where they share no item. Each must have a rating."""
    sides = {reference: 0, candidate: 1}
    rated = [(pair, rater, sides[system], value) for pair, rater, system, value in ratings]
    cells = gather(rated, 2, clusters)
    fewest = min(len(np.unique(cells.cluster[weight > 0])) for weight in cells.weight)
    variance, df = variance_of(cells, (-1, 1)) if fewest > 1 else (0.0, 0.0)
    # As in Welch's test at its most cautious, the system with fewer texts limits the degrees of freedom.
    se, df, ends = math.sqrt(variance), min(df, fewest - 1), (bounds[0] - bounds[1], bounds[1] - bounds[0])
    raters = round(float(1 / (cells.rater_shares**2).sum(axis=1).max()), 6)
    return MeanEstimate(round(float(cells.means @ (-1, 1)), 14) + 0.0, se, df, 0, fewest, raters, se, ends)


def majority_difference(share: MeanEstimate, gained: int, lost: int) -> MeanEstimate:
    """Of the rates by majority, with the counts shrunk by the share's design effect (Rao and Scott, 1981)."""
    pairs = share.pairs
    # Where all pairs differ alike, the least variances stand in, by which a cluster counts as one pair.
    effect = max(1, max(share.se**2, 1 / pairs / share.clusters) / max(share.se_of_pairs**2, 1 / pairs**2))
    counts = gained / effect, lost / effect, pairs / effect
    return replace(_ShareDifference(**vars(share)), value=(gained - lost) / pairs, counts=counts)


def system_mean(
    ratings: Iterable[Scored], system: Hashable, bounds: Bounds = UNBOUNDED, clusters: Clusters = NO_CLUSTERS
) -> MeanEstimate | None:
    """The mean over a system's texts, each named by its pair. None if it has no rating."""
    rated = [(pair, rater, 0, value) for pair, rater, name, value in ratings if name == system]
    if not rated:
        return None
    estimate = replace(_estimate(rated, (1,), clusters)[0], bounds=bounds)
    return _Share(**vars(estimate)) if bounds == YES_NO else estimate


def _estimate(rated: list[Numbered], signs: tuple[int, ...], clusters: Clusters) -> tuple[MeanEstimate, np.ndarray]:
    """With each pair's own value."""
    cells = gather(rated, len(signs), clusters)
    values = np.array(signs) @ cells.pair_means
    raters = round(float(1 / (cells.rater_shares**2).sum(axis=1).max()), 6)
    variance, df = variance_of(cells, signs) if cells.clusters > 1 else (0.0, 0.0)
    of_pairs = math.sqrt(values.var() / max(1, len(values) - 1))
    mean = round(float(values.mean()), 14) + 0.0  # equal systems differ by zero, not by -1e-17
    return MeanEstimate(mean, math.sqrt(variance), df, len(values), cells.clusters, raters, of_pairs), values
