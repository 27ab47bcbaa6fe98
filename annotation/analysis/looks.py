"""The looks of a study that runs in waves.

A look is recorded before any of its verdicts is shown. So nothing that is decided after seeing them, such as an
exclusion, can rewrite it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from annotation.analysis.columns import from_columns, to_columns
from annotation.analysis.comparisons import analyse_comparisons, group_texts
from annotation.collecting.corrections import handing_in
from annotation.collecting.progress import Progress, Stage, Waves
from annotation.collecting.ratings import Rating, collect_ratings
from annotation.collecting.waves import tally_pairs
from annotation.models import Assignment, Look, Protocol, pseudonym
from annotation.questions import rules_of
from annotation.result import AtLook, Difference, Result
from annotation.size import count_rows, run_if_small
from annotation.stats.looks import critical_values, level_of
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Run


class RecordedLook(NamedTuple):
    look: Look
    results: list[Result]


def recorded_looks(protocol: Protocol) -> list[RecordedLook]:
    rules = rules_of(protocol.spec)
    return [
        RecordedLook(look, [from_columns(row, rules[row["question"]]) for row in look.results])
        for look in protocol.looks.all()
    ]


def latest_results(looks: list[RecordedLook]) -> dict[tuple[str, str], Result]:
    """What was last recorded, by comparison and question."""
    return {(result.name, result.question): result for _, results in looks for result in results}


def queue_due_look(protocol_id: int, *, at_once: bool = False) -> None:
    """For whatever may have ended a wave. A look ends the time for corrections, so by default it waits for those."""
    protocol = _in_waves().filter(pk=protocol_id).first()
    if protocol and Progress(protocol.study).stage == Stage.LOOKING and (at_once or not handing_in(protocol)):
        run_if_small(take_look.queue(protocol.study), count_rows(protocol.study))


def queue_due_looks() -> None:
    """Some fall due by waiting alone, as when a closed study's last annotator has gone idle."""
    for key in _in_waves().values_list("id", flat=True):
        queue_due_look(key)


def _in_waves() -> QuerySet[Protocol]:
    """A rehearsal takes its own looks."""
    return Protocol.objects.filter(plan__looks__gt=1, simulated=False, study__hidden=False)


@task_kind("look")
def take_look(run: Run) -> None:
    record_due_look(run.study.protocol)


def record_due_look(protocol: Protocol) -> None:
    progress = Progress(protocol.study)
    if not (waves := progress.waves) or progress.stage != Stage.LOOKING:
        return
    counted, collected = _counted(protocol), collect_ratings(protocol)
    complete = progress.wave_is_complete(waves, collected.short_questionnaires)
    if counted != _counted(protocol) or not (complete or progress.closed):
        return  # someone finished or was excluded meanwhile
    number = waves.last_look.number + 1 if waves.last_look else 1
    if not (results := list(_results(protocol, waves, number, collected.counted, complete))):
        return
    going_on = waves.last_look.going_on if waves.last_look else dict.fromkeys(waves.going_on, 0)
    for result in (result for result in results if result.question == protocol.spec.questions[0].name):
        going_on[result.name] = result.n_pairs
        if result.verdict in ("preserved", "worse") or (result.look and result.look.is_last):
            del going_on[result.name]
    look = Look(protocol=protocol, number=number, wave=waves.current, complete=complete, counted=counted)
    look.results, look.going_on = list(map(to_columns, results)), going_on
    with suppress(IntegrityError), transaction.atomic():  # another process may just have taken it
        look.save()
        protocol.log("ugldstudy", f"Recorded look {number}, at wave {waves.current}")


def without_verdict(result: Result) -> Result:
    return replace(_without_fixed_size_tests(result), verdict=None, between_looks=True)


def _counted(protocol: Protocol) -> list[tuple[str, int]]:
    finished = Assignment.objects.counted().filter(annotator__protocol=protocol)
    return [
        (pseudonym(n), number) for n, number in finished.values_list("annotator__number", "seat__questionnaire__number")
    ]


def _results(protocol: Protocol, waves: Waves, number: int, ratings: list[Rating], complete: bool) -> Iterator[Result]:
    counts, groups, deciding = tally_pairs(protocol), group_texts(ratings), protocol.spec.questions[0].name
    recorded = [r for _, results in recorded_looks(protocol) for r in results if r.question == deciding]
    for comparison in (comparison for comparison in protocol.comparisons if comparison.name in waves.going_on):
        pages = groups[comparison.page_set.name, deciding].values()
        done = sum(comparison.reference in texts and comparison.candidate in texts for texts in pages)
        earlier = [result.n_pairs for result in recorded if result.name == comparison.name]
        if not complete and done <= max(earlier, default=0):
            continue
        planned = counts[comparison.name].in_all_waves
        is_last = complete and waves.current >= counts[comparison.name].last_wave
        critical = critical_values([*earlier, done], planned, is_last)[-1]
        own = [rating for rating in ratings if rating.comparison == comparison.page_set.name]
        for result in analyse_comparisons(own, [comparison], rules_of(protocol.spec), level_of(critical)):
            yield replace(_without_fixed_size_tests(result), look=AtLook(number, is_last, planned, critical))


def _without_fixed_size_tests(result: Result) -> Result:
    """These p-values would contradict a verdict that allows for the looks."""
    return replace(
        result, over_pairs=Difference(result.over_pairs.estimate), over_raters=Difference(result.over_raters.estimate)
    )
