"""Simulated annotators, who know a planted truth and go through the real pages."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain, count, islice, product
from urllib.parse import urlsplit

from django.db.models import F
from django.urls import resolve, reverse

from annotation.collecting.attention import attention_questions
from annotation.collecting.handover import hand_over
from annotation.collecting.page_forms import field_names
from annotation.collecting.panel import work_left
from annotation.collecting.responses import intro_pages
from annotation.collecting.seats import free_seats
from annotation.design.pages import pages_of
from annotation.design.randomisation import Item
from annotation.models import Assignment, Panelist, Protocol
from annotation.questions import KINDS
from annotation.questions.marks import NOTHING
from annotation.simulated_marks import Marker
from annotation.spec import Question, sign_of
from annotation.views.simulated import SimulatedBrowser
from generation.errors import UserError

MOST_TRIES = 30  # for a seat: checks that hardly anybody passes would otherwise keep the seats turning over for ever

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


class SimulatedPeople:
    def __init__(self, protocol: Protocol, crowd: Crowd, rng: random.Random) -> None:
        self.protocol, self.crowd, self.rng = protocol, crowd, rng
        self.careless: set[int] = set()  # by their numbers
        self._truth, self._marker = _plant_truth(protocol, crowd, rng), Marker(protocol, crowd.steered_odds, rng)
        self._names = (f"SIMULATED-{number}" for number in count(1))

    def take_turns(self, actor: str) -> Iterator[None]:
        """Fills the open seats, unless the study pauses itself. It yields before each questionnaire."""
        if self.protocol.spec.panel:
            for panelist in list(self.protocol.panelists.filter(has_left=False)):
                yield from self._work_or_be_replaced(panelist, actor)
            return
        for name in islice(self._names, MOST_TRIES * free_seats(self.protocol).count()):
            yield
            if not self._take_part(name):
                return

    def _take_part(self, name: str) -> bool:
        """False once the study is full, or paused."""
        spec, browser, careless = self.protocol.spec, SimulatedBrowser(), self.rng.random() < self.crowd.careless
        entry = f"{reverse('annotator:enter', args=[self.protocol.token])}?{spec.platform.id_parameter}={name}"
        if not (url := browser.submit(entry, {"consent": "yes"})):
            return False
        assignment = _assignment_at(url)
        if careless:
            self.careless.add(assignment.annotator.number)
        leaves = self.rng.random() < self.crowd.dropouts
        self._answer(browser, url, self.rng.randrange(len(assignment.items)) if leaves else None)
        if leaves:  # as if the time-out had passed
            waited = timedelta(minutes=spec.seat_timeout_minutes + 1)
            Assignment.objects.filter(pk=assignment.pk).update(active_at=F("active_at") - waited)
        return True

    def _work_or_be_replaced(self, panelist: Panelist, actor: str) -> Iterator[None]:
        """Nobody on a panel drops out. Whoever fails the checks hands over to a newcomer."""
        for name in islice(self._names, MOST_TRIES):
            if not panelist.annotator and self.rng.random() < self.crowd.careless:
                self.careless.add(panelist.number)
            browser, link = SimulatedBrowser(), reverse("annotator:personal", args=[panelist.token])
            while work_left(panelist).pages:
                yield
                url = browser.submit(link, {"consent": "yes"})
                if url and _assignment_at(url).finished_at:
                    url = browser.submit(url, {})
                if not url or _assignment_at(url).finished_at:  # paused
                    return
                self._answer(browser, url)
            if not (panelist.annotator and panelist.annotator.exclusion):
                return
            hand_over(panelist, name, "they failed the checks", actor)
            panelist = self.protocol.panelists.get(name=name)

    def _answer(self, browser: SimulatedBrowser, url: str, pages: int | None = None) -> None:
        """So many pages of the questionnaire at that address, or all of it."""
        spec, assignment = self.protocol.spec, _assignment_at(url)
        for kind in intro_pages(spec)[assignment.annotator.intro_pages_done :]:
            right = spec.comprehension.options.index(spec.comprehension.answer) + 1 if spec.comprehension else 0
            url = browser.submit(url, {"option": str(right)} if kind == "comprehension" else {"action": "continue"})
        noise, careless = self.crowd.noise, assignment.annotator.number in self.careless
        slips = {"rated": noise, "gold": noise / 2, "attention": 0}  # plain damage is easier to see
        for item in (Item(*item) for item in assignment.items[:pages]):
            noise = 0.5 if careless else slips[item.kind]
            url = browser.submit(url, _fill_in(self.protocol, item, self._truth, self._marker, noise, self.rng))
        if pages is None and resolve(url := browser.submit(url, {})).url_name == "comment":
            browser.submit(url, {"comment": ""})


def _assignment_at(url: str) -> Assignment:
    return Assignment.objects.select_related("annotator").get(token=resolve(urlsplit(url).path).kwargs["token"])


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
