"""Which ratings each verdict of a study rests on.

An extension that was decided on after figures could be seen is a new attempt. Judging all pairs together would test
the first ones twice, and a few such extensions triple the false verdicts. So each attempt has a verdict of its own.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from annotation.analysis.comparisons import adjust_for_families, analyse_comparisons
from annotation.analysis.recorded_looks import RecordedLook, standing_results
from annotation.collecting.pass_rate import pass_rate
from annotation.collecting.progress import Progress
from annotation.collecting.ratings import Rating
from annotation.collecting.waves import Waves, identical_pairs
from annotation.questions import rules_of
from annotation.result import Result
from annotation.stats.verdicts import MISSED


class Attempts(NamedTuple):
    """At one comparison and question."""

    standing: Result
    others: list[Result]
    pooled: Result  # without a verdict


class Analysis(NamedTuple):
    results: list[Result]  # each from the attempt that stands
    attempts: dict[tuple[str, str], Attempts]  # where there are several
    changed: list[tuple[Result, Result]]  # each recorded result whose ratings have changed since, with today's


def analyse_attempts(progress: Progress, ratings: Sequence[Rating], looks: Sequence[RecordedLook] = ()) -> Analysis:
    """Planned waves have no verdicts but those of `looks`."""
    protocol, by_attempt = progress.protocol, defaultdict[int, list[Rating]](list, {1: []})
    for rating in ratings:
        by_attempt[rating.attempt].append(rating)
    analyse = partial(
        analyse_comparisons,
        comparisons=protocol.comparisons,
        rules=rules_of(protocol.spec),
        identical=identical_pairs(protocol),
    )
    tries = [
        [replace(result, attempt=number) for result in analyse(own, attentive=pass_rate(protocol, number).is_enough)]
        for number, own in sorted(by_attempt.items())
    ]
    found = Analysis([], {}, [])
    if progress.waves:
        tries[0] = _go_by_the_looks(tries[0], progress, progress.waves, looks, found.changed)
    for together, *own in zip(analyse(ratings) if tries[1:] else tries[0], *tries, strict=True):
        rated = [result for result in own if result.n_pairs] or own[:1]
        found.results.append(standing := max(rated, key=_precedence))
        if others := [result for result in rated if result is not standing]:
            pooled = replace(together.without_verdict(), attempt=None)
            found.attempts[standing.name, standing.question] = Attempts(standing, others, pooled)
    return found


def _precedence(result: Result) -> tuple[bool, bool, int]:
    """Trying again cannot undo a missed goal, and an attempt that shows nothing undoes no verdict."""
    return result.verdict in MISSED, result.is_decided, result.attempt or 0


def _go_by_the_looks(
    todays: list[Result],
    progress: Progress,
    waves: Waves,
    looks: Sequence[RecordedLook],
    changed: list[tuple[Result, Result]],
) -> list[Result]:
    """Puts what was recorded in place of today's figures, and adds both to `changed` wherever they differ."""
    at_rest = waves.finished or (progress.closed and (waves.looked or not progress.interim))
    standing, results = standing_results(looks), []
    for today in todays:
        recorded = standing.get((today.name, today.question))
        if recorded and (at_rest or recorded.is_decided or today.name not in waves.going_on):
            results.append(replace(recorded))
            if today.n_pairs <= recorded.n_pairs and today.answers != recorded.answers:
                changed.append((recorded, today))
        else:
            results.append(today.without_verdict())
    adjust_for_families(results)
    return results
