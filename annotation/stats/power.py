"""What a design can show, by enumerating its outcomes.

`discordant` is the share of pairs in which exactly one text is fluent. `drop` is the true loss of fluency.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
import scipy

from annotation.stats.paired import tango_z

ALPHA = 0.05
TARGET = 0.8
MAX_PAIRS = 20_000


def detection_power(pairs: int, discordant: float, drop: float) -> float:
    """The chance that the exact McNemar test, two-sided at 0.05, is significant in the direction of a loss."""
    if not discordant:
        return 0.0
    totals = _likely_counts(pairs, discordant)
    critical = scipy.stats.binom.ppf(ALPHA / 2, totals, 0.5)
    critical -= scipy.stats.binom.cdf(critical, totals, 0.5) > ALPHA / 2
    treatment_share = (discordant - drop) / (2 * discordant)
    rejects = scipy.stats.binom.cdf(critical, totals, treatment_share)
    return float(scipy.stats.binom.pmf(totals, pairs, discordant) @ rejects)


def preservation_power(pairs: int, discordant: float, margin: float, drop: float = 0.0) -> float:
    """The chance of the verdict "preserved"."""
    treatment_share = (discordant - drop) / (2 * discordant) if discordant else 0.5
    totals = _likely_counts(pairs, discordant)[:, None]
    treatment_only = _likely_counts(pairs, discordant * treatment_share)[None, :]
    chance = scipy.stats.binom.pmf(totals, pairs, discordant) * scipy.stats.binom.pmf(
        treatment_only, totals, treatment_share
    )
    z = tango_z(treatment_only, np.maximum(totals - treatment_only, 0), pairs, -margin)
    return float(chance[z > scipy.stats.norm.isf(ALPHA / 2)].sum())


def pairs_needed(power: Callable[[int], float]) -> int | None:
    """Where `power` crosses 80%. Counts are discrete, so it can dip just below again a few pairs later."""
    most = 16
    while power(most) < TARGET:
        if most == MAX_PAIRS:
            return None
        most = min(2 * most, MAX_PAIRS)
    return bisect_left(range(most), True, lo=1, key=lambda pairs: power(pairs) >= TARGET)


def _likely_counts(trials: int, chance: float) -> np.ndarray:
    """All but about 1e-12 of a binomial distribution."""
    spread = 8 * np.sqrt(trials * chance * (1 - chance)) + 8
    return np.arange(max(0, int(trials * chance - spread)), min(trials, int(trials * chance + spread)) + 1)
