"""Simulated annotators, sent through the real views on a copy of a study."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from itertools import count, islice
from typing import Any

from django.db import Error as DatabaseError
from django.db.models import F
from django.urls import resolve, reverse

from annotation.analysis.looks import record_due_look
from annotation.collecting.attention import attention_questions
from annotation.collecting.page_forms import field_names
from annotation.collecting.progress import Progress, Stage
from annotation.collecting.responses import intro_pages
from annotation.collecting.seats import free_seats
from annotation.design.draft import draft_study
from annotation.design.evaluation import evaluation_of
from annotation.design.pages import pages_of
from annotation.design.randomisation import Item
from annotation.extension import open_next_wave
from annotation.models import Assignment, Protocol, Seat
from annotation.publishing.publication import publish
from annotation.questions import KINDS
from annotation.removal import delete_study
from annotation.spec import Platform
from annotation.views.simulated import SimulatedBrowser
from generation.errors import UserError
from generation.models import Study, Task
from generation.seeds import derive_seed
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Run

MAX_PAGES = 100_000

Reporter = Callable[[int, int, str], None]
Truth = dict[int, dict[int, bool]]  # by page and slot, whether the text is good


@dataclass(frozen=True)
class Crowd:
    """The truth to be planted, and how people fall short of it."""

    baseline_rate: float = field(default=0.75, metadata={"help": "the share of fluent texts in the reference"})
    treatment_rate: float = field(default=0.70, metadata={"help": "the share of fluent texts in each candidate"})
    noise: float = field(default=0.10, metadata={"help": "how often a careful rater gets a text wrong"})
    dropouts: float = field(default=0.05, metadata={"help": "the share of people who leave halfway"})
    careless: float = field(default=0.05, metadata={"help": "the share of people who answer at random"})
    seed: int = field(default=0, metadata={"help": "another number gives another crowd"})

    def __post_init__(self) -> None:
        if not all(0 <= rate <= 1 for rate in (self.baseline_rate, self.treatment_rate, self.noise)):
            raise UserError("Give the rates and the noise as fractions between 0 and 1.")
        if not (0 <= self.dropouts <= 0.8 and 0 <= self.careless <= 0.8):
            raise UserError("The shares of drop-outs and careless raters must lie between 0 and 0.8.")


def rehearse(study: Study, crowd: Crowd, actor: str, report: Reporter = lambda *_: None) -> Protocol:
    """Replaces the study's earlier rehearsal, and returns the new one with every seat filled."""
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
    if (pages := draft.spec.raters * len(draft.pages)) > MAX_PAGES:
        raise UserError(f"A rehearsal of {pages:,} pages is past the limit of {MAX_PAGES:,}. Lower pairs or raters.")
    return pages


def _fill_seats(protocol: Protocol, crowd: Crowd, actor: str, report: Reporter) -> Protocol:
    study = protocol.study
    finished = Assignment.objects.counted().filter(annotator__protocol=protocol)
    rng = random.Random(derive_seed(study.seed, "rehearsal", crowd.seed))
    truth, names = _plant_truth(protocol, crowd, rng), (f"SIMULATED-{number}" for number in count(1))
    while True:
        seats = Seat.objects.filter(questionnaire__protocol=protocol).count()
        # Checks that nobody can pass would otherwise keep the seats turning over for ever.
        for name in islice(names, 30 * free_seats(protocol).count()):
            report(done := finished.count(), seats, f"{done:,} of {seats:,} seats are finished")
            if not _take_part(protocol, name, truth, crowd, rng):
                break
        record_due_look(protocol)
        if Progress(protocol.study).stage != Stage.BETWEEN_WAVES:
            return protocol
        open_next_wave(protocol, actor)


def _plant_truth(protocol: Protocol, crowd: Crowd, rng: random.Random) -> Truth:
    """The first reference has the baseline's rate, and the rest the treatment's. A text is the same on every page."""
    truth: Truth = defaultdict(dict)
    good: dict[int, bool] = {}
    for page_set, pages in pages_of(protocol).items():
        for page in sorted(pages, key=lambda page: page.pk):
            for slot, name in enumerate(page_set.systems):
                rate = crowd.baseline_rate if name == protocol.comparisons[0].reference else crowd.treatment_rate
                drawn = rng.random() < rate
                if shown := page.texts.get(slot):
                    truth[page.pk][slot] = good.setdefault(shown.text_id, drawn)
    return truth


@contextmanager
def _copy_of(study: Study) -> Iterator[Study]:
    """It has no texts of its own, and is deleted again unless the block gets to its end."""
    count_pages(study)  # what cannot be rehearsed is refused while the earlier rehearsal is still there
    if earlier := Study.objects.filter(rehearsal_of=study).first():
        delete_study(earlier)
    evaluation = evaluation_of(study).model_copy(update={"platform": Platform()})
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


def _take_part(protocol: Protocol, name: str, truth: Truth, crowd: Crowd, rng: random.Random) -> bool:
    """False once the study is full."""
    spec, submit = protocol.spec, SimulatedBrowser().submit
    entry = f"{reverse('annotator:enter', args=[protocol.token])}?{spec.platform.id_parameter}={name}"
    if not (url := submit(entry, {"consent": "yes"})):
        return False
    assignment = Assignment.objects.get(token=resolve(url).kwargs["token"])
    for kind in intro_pages(spec):
        right = spec.comprehension.options.index(spec.comprehension.answer) + 1 if spec.comprehension else 0
        url = submit(url, {"option": str(right)} if kind == "comprehension" else {"action": "continue"})

    careless, leaves = rng.random() < crowd.careless, rng.random() < crowd.dropouts
    items = [Item(*item) for item in assignment.items]
    for item in items[: rng.randrange(len(items))] if leaves else items:
        good = [truth[item.key][text] if item.kind == "rated" else text % 2 == 0 for text in item.order]
        slips = 0 if item.kind == "attention" else crowd.noise
        noise = 0.5 if careless else slips
        url = submit(url, _fill_in(protocol, item, good, noise, rng))
    if leaves:  # as if the time-out had passed
        waited = timedelta(minutes=spec.seat_timeout_minutes + 1)
        Assignment.objects.filter(pk=assignment.pk).update(active_at=F("active_at") - waited)
    elif spec.ask_comment:
        submit(url, {"comment": ""})
    return True


def _fill_in(protocol: Protocol, item: Item, good: list[bool], noise: float, rng: random.Random) -> dict[str, str]:
    form: dict[str, str] = {}
    attention = item.kind == "attention"
    for i, question in enumerate(attention_questions(protocol) if attention else protocol.spec.questions, 1):
        kind, seen = KINDS[question.kind], [is_good != (rng.random() < noise) for is_good in good]
        values = kind.extremes(question, seen) if attention else kind.simulate(question, seen, rng)
        form |= zip(field_names(question, i, len(seen)), values, strict=True)
    return form
