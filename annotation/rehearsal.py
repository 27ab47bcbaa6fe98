"""Simulated annotators, sent through the real views on a copy of a study."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields
from datetime import timedelta
from itertools import chain, count, islice, product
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
from annotation.publishing.publication import missing_direction, publish, set_state
from annotation.questions import KINDS
from annotation.questions.marks import NOTHING
from annotation.removal import delete_study
from annotation.simulated_marks import Marker
from annotation.spec import Platform, Question, sign_of
from annotation.views.simulated import SimulatedBrowser
from generation.errors import UserError, suggest
from generation.models import Study, Task
from generation.presentation.tables import percent, plural
from generation.seeds import derive_seed
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Run

MAX_PAGES = 100_000
PAUSES_OVERRULED = 1  # a study that pauses itself is resumed so often

Reporter = Callable[[int, int, str], None]
Truth = dict[tuple[str, int, int], bool]  # by question, page and slot, whether the text is good


@dataclass(frozen=True)
class Crowd:
    """The truth to be planted, and how people fall short of it."""

    baseline_rate: float = field(default=0.75, metadata={"help": "the share of good texts in the reference"})
    treatment_rate: float = field(default=0.70, metadata={"help": "the share of good texts in each candidate"})
    noise: float = field(default=0.10, metadata={"help": "how often a careful rater gets a text wrong"})
    dropouts: float = field(default=0.05, metadata={"help": "the share of people who leave halfway"})
    careless: float = field(default=0.05, metadata={"help": "the share of people who answer at random"})
    steered_odds: float = field(default=1.0, metadata={"help": "how many times as readily a steered word is marked"})
    seed: int = field(default=0, metadata={"help": "another number gives another crowd"})
    truths: dict[str, list[float]] = field(default_factory=dict)  # by question, two rates in place of the first two

    def __post_init__(self) -> None:
        rates = self.baseline_rate, self.treatment_rate, *chain(*self.truths.values())
        if not all(0 <= rate <= 1 for rate in (*rates, self.noise, self.careless)):
            raise UserError("Give the rates, the noise and the careless as fractions between 0 and 1.")
        if not 0 < self.steered_odds <= 1000:
            raise UserError(
                "The odds for steered words must lie above 0 and up to 1,000; with 1, steering is harmless."
            )
        if not 0 <= self.dropouts <= 0.8:
            raise UserError("The share of drop-outs must lie between 0 and 0.8.")

    def rates(self, question: str) -> list[float]:
        return self.truths.get(question, [self.baseline_rate, self.treatment_rate])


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
    truth, names = _plant_truth(protocol, crowd, rng), (f"SIMULATED-{number}" for number in count(1))
    careless, pauses, marker = set[str](), 0, Marker(protocol, crowd.steered_odds, rng)
    while True:
        seats = Seat.objects.filter(questionnaire__protocol=protocol).count()
        # Checks that hardly anybody passes would otherwise keep the seats turning over for ever.
        for name in islice(names, 30 * free_seats(protocol).count()):
            report(done := finished.count(), seats, f"{done:,} of {seats:,} seats are finished")
            if rng.random() < crowd.careless:
                careless.add(name)
            if not _take_part(protocol, name, truth, marker, crowd, rng, careless=name in careless):
                break
        protocol.refresh_from_db(fields=["state"])
        if protocol.state == Protocol.State.PAUSED and (pauses := pauses + 1) <= PAUSES_OVERRULED:
            set_state(protocol, Protocol.State.OPEN, actor)
            continue
        record_due_look(protocol)
        if protocol.state == Protocol.State.PAUSED or Progress(study).stage != Stage.BETWEEN_WAVES:
            break
        open_next_wave(protocol, actor)
    study.readings = list(_describe_planted(protocol, crowd, careless, pauses))
    study.save(update_fields=["readings"])
    return protocol


def _plant_truth(protocol: Protocol, crowd: Crowd, rng: random.Random) -> Truth:
    """The first reference has the baseline's rate, and the rest the treatment's. A text is the same on every page."""
    truth: Truth = {}
    good: dict[tuple[str, int], bool] = {}
    for page_set, pages in pages_of(protocol).items():
        for page, question in product(sorted(pages, key=lambda page: page.pk), protocol.spec.questions):
            for slot, name in enumerate(page_set.systems):
                drawn = rng.random() < crowd.rates(question.name)[name != protocol.comparisons[0].reference]
                if shown := page.texts.get(slot):
                    truth[question.name, page.pk, slot] = good.setdefault((question.name, shown.text_id), drawn)
    return truth


def _describe_planted(protocol: Protocol, crowd: Crowd, careless: set[str], pauses: int) -> Iterator[str]:
    for question in protocol.spec.questions:
        reference, candidate = map(percent, crowd.rates(question.name))
        yield f"{question.name}: {reference}% of the reference's texts are good, and {candidate}% of each candidate's."
    if any(question.kind == "marks" for question in protocol.spec.questions):
        steered = (
            f", and a steered one at {crowd.steered_odds:g} times the odds" if crowd.steered_odds != 1 else " alone"
        )
        yield f"In a bad text, words are marked by how unsure the model was{steered}."
    people = dict(
        protocol.annotators.filter(assignments__finished_at__isnull=False).values_list("platform_id", "exclusion")
    )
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


def _take_part(
    protocol: Protocol, name: str, truth: Truth, marker: Marker, crowd: Crowd, rng: random.Random, *, careless: bool
) -> bool:
    """False once the study is full, or paused."""
    spec, submit = protocol.spec, SimulatedBrowser().submit
    entry = f"{reverse('annotator:enter', args=[protocol.token])}?{spec.platform.id_parameter}={name}"
    if not (url := submit(entry, {"consent": "yes"})):
        return False
    assignment = Assignment.objects.get(token=resolve(url).kwargs["token"])
    for kind in intro_pages(spec):
        right = spec.comprehension.options.index(spec.comprehension.answer) + 1 if spec.comprehension else 0
        url = submit(url, {"option": str(right)} if kind == "comprehension" else {"action": "continue"})

    leaves = rng.random() < crowd.dropouts
    items = [Item(*item) for item in assignment.items]
    for item in items[: rng.randrange(len(items))] if leaves else items:
        slips = {"rated": crowd.noise, "gold": crowd.noise / 2, "attention": 0}  # plain damage is easier to see
        url = submit(url, _fill_in(protocol, item, truth, marker, 0.5 if careless else slips[item.kind], rng))
    if leaves:  # as if the time-out had passed
        waited = timedelta(minutes=spec.seat_timeout_minutes + 1)
        Assignment.objects.filter(pk=assignment.pk).update(active_at=F("active_at") - waited)
    elif spec.ask_comment:
        submit(url, {"comment": ""})
    return True


def _fill_in(
    protocol: Protocol, item: Item, truth: Truth, marker: Marker, noise: float, rng: random.Random
) -> dict[str, str | list[str]]:
    form: dict[str, str | list[str]] = {}
    attention = item.kind == "attention"
    for i, question in enumerate(attention_questions(protocol) if attention else protocol.spec.questions, 1):
        good = [truth[question.name, item.key, slot] if item.kind == "rated" else slot % 2 == 0 for slot in item.order]
        kind, seen = KINDS[question.kind], [is_good != (rng.random() < noise) for is_good in good]
        values: Sequence[str | list[str]]
        if question.kind == "marks" and item.kind == "rated":
            marking = zip(item.order, _high(question, seen), strict=True)
            values = [marker.mark(item.key, slot, noise) if marks else [NOTHING] for slot, marks in marking]
        elif attention:
            values = kind.extremes(question, seen)
        elif item.kind == "gold" and noise < 0.5:  # a careful reader puts plain damage at the end of a scale
            values = kind.extremes(question, _high(question, seen))
        else:
            values = kind.simulate(question, _high(question, seen), rng)
        form |= zip(field_names(question, i, len(seen)), values, strict=True)
    return form


def _high(question: Question, good: list[bool]) -> list[bool]:
    return [is_good == (sign_of(question.good) > 0) for is_good in good]
