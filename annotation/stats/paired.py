"""Tests and intervals for paired outcomes. A difference is always treatment minus baseline.

statsmodels and SciPy's submodules take over a second to import, so they are loaded when first used.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import scipy
from numpy.typing import ArrayLike

ENUMERATED = 13  # up to this many pairs, Wilcoxon's test tries every pattern of signs


def mcnemar_exact(treatment_only: int, baseline_only: int) -> float:
    """Two-sided. It is also the exact sign test of wins against losses."""
    from statsmodels.stats.contingency_tables import mcnemar

    return float(mcnemar([[0, treatment_only], [baseline_only, 0]], exact=True).pvalue)


def mcnemar_mid_p(treatment_only: int, baseline_only: int) -> float:
    """Fagerland, Lydersen and Laake (2013): the observed outcome counts half."""
    discordant, fewer = treatment_only + baseline_only, min(treatment_only, baseline_only)
    if not discordant:
        return 1.0
    observed = float(scipy.stats.binom.pmf(fewer, discordant, 0.5))
    if treatment_only == baseline_only:
        return 1 - observed / 2
    return mcnemar_exact(treatment_only, baseline_only) - observed


def wilson_interval(successes: int, total: int) -> tuple[float, float]:
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(successes, total, method="wilson")
    return float(low), float(high)


def tango_z(treatment_only: ArrayLike, baseline_only: ArrayLike, pairs: float, delta: float) -> np.ndarray:
    """Tango's (1998) score statistic for the hypothesis that the true difference is `delta`."""
    b, c = np.asarray(treatment_only, dtype=float), np.asarray(baseline_only, dtype=float)
    return (b - c - pairs * delta) / np.sqrt(np.maximum(pairs * tango_variance(b / pairs, c / pairs, delta), 1e-300))


def tango_variance(gained: np.ndarray | float, lost: np.ndarray | float, delta: float) -> np.ndarray:
    """That of one pair's difference if the true one is `delta`, from the shares of pairs that were gained and lost."""
    linear = (2 - gained + lost) * delta - gained - lost
    root = np.sqrt(np.maximum(linear**2 + 8 * lost * delta * (1 - delta), 0))
    likeliest_loss = (root - linear) / 4
    return 2 * likeliest_loss + delta * (1 - delta)


def tango_interval(treatment_only: int, baseline_only: int, pairs: int, level: float = 0.95) -> tuple[float, float]:
    return tango_limits(treatment_only, baseline_only, pairs, scipy.stats.norm.ppf((1 + level) / 2))


def tango_limits(treatment_only: float, baseline_only: float, pairs: float, critical: float) -> tuple[float, float]:
    """The differences at which Tango's statistic reaches a critical value. The counts need not be whole."""
    estimate = (treatment_only - baseline_only) / pairs

    def limit(edge: int) -> float:
        def excess(delta: float) -> float:
            return float(tango_z(treatment_only, baseline_only, pairs, delta)) + edge * critical

        near, far = estimate + edge * 1e-9, edge * (1 - 1e-9)
        if edge * near >= edge * far or edge * excess(far) > 0:
            return float(edge)
        return scipy.optimize.brentq(excess, near, far, xtol=1e-12)

    return limit(-1), limit(1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Not statsmodels' own, which collects the whole process's garbage at every call."""
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(highest, 1.0)
    return adjusted


def wilcoxon_p(differences: Sequence[float]) -> float:
    """Two-sided signed-rank test, without the zero differences."""
    # Rounded, since differences of means that are equal on paper must tie.
    nonzero = [rounded for difference in differences if (rounded := round(difference, 9))]
    if len(nonzero) > ENUMERATED:
        return float(scipy.stats.wilcoxon(nonzero).pvalue)
    # SciPy enumerates these too, but takes a second over it when ranks tie.
    ranks = scipy.stats.rankdata(np.abs(nonzero))
    sums = np.array(list(product((-1, 1), repeat=len(ranks)))) @ ranks
    return float(np.mean(np.abs(sums) >= abs(np.sign(nonzero) @ ranks)))
