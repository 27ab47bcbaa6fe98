"""Simulated annotators, sent through the real views on a copy of a study."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from typing import Any

from django.db import Error as DatabaseError

from annotation.analysis.looks import record_due_look
from annotation.collecting.progress import Progress, Stage
from annotation.design.draft import draft_study
from annotation.design.evaluation import evaluation_of
from annotation.extension import open_next_wave
from annotation.models import Assignment, Protocol, Seat
from annotation.publishing.publication import missing_direction, publish, set_state
from annotation.removal import delete_study
from annotation.simulated_people import Crowd, SimulatedPeople
from annotation.spec import Platform
from generation.errors import UserError, suggest
from generation.models import Study, Task
from generation.presentation.tables import percent, plural
from generation.seeds import derive_seed
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Run

MAX_PAGES = 100_000
PAUSES_OVERRULED = 1  # a study that pauses itself is resumed so often

Reporter = Callable[[int, int, str], None]


NUMBERS = [own for own in fields(Crowd) if own.metadata]  # what a command and a form ask for in the same way


def rehearse(study: Study, crowd: Crowd, actor: str, report: Reporter = lambda *_: None) -> Protocol:
    """Replaces the study's earlier rehearsal, and returns the new one, played to its end."""
    known = [question.name for question in evaluation_of(study).questions]
    if unknown := [name for name in crowd.truths if name not in known]:
        raise UserError(f'The study has no question "{unknown[0]}". {suggest(unknown[0], known)}')
    with _copy_of(study) as copy:
        return _fill_seats(publish(copy, actor), crowd, actor, report)


def queue_rehearsal(study: Study, crowd: Crowd, actor: str) -> Task:
    """Any other that is under way is cancelled, since this one would replace it."""
    task = run_rehearsal.queue(study, crowd=asdict(crowd), actor=actor)
    Task.objects.filter(kind=task.kind, study=study, pk__lt=task.pk).cancel()
    return task


@task_kind("rehearse")
def run_rehearsal(run: Run, crowd: dict[str, Any], actor: str) -> str:
    """Returns the copy's name."""
    return rehearse(run.study, Crowd(**crowd), actor, run.progress).study.name


def count_pages(study: Study) -> int:
    """Those that a rehearsal fills in, if nobody leaves and every wave opens."""
    if study.simulated:
        raise UserError(f'"{study.name}" is itself a rehearsal. Rehearse the study that it copies.')
    draft = draft_study(study)
    if problem := missing_direction(draft.spec):
        raise UserError(problem)
    if (pages := sum(q.raters * (len(own) + draft.spec.gold_pages) for q, own in draft.dealt)) > MAX_PAGES:
        raise UserError(f"A rehearsal of {pages:,} pages is past the limit of {MAX_PAGES:,}. Lower pairs or raters.")
    return pages


def _fill_seats(protocol: Protocol, crowd: Crowd, actor: str, report: Reporter) -> Protocol:
    study = protocol.study
    finished = Assignment.objects.counted().filter(annotator__protocol=protocol)
    rng = random.Random(derive_seed(study.seed, "rehearsal", crowd.seed))
    people, pauses = SimulatedPeople(protocol, crowd, rng), 0
    while True:
        seats = Seat.objects.filter(questionnaire__protocol=protocol).count()
        for _ in people.take_turns(actor):
            report(done := finished.count(), seats, f"{done:,} of {seats:,} seats are finished")
        protocol.refresh_from_db(fields=["state"])
        if protocol.state == Protocol.State.PAUSED and (pauses := pauses + 1) <= PAUSES_OVERRULED:
            set_state(protocol, Protocol.State.OPEN, actor)
            continue
        record_due_look(protocol)
        if protocol.state == Protocol.State.PAUSED or Progress(study).stage != Stage.BETWEEN_WAVES:
            break
        open_next_wave(protocol, actor)
    study.readings = list(_describe_planted(protocol, crowd, people.careless, pauses))
    study.save(update_fields=["readings"])
    return protocol


def _describe_planted(protocol: Protocol, crowd: Crowd, careless: set[int], pauses: int) -> Iterator[str]:
    for question in protocol.spec.questions:
        reference, candidate = map(percent, crowd.rates(question.name))
        yield f"{question.name}: {reference}% of the reference's texts are good, and {candidate}% of each candidate's."
    if any(question.kind == "marks" for question in protocol.spec.questions):
        steered = (
            f", and a steered one at {crowd.steered_odds:g} times the odds" if crowd.steered_odds != 1 else " alone"
        )
        yield f"In a bad text, words are marked by how unsure the model was{steered}."
    people = dict(protocol.annotators.filter(assignments__finished_at__isnull=False).values_list("number", "exclusion"))
    planted, others = people.keys() & careless, people.keys() - careless
    caught, wronged = (sum(bool(people[name]) for name in names) for names in (planted, others))
    yield (
        f"Of the {len(people):,} who finished, {len(planted):,} answered at random. The checks excluded {caught:,} of "
        f"those, and {wronged:,} of the {len(others):,} others."
    )
    if pauses:
        yield f"The study paused itself {plural(pauses, 'time')}, since most people failed the checks."


@contextmanager
def _copy_of(study: Study) -> Iterator[Study]:
    """It has no texts of its own, and is deleted again unless the block gets to its end."""
    count_pages(study)  # what cannot be rehearsed is refused while the earlier rehearsal is still there
    if earlier := Study.objects.filter(rehearsal_of=study).first():
        delete_study(earlier)
    evaluation = evaluation_of(study)
    evaluation = evaluation.model_copy(update={"platform": Platform(), "panel": evaluation.anonymous_panel})
    copy = Study.objects.create(
        name=f"{study.name}-rehearsal",
        title=study.title,
        language=study.language,
        seed=study.seed,
        spec={"evaluation": evaluation.model_dump(), "scoring": study.spec["scoring"]},
        rehearsal_of=study,
    )
    try:
        yield copy
    except BaseException:
        with suppress(DatabaseError):  # the next rehearsal replaces it
            delete_study(copy)
        raise
