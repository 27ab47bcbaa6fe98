"""Bradley and Terry's ranking: one system is preferred to another with odds of exp(the gap in their strengths)."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from annotation.stats.crossed import Cells, gather, variance_of


class Vote(NamedTuple):
    pair: Hashable  # the same for every match-up on one source, since those share their texts
    rater: Hashable
    first: str
    second: str
    outcome: float  # 1 for the first, 0 for the second, 0.5 for a tie


@dataclass(frozen=True)
class Strength:
    system: str
    group: int  # systems in different groups never met, even through others, and cannot be compared
    strength: float  # in log odds; a group's mean is zero
    low: float
    high: float
    votes: int
    wins: float  # a tie counts half


def bradley_terry(votes: Iterable[Vote], level: float = 0.95) -> list[Strength]:
    """By group, the strongest first. Each match-up gets one imagined tie, so that never winning is not infinitely weak.

    An interval is the wider of the model's own, which takes votes as independent, and one that allows for sources and
    raters.
    """
    cast = list(votes)
    systems = sorted({system for vote in cast for system in (vote.first, vote.second)})
    if not systems:
        return []
    number = {system: index for index, system in enumerate(systems)}
    first, second = np.array([(number[vote.first], number[vote.second]) for vote in cast]).T
    outcomes = np.array([vote.outcome for vote in cast], dtype=float)
    wins = np.zeros((len(systems), len(systems)))  # [winner, loser]
    np.add.at(wins, (first, second), outcomes)
    np.add.at(wins, (second, first), 1 - outcomes)
    met = wins + wins.T

    strengths, covariance = _fit(wins + (met > 0) / 2)
    surprises = outcomes - scipy.special.expit(strengths[first] - strengths[second])
    groups = scipy.sparse.csgraph.connected_components(met)[1]
    ranking = []
    for index, system in enumerate(systems):
        pulls = surprises * (covariance[index, first] - covariance[index, second])
        inside = np.flatnonzero(groups[first] == groups[index])
        cells = _cells_of_sum([cast[i] for i in inside], pulls[inside])
        reach = scipy.special.ndtri((1 + level) / 2) * np.sqrt(covariance[index, index])
        if cells.clusters > 1:
            variance, df = variance_of(cells, (1,))
            reach = max(reach, scipy.special.stdtrit(df, (1 + level) / 2) * np.sqrt(variance))
        strength, low, high = (float(strengths[index] + side * reach) for side in (0, -1, 1))
        tally = round(met[index].sum()), float(wins[index].sum())
        ranking.append(Strength(system, int(groups[index]) + 1, strength, low, high, *tally))
    return sorted(ranking, key=lambda entry: (entry.group, -round(entry.strength, 9)))


def _fit(wins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest strengths and their covariance. The pseudo-inverse keeps each group's mean at zero."""
    met, strengths = wins + wins.T, np.zeros(len(wins))
    for _ in range(1000):
        chance = scipy.special.expit(strengths[:, None] - strengths)
        information = met * chance * (1 - chance)
        covariance = np.linalg.pinv(np.diag(information.sum(axis=1)) - information, rcond=1e-11, hermitian=True)
        step = covariance @ (wins - met * chance).sum(axis=1)
        if np.abs(step).max() < 1e-9:
            break
        strengths += step / max(1, np.abs(step).max())  # Newton's full step can overshoot
    return strengths, covariance


def _cells_of_sum(votes: list[Vote], pulls: np.ndarray) -> Cells:
    """Cells whose mean over sources is the sum of the votes' pulls on a strength."""
    per_source = Counter(vote.pair for vote in votes)
    scaled = pulls * [per_source[vote.pair] for vote in votes] * len(per_source)
    return gather([(vote.pair, vote.rater, 0, pull) for vote, pull in zip(votes, scaled, strict=True)], 1)
