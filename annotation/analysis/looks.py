"""The looks of a study that runs in waves.

A look is recorded before any of its verdicts is shown. So nothing that is decided after seeing them, such as an
exclusion, can rewrite it.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from annotation.analysis.columns import from_columns, to_columns
from annotation.analysis.comparisons import analyse_comparisons, group_texts
from annotation.collecting.corrections import handing_in
from annotation.collecting.pass_rate import pass_rate
from annotation.collecting.progress import Progress, Stage, Waves
from annotation.collecting.ratings import Rating, collect_ratings
from annotation.collecting.waves import identical_pairs, tally_pairs
from annotation.models import Assignment, Look, Protocol, pseudonym
from annotation.questions import rules_of
from annotation.result import AtLook, Result, claim_from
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


def standing_results(looks: Iterable[RecordedLook], newer: Iterable[Result] = ()) -> dict[tuple[str, str], Result]:
    """By comparison and question: that of the first look that gave a verdict, or else of the latest."""
    standing: dict[tuple[str, str], Result] = {}
    for result in chain(*(results for _, results in looks), newer):
        key = result.name, result.question
        if key not in standing or not standing[key].is_decided:
            standing[key] = result
    return standing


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
    standing = standing_results(recorded_looks(protocol), results)
    for name, result in {result.name: result for result in results}.items():
        going_on[name] = result.n_pairs
        claim = claim_from(standing[name, question.name] for question in protocol.spec.questions)
        if claim != "open" or (result.look and result.look.is_last):
            del going_on[name]
    look = Look(protocol=protocol, number=number, wave=waves.current, complete=complete, counted=counted)
    look.results, look.going_on = list(map(to_columns, results)), going_on
    with suppress(IntegrityError), transaction.atomic():  # another process may just have taken it
        look.save()
        protocol.log("ugldstudy", f"Recorded look {number}, at wave {waves.current}")


def _counted(protocol: Protocol) -> list[tuple[str, int]]:
    finished = Assignment.objects.counted().filter(annotator__protocol=protocol)
    return [
        (pseudonym(n), number) for n, number in finished.values_list("annotator__number", "seat__questionnaire__number")
    ]


def _results(protocol: Protocol, waves: Waves, number: int, ratings: list[Rating], complete: bool) -> Iterator[Result]:
    """Of the questions that have no verdict yet, in the comparisons that go on."""
    counts, groups, looks = tally_pairs(protocol), group_texts(ratings), recorded_looks(protocol)
    identical, attentive = identical_pairs(protocol), pass_rate(protocol).is_enough
    decided = {key for key, result in standing_results(looks).items() if result.is_decided}
    for comparison in (comparison for comparison in protocol.comparisons if comparison.name in waves.going_on):
        pages = groups[comparison.page_set.name, protocol.spec.questions[0].name].values()
        done = sum(comparison.reference in texts and comparison.candidate in texts for texts in pages)
        earlier = {look.number: r.n_pairs for look, results in looks for r in results if r.name == comparison.name}
        if not complete and done <= max(earlier.values(), default=0):
            continue
        planned = counts[comparison.name].in_all_waves
        is_last = complete and waves.current >= counts[comparison.name].last_wave
        critical, corrected = (
            critical_values([*earlier.values(), done], planned, is_last, comparisons)[-1]
            for comparisons in (1, len(protocol.comparisons))
        )
        own = [rating for rating in ratings if rating.comparison == comparison.page_set.name]
        rules = {name: rule for name, rule in rules_of(protocol.spec).items() if (comparison.name, name) not in decided}
        for result in analyse_comparisons(
            own, [comparison], rules, level_of(critical), identical=identical, attentive=attentive
        ):
            yield _at_look(result, AtLook(number, is_last, planned, critical), corrected)


def _at_look(result: Result, look: AtLook, corrected: float) -> Result:
    """Without the p-values of the goal, which would contradict a verdict that allows for the looks."""
    p = result.difference.p
    survives = None if p is None else p < (1 - level_of(corrected)) / 2
    own, mean = (replace(each, p=None, p_holm=None) for each in (result.difference, result.mean_difference))
    return replace(result, difference=own, mean_difference=mean, look=look._replace(survives_correction=survives))
