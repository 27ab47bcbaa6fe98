"""How much ratings vary, and why: what a planner needs to know before there are any."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from annotation.stats.crossed import Numbered, effects_of, gather


@dataclass(frozen=True)
class Variation:
    """The parts of the variance of one rater's difference on one pair."""

    texts: float
    raters: float  # from leaning towards one system on every pair
    noise: float

    @property
    def total(self) -> float:
        return self.texts + self.raters + self.noise

    def scaled_to(self, total: float) -> "Variation":
        return Variation(*(part * total / self.total for part in (self.texts, self.raters, self.noise)))


# Of the model of raters that gives the paper's Table 5, which is in benchmarks/raters.py.
TYPICAL = Variation(texts=0.138, raters=0.0006, noise=0.288)
TYPICAL_DISCORDANCE_OF_FIVE = 0.425
SHARES = np.linspace(0, 1, 1001)


def measure_variation(ratings: Sequence[Numbered]) -> Variation:
    """From a pilot's pairs, in which system 0 is the reference and system 1 the candidate."""
    cells = gather(ratings, 2)
    effects = effects_of(cells)
    total = max(0.0, float(effects.sum()))
    texts, people = float(np.clip(effects[0], 0, total)), int(cells.rater.max()) + 1
    # A pilot's few raters seem to lean by chance, and every page of a questionnaire multiplies the mistake.
    by_chance = np.sqrt(2 / max(1, people - 1)) * (total - texts) * people / len(cells.rater)
    raters = float(min(max(effects[1] - by_chance, TYPICAL.scaled_to(total).raters), total - texts))
    return Variation(texts, raters, total - texts - raters)


@dataclass(frozen=True)
class Votes:
    """Yes/no answers, by which a figure for the majority of some raters is turned into that for another number.

    The majority of one is the share of yes answers. The texts' chances of a yes are taken to follow a beta
    distribution, whose spread the raters' kappa gives.
    """

    share: float = 0.622
    kappa: float = 0.325

    @classmethod
    def with_discordance(cls, discordant: float, raters: int) -> "Votes":
        """Few discordant pairs are put down to good texts, which asks the most of a design with one rater."""
        spread = min(1 / 4, discordant / TYPICAL_DISCORDANCE_OF_FIVE * cls()._spread(5))
        return cls(float(np.interp(0.5 + np.sqrt(1 / 4 - spread), cls()._rates(raters), SHARES)))

    def same_harm(self, loss: float, raters: int, other_raters: int) -> float:
        rates, others = self._rates(raters), self._rates(other_raters)
        start = max(loss, np.interp(self.share, SHARES, rates))  # a rate cannot fall below zero
        return float(np.interp(start, rates, others) - np.interp(start - loss, rates, others))

    def same_discordance(self, discordant: float, raters: int, other_raters: int) -> float:
        return min(1.0, discordant * (self._spread(other_raters) / self._spread(raters)))

    def after_loss(self, variation: Variation, loss: float) -> Variation:
        """Answers vary more as their share falls towards a half."""
        return variation.scaled_to(variation.total + loss * max(0, 2 * self.share - 1))

    def _spread(self, raters: int) -> float:
        rate = np.interp(np.clip(self.share, 0.01, 0.99), SHARES, self._rates(raters))
        return float(rate * (1 - rate))

    def _rates(self, raters: int) -> np.ndarray:
        return _majority_rates(self.kappa, raters)


@lru_cache(maxsize=64)
def _majority_rates(kappa: float, raters: int) -> np.ndarray:
    """The rate of yes by majority at each of the SHARES."""
    yes = np.arange(raters // 2 + 1, raters + 1)
    a, b = (1 / np.clip(kappa, 0.02, 0.98) - 1) * np.array([SHARES, 1 - SHARES])[:, 1:-1, None]
    chances = np.exp(scipy.special.betaln(a + yes, b + raters - yes) - scipy.special.betaln(a, b))
    return np.r_[0, chances @ scipy.special.comb(raters, yes), 1]
