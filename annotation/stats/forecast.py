"""The chance that a claim holds or fails, in a study that may stop after any wave.

Whole studies would take minutes to simulate. So only what a verdict rests on is drawn, the running mean and the two
estimates of its variance, and benchmarks/economy.py checks the result against the analysis of single ratings.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from annotation.stats.looks import critical_values, split_waves
from annotation.stats.paired import tango_variance
from annotation.stats.variation import Variation
from annotation.stats.verdicts import Goal

STUDIES = 10_000
OVERLAP_RATERS = 3


class Block(NamedTuple):
    """Pairs that are dealt into questionnaires together."""

    pairs: int
    raters: int
    questionnaires: int


@dataclass(frozen=True)
class Design:
    """Of one comparison, or of several that share their pages."""

    pairs: int
    raters: int
    questionnaire_size: int
    overlap: int = 0
    looks: int = 1
    candidates: int = 1  # shown on one page with the reference
    panel: int = 0  # its size; in a crowd, each seat has a new person

    @property
    def overlapping(self) -> int:
        """The pairs that get more raters than the rest."""
        return min(self.overlap, self.pairs) if self.raters < OVERLAP_RATERS else 0

    @property
    def waves(self) -> list[list[Block]]:
        """The overlap comes first, so that a study that stops early still has its agreement."""
        waves, overlap = [], self.overlapping
        for pairs in split_waves(self.pairs, self.looks, self.questionnaire_size):
            shared = min(overlap, pairs)
            overlap -= shared
            parts = (shared, OVERLAP_RATERS), (pairs - shared, self.raters)
            waves.append([Block(n, raters, math.ceil(n / self.questionnaire_size)) for n, raters in parts if n])
        return waves

    @property
    def seats(self) -> list[int]:
        """In each wave."""
        return [sum(block.questionnaires * block.raters for block in wave) for wave in self.waves]

    @property
    def longest(self) -> int:
        """The pages of the longest questionnaire."""
        return max(math.ceil(block.pairs / block.questionnaires) for wave in self.waves for block in wave)


class Aim(NamedTuple):
    """One question of a claim. A positive change is good."""

    variation: Variation
    margin: float
    change: float  # the true one
    goal: Goal = "no_worse"
    discordant: float | None = None  # for yes and no, which get Tango's interval


@dataclass(frozen=True)
class Forecast:
    holds: float
    fails: float
    waves: tuple[float, ...] = (1.0,)  # the chance that each is needed

    @property
    def open(self) -> float:
        return max(0.0, 1 - self.holds - self.fails)


@lru_cache(maxsize=1024)  # the planner tries the same sizes whenever its page is opened
def forecast(design: Design, aims: tuple[Aim, ...]) -> Forecast:
    """Every candidate has the same truth. Pages that they share go on until each claim holds or fails.

    The questions are taken as independent. Raters tend to like a text in all respects, which makes "holds" likelier.
    """
    rng = np.random.default_rng(0)
    holds, fails = np.zeros((2, STUDIES, design.candidates), bool)
    needed = []
    for look in zip(*(_verdicts(design, aim, rng) for aim in aims), strict=True):
        going = ~(holds | fails)
        needed.append(float(going.any(axis=1).mean()))
        met, missed = np.swapaxes(look, 0, 1)
        holds |= going & met.all(axis=0)
        fails |= going & missed.any(axis=0)
    return Forecast(float(holds.mean()), float(fails.mean()), tuple(needed))


def _verdicts(design: Design, aim: Aim, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """After each wave, the studies in which the question has met its goal, and those in which it has missed it."""
    waves, shape = design.waves, (STUDIES, design.candidates)
    done = np.cumsum([sum(block.pairs for block in wave) for wave in waves])
    errors, squares, people, parts = np.zeros(shape), np.zeros(shape), 0, np.zeros(3)
    met, missed = np.zeros(shape, bool), np.zeros(shape, bool)
    # A panel's leanings stay from wave to wave, and only more people average them away.
    panel = min(design.panel, sum(design.seats))
    lasting, unshared = aim.variation.raters / panel if panel else 0.0, 0.0
    change = aim.change + (rng.normal(0, math.sqrt(lasting), shape) if panel else 0)
    least, most = (0, aim.margin) if aim.goal == "better" else (-aim.margin, 0)
    for wave, pairs, critical in zip(waves, done, critical_values(done.tolist(), design.pairs, True), strict=True):
        added = np.sum([_variances(block, aim.variation) for block in wave], axis=0)
        parts += added
        fresh = added[0] + added[1]
        newcomers = sum(block.questionnaires * block.raters for block in wave)
        if panel:
            fresh = added[0] - aim.variation.raters * sum(block.pairs / block.raters for block in wave)
            newcomers, unshared = min(newcomers, panel - people), unshared + fresh
            parts[1] = max(0, unshared + pairs**2 * lasting - parts[0])
        own, of_reference = rng.normal(size=shape), rng.normal(size=(STUDIES, 1))
        errors += np.sqrt(fresh / 2) * (own - of_reference)
        squares += rng.gamma((newcomers - (not people)) / 2, 2, shape)
        people += newcomers

        reach = _reach(parts / pairs**2, squares / max(1, people - 1), people, pairs, critical)
        difference = errors / pairs + change
        met = met | (~missed & (difference - reach * _widening(aim, least) > least))
        missed = missed | (~met & (difference + reach * _widening(aim, most) < most))
        yield met, missed


def _widening(aim: Aim, hypothesis: float) -> float:
    """Tango's interval takes the variance that a hypothesis implies, which matters when few pairs differ."""
    if aim.discordant is None:
        return 1.0
    gained, lost = (aim.discordant + aim.change) / 2, (aim.discordant - aim.change) / 2
    return float(np.sqrt(tango_variance(gained, lost, hypothesis) / max(1e-3, aim.discordant - aim.change**2)))


def _variances(block: Block, variation: Variation) -> np.ndarray:
    """Of a block's sum: what a t-test sees, what leaning raters add, and the noise in the raters' own means."""
    alone = variation.texts + (variation.raters + variation.noise) / block.raters
    leaning = (block.pairs / block.questionnaires - 1) * variation.raters / block.raters
    return block.pairs * np.array([alone, leaning, variation.total / block.raters])


def _reach(parts: np.ndarray, luck: np.ndarray, people: int, pairs: int, critical: float) -> np.ndarray:
    """Half the width of the interval in crossed.py, when the raters' means vary `luck` times as much as expected."""
    if pairs < 2:
        return np.full_like(luck, np.inf)
    alone, leaning, noise = parts
    from_raters = (leaning + noise) * luck
    total = alone + np.maximum(0, from_raters - noise)
    inverse_df = (from_raters**2 / max(1, people - 1) + (total - from_raters) ** 2 / (pairs - 1)) / total**2
    inverse_df = np.minimum(inverse_df, 1 / max(1, people - 1))
    knots = np.linspace(1 / (pairs - 1), 1, 200)  # Student's quantile is slow, and smooth in 1 / df
    quantiles = np.log(scipy.special.stdtrit(1 / knots, scipy.special.ndtr(critical)))
    return np.exp(np.interp(inverse_df, knots, quantiles)) * np.sqrt(total)
