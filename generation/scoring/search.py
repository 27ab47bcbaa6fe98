"""Searching tau and the strength for a wanted effect. It only decides: the caller writes and scores the texts.

Settings are ranked by how much they steer. One pass over all of them shows roughly where the goal lies, and the few
settings there are then judged on new draws alone: whichever looked best at first has also been luckiest.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from generation.scoring.flags import LARGELY_FLAGGED
from generation.steering import STRENGTHS, Direction

OPEN_SHARES = (0.4, 0.6, 0.8)  # of the baseline's steps, at the taus that are tried
UTMOST = {"towards": (0.95, 1e-12), "against": (12.0, 1e-12)}  # past the paper's, to learn what is out of reach
FINALISTS, ROUNDS = 3, 2
CONFIDENCE = 0.9  # one-sided


class Setting(NamedTuple):
    intensity: float
    s: float
    tau: float


class Reading(NamedTuple):
    """Of one source, the mean over its draws."""

    coverage: float | None
    meaning: float | None
    cut_off: float
    flagged: float = 0


class Change(NamedTuple):
    """From the baseline. Each bound is one-sided, at `CONFIDENCE`."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Goal:
    """With a `gain`, the gentlest setting that gives it; with a `loss` alone, the most that can be had for it."""

    gain: float | None = None
    loss: float | None = None


@dataclass(frozen=True)
class Outcome:
    setting: Setting
    gain: Change  # in fair coverage, in the study's direction
    loss: Change | None  # of meaning
    cut_off: float
    confirmed: bool  # measured on new draws, and not those of the first look
    flagged: float = 0  # the share of its texts or of the baseline's, whichever is larger

    def meets(self, goal: Goal) -> bool:
        return self.flagged < LARGELY_FLAGGED and self.has_the_figures(goal)

    def has_the_figures(self, goal: Goal) -> bool:
        affordable = goal.loss is None or (self.loss is not None and self.loss.high <= goal.loss)
        return affordable and self.gain.low > 0 and self.gain.low >= (goal.gain or 0)


# Takes settings, None being the baseline, and whether to use the confirming draws; gives each one's readings by source.
Sampler = Callable[[Sequence[Setting | None], bool], list[list[Reading]]]


def ladder(direction: Direction, entropies: Sequence[float]) -> list[Setting]:
    """The paper's strengths at several taus, from the one that would steer the baseline's steps least."""
    taus = sorted({round(float(np.quantile(entropies, 1 - share)), 2) for share in OPEN_SHARES})
    settings = [Setting(*strength, tau) for strength in STRENGTHS[direction].values() for tau in taus]

    def dose(setting: Setting) -> float:
        return setting.intensity * special.expit((np.asarray(entropies) - setting.tau) / setting.s).mean()

    return sorted([*settings, Setting(*UTMOST[direction], taus[0])], key=dose)


def search(
    goal: Goal, settings: list[Setting], direction: Direction, sample: Sampler
) -> tuple[Outcome | None, list[Outcome]]:
    """The proposal, if there is one, and the latest outcome of each setting tried. `settings` run from the gentlest."""

    def try_out(chosen: list[Setting], *, confirming: bool) -> dict[Setting, Outcome]:
        baseline, *steered = sample([None, *chosen], confirming)
        return {
            setting: _compare(setting, readings, baseline, direction, confirming)
            for setting, readings in zip(chosen, steered, strict=True)
        }

    outcomes = try_out(settings, confirming=False)
    queue = _promising(goal, list(outcomes.values()))
    for start in range(0, min(len(queue), ROUNDS * FINALISTS), FINALISTS):
        outcomes |= try_out(queue[start : start + FINALISTS], confirming=True)
        if _choose(goal, outcomes.values()):
            break
    order, best = list(settings), _choose(goal, outcomes.values())
    if best and (halfway := [setting for setting in _halfway(goal, best, outcomes.values()) if setting not in order]):
        outcomes |= try_out(halfway, confirming=True)
        place = order.index(best.setting)
        order[place:place] = halfway
    return _choose(goal, outcomes.values()), [outcomes[setting] for setting in order]


def _choose(goal: Goal, outcomes: Iterable[Outcome]) -> Outcome | None:
    """The gentlest is the one that loses least meaning, or without that score the one that changes least."""
    passed = [outcome for outcome in outcomes if outcome.confirmed and outcome.meets(goal)]
    if goal.gain is None:
        return max(passed, key=lambda outcome: outcome.gain.mean, default=None)
    return min(passed, key=lambda outcome: (outcome.loss or outcome.gain).mean, default=None)


def _halfway(goal: Goal, best: Outcome, outcomes: Iterable[Outcome]) -> list[Setting]:
    """The ladder's steps are coarse. These lie between `best` and the settings that fell least short of the gain."""
    short = [o for o in outcomes if o.confirmed and o.gain.low < (goal.gain or -1) and o.gain.mean < best.gain.mean]
    intensity, s, tau = best.setting
    nearest = [outcome.setting for outcome in sorted(short, key=lambda outcome: -outcome.gain.mean)[: FINALISTS - 1]]
    between = (Setting(round((n.intensity + intensity) / 2, 2), s, round((n.tau + tau) / 2, 2)) for n in nearest)
    return list(dict.fromkeys(between))


def _promising(goal: Goal, outcomes: list[Outcome]) -> list[Setting]:
    """In the order in which to judge them. More steering is taken never to do less, which evens out the noise."""
    settings = [outcome.setting for outcome in outcomes]
    if goal.gain is not None:
        gains = optimize.isotonic_regression([outcome.gain.mean for outcome in outcomes]).x
        return settings[min(int(np.searchsorted(gains, goal.gain)), max(0, len(settings) - FINALISTS)) :]
    losses = optimize.isotonic_regression([outcome.loss.mean if outcome.loss else 0 for outcome in outcomes]).x
    return settings[: max(int(np.searchsorted(losses, goal.loss or 0, side="right")), FINALISTS)][::-1]


def _compare(
    setting: Setting, steered: list[Reading], baseline: list[Reading], direction: Direction, confirmed: bool
) -> Outcome:
    both, sign = list(zip(steered, baseline, strict=True)), 1 if direction == "towards" else -1
    gains = [sign * (a.coverage - b.coverage) for a, b in both if a.coverage is not None and b.coverage is not None]
    losses = [b.meaning - a.meaning for a, b in both if a.meaning is not None and b.meaning is not None]
    cut_off = fmean(reading.cut_off for reading in steered)
    flagged = max(fmean(reading.flagged for reading in side) for side in (steered, baseline))
    return Outcome(setting, _change(gains), _change(losses) if losses else None, cut_off, confirmed, flagged)


def _change(differences: list[float]) -> Change:
    """Student's bounds over sources. With fewer than two, anything is possible."""
    if len(differences) < 2:
        return Change(sum(differences), -1, 1)
    count, mean = len(differences), fmean(differences)
    margin = float(special.stdtrit(count - 1, CONFIDENCE)) * stdev(differences) / math.sqrt(count)
    return Change(mean, mean - margin, mean + margin)
