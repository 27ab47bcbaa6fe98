"""Agreement over all systems' texts together, as papers report it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotation.stats.agreement import agreement_of, krippendorff_alpha, shared_ratings, squares_within


@dataclass(frozen=True)
class Reliability:
    """Over the texts that have two ratings or more. Kappa is for categories; the fields after nominal, for scales."""

    texts: int
    ratings: int
    kappa: float | None = None
    alpha_nominal: float | None = None
    alpha_ordinal: float | None = None
    alpha_interval: float | None = None
    icc: float | None = None  # ICC(1,1): one-way random effects, of a single rating
    icc_low: float | None = None
    icc_high: float | None = None
    icc_of_mean: float | None = None  # ICC(1,k): of a text's mean
    icc_standardised: float | None = None  # ICC(1,1) of z-scores within each rater
    undefined: str | None = None  # why there is no figure


class _Icc(NamedTuple):
    single: float | None = None
    low: float | None = None
    high: float | None = None
    of_mean: float | None = None


def measure_reliability(ratings: Sequence[tuple[Hashable, Hashable, float]], is_scale: bool) -> Reliability:
    """Each rating is a text, a rater and a score."""
    texts, raters = (_numbered([rating[part] for rating in ratings]) for part in (0, 1))
    values = np.array([rating[2] for rating in ratings], dtype=float)
    counts = np.bincount(texts)
    size = int((counts > 1).sum()), int(counts[counts > 1].sum())
    if not any(size):
        return Reliability(*size, undefined="no text has two ratings")
    if not np.ptp(values[counts[texts] > 1]):
        return Reliability(*size, undefined="all the answers are the same, and so none could differ by chance")
    nominal = krippendorff_alpha(texts, values, "nominal")
    if not is_scale:
        by_text = np.split(values[np.argsort(texts)], np.cumsum(counts)[:-1])
        kappa = agreement_of([list(scores) for scores in by_text if len(scores) > 1], "nominal").kappa
        return Reliability(*size, kappa, nominal)
    ordinal, interval = krippendorff_alpha(texts, values, "ordinal"), krippendorff_alpha(texts, values, "interval")
    z_scores = _z_scores(raters, values)
    varies = np.isfinite(z_scores)
    standardised = _one_way_icc(texts[varies], z_scores[varies]).single
    return Reliability(*size, None, nominal, ordinal, interval, *_one_way_icc(texts, values), standardised)


def _one_way_icc(texts: np.ndarray, values: np.ndarray) -> _Icc:
    """Shrout and Fleiss's first case, in which each text may have raters of its own, with a 95% interval."""
    from scipy.special import fdtri  # slow to import

    texts, values = shared_ratings(texts, values)
    raters, n = np.bincount(texts), len(values)
    if len(raters) < 2 or not np.ptp(values):
        return _Icc()
    within = squares_within(texts, values).sum()
    if not within:
        return _Icc(single=1.0, of_mean=1.0)
    df_between, df_within = len(raters) - 1, n - len(raters)
    ratio = max(0, n * values.var() - within) / df_between / (within / df_within)
    k = (n - (raters**2).sum() / n) / df_between  # raters a text, allowing for unequal numbers
    ratios = ratio, *(ratio / fdtri(df_between, df_within, [0.975, 0.025]))
    single, low, high = (float((f - 1) / (f + k - 1)) for f in ratios)
    return _Icc(single, low, high, float(1 - 1 / ratio) if ratio > 1e-9 else None)


def _z_scores(raters: np.ndarray, values: np.ndarray) -> np.ndarray:
    """NaN for a rater who always gave the same score."""
    counts = np.bincount(raters)
    means, spreads = np.bincount(raters, values) / counts, np.sqrt(squares_within(raters, values) / counts)
    return (values - means[raters]) / np.where(spreads > 1e-9, spreads, np.nan)[raters]


def _numbered(labels: Sequence[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=int)
