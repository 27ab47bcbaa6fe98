"""Looking at a study after each wave, without finding more false verdicts than one look at the end would.

By the time a share t of the planned pairs is done, 0.025 t² of the one-sided error has been spent (Kim and DeMets,
1987). A look's critical value depends only on the looks so far, so nothing that happens later can change it.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import scipy

ALPHA = 0.025
GRID = 401
LEAST_STEP = 0.005  # of the pairs; the grid cannot resolve a look that adds less, so it counts as adding this much


def split_waves(pairs: int, looks: int, questionnaire_size: int = 1) -> list[int]:
    """The pairs in each wave: nearly equal, and whole questionnaires but for the last, if there are enough."""
    looks = min(looks, pairs)
    unit = questionnaire_size if pairs >= looks * questionnaire_size else 1
    ends = [unit * int(pairs * look / (looks * unit) + 0.5) for look in range(looks)]
    return [end - start for start, end in pairwise([*ends, pairs])]


def critical_values(done: Sequence[int], planned: int, last: bool = False, comparisons: int = 1) -> list[float]:
    """The z of each look so far, from the pairs that it counted in all.

    `last` says that the latest look ends the last planned wave: it spends all that is left, even if it is short of
    pairs. A study closed before then gets no such gift, since whoever closed it may have seen the figures.
    With several `comparisons`, each spends only its part of the error (Bonferroni's correction).
    """
    return list(_critical_values(tuple(count / planned for count in done), last, ALPHA / comparisons))


def level_of(critical: float) -> float:
    """The two-sided level of the interval that goes with a critical value."""
    return float(2 * scipy.special.ndtr(critical) - 1)


@lru_cache(maxsize=256)
def _critical_values(shares: tuple[float, ...], last: bool, alpha: float) -> tuple[float, ...]:
    """Armitage's recursion, which carries the chance of each running total that has not yet stopped the study."""
    values: list[float] = []
    totals, chances, before, spent = np.zeros(1), np.ones(1), 0.0, 0.0
    for look, share in enumerate(shares, 1):
        if spent == alpha:  # a look beyond the plan has nothing to spend, and holds no stated error rate
            values.append(values[-1])
            continue
        now = max(share, before + LEAST_STEP)
        allowed = alpha if last and look == len(shares) else alpha * min(now, 1) ** 2
        step = np.sqrt(now - before)
        bound = _bound(totals, chances, step, allowed - spent)
        values.append(float(bound / np.sqrt(now)))

        grid = np.linspace(-6 * np.sqrt(now), bound, GRID)
        density = np.exp(-(((grid[:, None] - totals) / step) ** 2) / 2) @ chances / (step * np.sqrt(2 * np.pi))
        simpson = np.r_[1, np.resize([4, 2], GRID - 2), 1] * (grid[1] - grid[0]) / 3
        totals, chances, before, spent = grid, density * simpson, now, allowed
    return tuple(values)


def _bound(totals: np.ndarray, chances: np.ndarray, step: float, error: float) -> float:
    """The total that the next step exceeds with this chance."""
    return scipy.optimize.brentq(lambda bound: chances @ scipy.special.ndtr((totals - bound) / step) - error, 0, 50)
