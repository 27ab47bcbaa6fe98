"""The variance of a mean of ratings, or of a difference of means, when both the pairs and the raters are samples.

Each rating is taken as a mean plus three random effects: its pair's, its rater's, and that of the two together. They
may differ between systems, in any correlated way, so one method serves whether or not the same people rated both.
Sums of products within pairs, raters and cells are set equal to their expectations (Henderson's first method), which
needs no iterative fit. With the same raters on every pair, it is the two-way analysis of variance.

Pairs that share a source are one cluster, which then takes the pair's place in all of this.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

CLUSTER, RATER, CELL = range(3)  # the groupings, and the effect that each has

Numbered = tuple[Hashable, Hashable, int, float]  # pair, rater, the system's number, value
Clusters = Mapping[Hashable, Hashable]  # by pair, of those that are in one
NO_CLUSTERS: Clusters = {}


@dataclass(frozen=True)
class Cells:
    """A cell is one rater's reading of one cluster. A system's weights give each pair the same say, and sum to one."""

    cluster: np.ndarray  # [cell]
    rater: np.ndarray  # [cell]
    weight: np.ndarray  # [system, cell]; zero where the rater did not rate that system's text
    value: np.ndarray  # [system, cell]
    pair_means: np.ndarray  # [system, pair]; zero where the system has no text

    @property
    def clusters(self) -> int:
        return int(self.cluster.max()) + 1

    @property
    def means(self) -> np.ndarray:
        """[system]"""
        return (self.weight * self.value).sum(axis=1)

    @property
    def rater_shares(self) -> np.ndarray:
        """[system, rater]"""
        return _sums(self.rater, self.weight)


class Variance(NamedTuple):
    total: float
    df: float


def gather(ratings: Sequence[Numbered], systems: int, clusters: Clusters = NO_CLUSTERS) -> Cells:
    """Either every pair has a rating for each system, or the systems share none."""
    pairs, raters, systems_rated, scores = zip(*ratings, strict=True)
    pair, rater, system, values = _number(pairs), _number(raters), np.array(systems_rated), np.array(scores)
    cluster = _number((name in clusters, clusters.get(name, name)) for name in pairs) if clusters else pair
    _, first, cell = np.unique(cluster * len(ratings) + rater, return_index=True, return_inverse=True)
    of_system = system == np.arange(systems)[:, None]  # [system, rating]
    per_text = _sums(pair, of_system)
    texts, per_text = np.count_nonzero(per_text, axis=1, keepdims=True), np.maximum(per_text, 1)
    weights = of_system / per_text[:, pair] / texts
    weight, totals = _sums(cell, weights), _sums(cell, weights * values)
    value = np.divide(totals, weight, out=np.zeros_like(totals), where=weight > 0)
    return Cells(cluster[first], rater[first], weight, value, _sums(pair, of_system * values) / per_text)


def variance_of(cells: Cells, signs: Sequence[int]) -> Variance:
    """Of the systems' means, added with these signs. It needs two clusters, and is never less than a t-test's."""
    most_df = cells.clusters - 1
    deviations = _sums(cells.cluster, cells.weight * (cells.value - cells.means[:, None]))
    between_clusters = deviations @ deviations.T * cells.clusters / most_df
    total = from_raters = 0.0
    for a, b in combinations_with_replacement(range(len(signs)), 2):
        # One rater says nothing about other people, and then the t-test's figure is all there is.
        covariance, raters_part = _covariance(cells, a, b) or (between_clusters[a, b], 0.0)
        times = signs[a] * signs[b] * (1 if a == b else 2)
        total, from_raters = total + times * covariance, from_raters + times * raters_part
    total = max(float(total), float(np.array(signs) @ between_clusters @ signs))
    if total < 1e-15:
        return Variance(0.0, most_df)
    rater_df = _rater_df(cells)
    satterthwaite = total**2 / (from_raters**2 / rater_df + (total - from_raters) ** 2 / most_df)
    # When raters agree, their part can exceed the total, and Satterthwaite's rule then gives less than either part has.
    return Variance(total, float(min(max(satterthwaite, rater_df), most_df)))


def effects_of(cells: Cells) -> np.ndarray:
    """The variances of the three effects on the difference of two systems. Any that cannot be told apart are equal."""

    def covariances(a: int, b: int) -> np.ndarray:
        observed, expected, _ = _moments(cells, a, b)
        return np.linalg.lstsq(expected, observed, rcond=1e-9)[0]

    return covariances(0, 0) + covariances(1, 1) - 2 * covariances(0, 1)


def _covariance(cells: Cells, a: int, b: int) -> tuple[float, float] | None:
    """An unbiased estimate for two systems' means, if there is one, and the part that rests on the raters' means."""
    observed, expected, wanted = _moments(cells, a, b)
    # Least squares, since with one rater a pair two groupings are the same one.
    mixture = np.linalg.lstsq(expected.T, wanted, rcond=1e-9)[0]
    if np.abs(mixture @ expected - wanted).max() > 1e-6 * (wanted[CLUSTER] or wanted[RATER]):
        return None
    # The cells' sum of products holds the raters' too.
    return mixture @ observed, (mixture[RATER] + mixture[CELL]) * observed[RATER]


def _moments(cells: Cells, a: int, b: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each grouping's sum of products; what each effect is expected to add to it; and what it adds to the means'."""
    weight, value = cells.weight[[a, b]], cells.value[[a, b]]
    residuals = weight * (value - (weight * value).sum(axis=1, keepdims=True))
    groupings = cells.cluster, cells.rater, np.arange(len(cells.cluster))
    shares = [_sums(groups, weight) for groups in groupings]
    wanted = np.array([share[0] @ share[1] for share in shares])

    observed, expected = np.zeros(3), np.zeros((3, 3))  # expected: [grouping, effect]
    for k, (groups, share) in enumerate(zip(groupings, shares, strict=True)):
        size = np.sqrt(share.prod(axis=0))
        scale = np.divide(1, size, out=np.zeros_like(size), where=size > 0)
        observed[k] = scale @ _sums(groups, residuals).prod(axis=0)
        for j, effect in enumerate(groupings):
            # Residuals are taken from a mean that holds the same effects, hence the last two terms.
            own = size.sum() if j == k else scale[groups] @ weight.prod(axis=0)
            with_mean = scale[groups] @ (weight * (share[:, groups] * shares[j][:, effect])[::-1]).sum(axis=0)
            expected[k, j] = own - with_mean + size.sum() * wanted[j]
    return observed, expected, wanted


def _rater_df(cells: Cells) -> float:
    """One less than the raters, if they did equal work. Separate panels add up as in Welch's test."""
    shares = cells.rater_shares
    shares = shares[np.count_nonzero(shares, axis=1) > 1]
    if not len(shares):
        return 1.0
    leverage = shares * (1 - shares)
    df = np.maximum(leverage.sum(axis=1) ** 2 / (leverage**2).sum(axis=1) - 1, 1)
    common = shares @ shares.T
    part = np.sqrt(np.diag(common) / df)
    return float(np.trace(common) ** 2 / (part @ common @ part))


def _sums(groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(groups, row) for row in rows])


def _number(names: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])
