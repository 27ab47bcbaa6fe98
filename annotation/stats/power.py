"""What the paper's design can show, by enumerating its outcomes.

`discordant` is the share of pairs in which exactly one text is fluent. `drop` is the true loss of fluency.
The binomial distribution comes from scipy.special, since scipy.stats takes a second to import.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
import scipy

from annotation.stats.paired import tango_z

ALPHA = 0.05
TARGET = 0.8
MAX_PAIRS = 20_000

# Of the counts of pairs that only the treatment won and only the baseline. Once true, it stays so as the first gains.
Outcome = Callable[[np.ndarray, np.ndarray], np.ndarray]


def detection_power(pairs: int, discordant: float, drop: float) -> float:
    """The chance that the exact McNemar test, two-sided at 0.05, is significant in the direction of a loss."""
    return 1 - _chance(pairs, discordant, drop, lambda won, lost: scipy.special.bdtr(won, won + lost, 0.5) > ALPHA / 2)


def preservation_power(pairs: int, discordant: float, margin: float, drop: float = 0.0) -> float:
    """The chance that Tango's interval lies above minus the margin."""
    critical = scipy.special.ndtri(1 - ALPHA / 2)
    return _chance(pairs, discordant, drop, lambda won, lost: tango_z(won, lost, pairs, -margin) > critical)


def pairs_needed(power: Callable[[int], float], target: float = TARGET) -> int | None:
    """Where `power` crosses the target. Counts are discrete, so it can dip just below again a few pairs later."""
    most = 16
    while power(most) < target:
        if most == MAX_PAIRS:
            return None
        most = min(2 * most, MAX_PAIRS)
    return bisect_left(range(most), True, lo=1, key=lambda pairs: power(pairs) >= target)


def _chance(pairs: int, discordant: float, drop: float, holds: Outcome) -> float:
    """For each likely number of discordant pairs, bisects for the fewest wins at which the outcome holds."""
    totals = _likely_counts(pairs, discordant)
    fails, fewest = np.full_like(totals, -1), totals + 1
    while (unsettled := fewest - fails > 1).any():
        won = np.clip((fails + fewest) // 2, 0, totals)
        held = holds(won, totals - won)
        fails, fewest = np.where(unsettled & ~held, won, fails), np.where(unsettled & held, won, fewest)
    treatment_share = (discordant - drop) / (2 * discordant) if discordant else 0.5
    weights = np.diff(scipy.special.bdtr(totals, pairs, discordant), prepend=0)
    return float(np.clip(weights @ scipy.special.bdtrc(fewest - 1, totals, treatment_share), 0, 1))


def _likely_counts(trials: int, chance: float) -> np.ndarray:
    """All but about 1e-12 of a binomial distribution."""
    spread = 8 * np.sqrt(trials * chance * (1 - chance)) + 8
    return np.arange(max(0, int(trials * chance - spread)), min(trials, int(trials * chance + spread)) + 1)
