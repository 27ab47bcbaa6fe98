"""Taking the looks of a study that runs in waves.

A look is recorded before any of its verdicts is shown. So nothing that is decided after seeing them, such as an
exclusion, can rewrite it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.analysis.columns import to_columns
from annotation.analysis.comparisons import analyse_comparisons, group_texts
from annotation.analysis.recorded_looks import RecordedLook, recorded_looks, standing_results
from annotation.collecting.corrections import handing_in
from annotation.collecting.pass_rate import pass_rate
from annotation.collecting.progress import Progress, Stage
from annotation.collecting.ratings import Rating, collect_ratings
from annotation.collecting.seats import lock_seats
from annotation.collecting.waves import Waves, identical_pairs, tally_pairs
from annotation.models import Assignment, Comparison, Look, Protocol, pseudonym
from annotation.questions import rules_of
from annotation.result import AtLook, Result, claim_from
from annotation.size import count_rows, run_if_small
from annotation.stats.looks import critical_values, level_of
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Run

TRIES = 3  # at one look; if the ratings still change, it stays due


class Due(NamedTuple):
    """A comparison that gets a look."""

    comparison: Comparison
    pairs: int
    planned_pairs: int
    is_last: bool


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
    """It is worked out without the lock, and so again whenever what it rests on has changed meanwhile."""
    for _ in range(TRIES):
        basis = _basis(protocol)
        look = _due_look(Protocol.objects.get(pk=protocol.pk))
        if not look:
            return
        with transaction.atomic():
            lock_seats(protocol)
            if _basis(protocol) == basis:
                look.at = timezone.now()
                look.save()
                protocol.log("ugldstudy", f"Recorded look {look.number}, at wave {look.wave}")
                return


def _basis(protocol: Protocol) -> list[list]:
    """What changes when someone finishes, corrects an answer or is excluded, or the study itself moves on."""
    finished = Assignment.objects.filter(annotator__protocol=protocol).exclude(finished_at=None)
    return [
        list(finished.values_list("id", "holds_seat", "active_at")),
        list(Protocol.objects.filter(pk=protocol.pk).values_list("state")),
        [rows.count() for rows in (protocol.amendments, protocol.waves, protocol.looks)],
    ]


def _due_look(protocol: Protocol) -> Look | None:
    progress = Progress(protocol.study)
    if not (waves := progress.waves) or progress.stage != Stage.LOOKING:
        return None
    collected, counts, looks = collect_ratings(protocol), tally_pairs(protocol), recorded_looks(protocol)
    completed = progress.completed(collected.short_questionnaires)
    used_up = {name for name in completed if waves.current >= counts[name].last_wave}
    number = waves.last_look.number + 1 if waves.last_look else 1
    due = [
        Due(comparison, pairs, counts[comparison.name].in_all_waves, comparison.name in used_up)
        for comparison, pairs in _with_new_ratings(protocol, waves, looks, collected.counted, completed)
    ]
    results = list(_results(protocol, looks, number, collected.counted, due))
    if not (results or completed.issuperset(waves.going_on)):
        return None
    standing, questions = standing_results(looks, results), protocol.spec.questions
    earlier = waves.last_look.going_on if waves.last_look else {}
    pairs = earlier | {result.name: result.n_pairs for result in results}
    decided = {r.name for r in results if claim_from(standing[r.name, q.name] for q in questions) != "open"}
    going_on = {name: pairs.get(name, 0) for name in waves.going_on if name not in decided | used_up}
    return Look(
        protocol=protocol,
        number=number,
        wave=waves.current,
        complete=completed.issuperset(going_on or waves.going_on),  # a wave does not wait for one that has stopped
        results=list(map(to_columns, results)),
        going_on=going_on,
        counted=_counted(protocol),
    )


def _counted(protocol: Protocol) -> list[tuple[str, int]]:
    finished = Assignment.objects.counted().filter(annotator__protocol=protocol)
    return [
        (pseudonym(n), number) for n, number in finished.values_list("annotator__number", "seat__questionnaire__number")
    ]


def _with_new_ratings(
    protocol: Protocol, waves: Waves, looks: list[RecordedLook], ratings: list[Rating], completed: set[str]
) -> Iterator[tuple[Comparison, int]]:
    """The comparisons to look at, each with its pairs. A look spends error, so none sees the same ratings twice."""
    groups = group_texts(ratings)
    latest = {result.name: (look, result.n_pairs) for look, results in looks for result in results}
    for comparison in (comparison for comparison in protocol.comparisons if comparison.name in waves.going_on):
        pages = groups[comparison.page_set.name, protocol.spec.questions[0].name].values()
        pairs = [texts for texts in pages if comparison.reference in texts and comparison.candidate in texts]
        look, before = latest.get(comparison.name, (None, 0))
        own = set(comparison.page_set.questionnaires.values_list("number", flat=True))
        seen = {name for name, number in look.counted if number in own} if look else set()
        raters = {rating.annotator for texts in pairs for rating in texts[comparison.candidate]}
        if len(pairs) > before or (comparison.name in completed and raters - seen):
            yield comparison, len(pairs)


def _results(
    protocol: Protocol, looks: list[RecordedLook], number: int, ratings: list[Rating], due: list[Due]
) -> Iterator[Result]:
    """Of the questions that have no verdict yet."""
    identical, attentive = identical_pairs(protocol), pass_rate(protocol).is_enough
    decided = {key for key, result in standing_results(looks).items() if result.is_decided}
    for comparison, done, planned, is_last in due:
        earlier = {look.number: r.n_pairs for look, results in looks for r in results if r.name == comparison.name}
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
