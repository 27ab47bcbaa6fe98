"""Random histories of whole studies: waves, looks, closing, extensions, withdrawn texts and erased ids."""

import html
import random
import re
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import F

from annotation.analysis.looks import record_due_look
from annotation.analysis.report import study_report
from annotation.collecting import amendments, exclusion, responses, seats
from annotation.collecting.progress import Progress, Stage
from annotation.collecting.ratings import collect_ratings
from annotation.extension import extend, open_next_wave
from annotation.models import Annotator, Assignment, Look, Page, Protocol
from annotation.paying.ledger import build_ledger
from annotation.paying.personal_data import erase_platform_ids
from annotation.paying.withdrawal import withdraw_annotator
from annotation.publishing.publication import publish, set_state
from generation.errors import UserError
from tests.factories import systems_study

pytestmark = pytest.mark.django_db

DESIGNS = {
    "waves": {"looks": 3, "raters": 1, "pairs": 18, "questionnaire_size": 6},
    "waves of two raters, together": {
        "looks": 3,
        "raters": 2,
        "pairs": 18,
        "questionnaire_size": 3,
        "layout": "together",
    },
    "one wave": {"raters": 2, "pairs": 4, "questionnaire_size": 4},
}
STEPS = {"arrive": 6, "finish": 8, "take_part": 6, "time_out": 1, "pause": 0.5, "close": 1.5, "resume": 3}
STEPS |= {"next_wave": 4, "extend": 1, "erase_ids": 0.5}
REMOVALS = {"exclude": 2, "restore": 1, "leave": 0.5, "withdraw_texts": 1}  # only these may take answers away


def stored():
    return Protocol.objects.get()


class History:
    """Every text of "steered" is rated bad, so that its comparison stops early, while that of "human" goes on."""

    def __init__(self, seed, design):
        self.rng, self.arrivals, self.counted, self.pay = random.Random(seed), 0, set(), {}
        publish(systems_study(30, measure="share", margin=0.01, ask_comment=False, **design), "test")

    def pick(self, rows):
        return self.rng.choice([*rows] or [None])

    def arrive(self):
        self.arrivals += 1
        name = f"visitor{self.arrivals}"
        with suppress(seats.TurnedAway):
            assignment = seats.admit(stored(), seats.Visitor(name, "", name)).assignments.get()
            self.check_that_a_verdict_can_change(assignment.seat.questionnaire)
            return assignment

    def finish(self, assignment=None):
        if assignment := assignment or self.pick(Assignment.objects.filter(finished_at=None)):
            for number, (_, key, order, *_) in enumerate(assignment.items, 1):
                texts = Page.objects.get(pk=key).texts
                answers = ["no" if texts[slot].words.startswith("Omega") else "yes" for slot in order]
                responses.save_page(assignment, number, {"grammatical": answers})

    def take_part(self):
        if assignment := self.arrive():
            self.finish(assignment)
        return assignment

    def time_out(self):
        Assignment.objects.filter(finished_at=None).update(active_at=F("active_at") - timedelta(minutes=31))

    def pause(self):
        set_state(stored(), Protocol.State.PAUSED, "test")

    def close(self):
        set_state(stored(), Protocol.State.CLOSED, "test")

    def resume(self):
        set_state(stored(), Protocol.State.OPEN, "test")

    def next_wave(self):
        self.check_quote(open_next_wave(stored(), "test"))

    def extend(self):
        self.check_quote(extend(stored(), 2, "more", "test"))

    def erase_ids(self):
        erase_platform_ids(stored(), "test")

    def exclude(self):
        if someone := self.pick(Annotator.objects.filter(exclusion="")):
            exclusion.exclude(someone, "a reason", "test")

    def restore(self):
        if someone := self.pick(Annotator.objects.exclude(exclusion="")):
            exclusion.restore(someone, "test")

    def leave(self):
        if someone := self.pick(Annotator.objects.all()):
            withdraw_annotator(someone)

    def withdraw_texts(self):
        """One source's, or a whole wave's."""
        left = Page.objects.filter(withdrawn_by=None)
        if page := self.pick(left):
            wave = left.filter(questionnaire__wave=page.questionnaire.wave)
            amendments.withdraw_texts(stored(), page, "abuse", "test")
            while self.arrivals % 3 == 0 and (page := wave.first()):
                amendments.withdraw_texts(stored(), page, "abuse", "test")

    def check_that_a_verdict_can_change(self, questionnaire):
        if questionnaire.attempt == 1 and (look := Look.objects.last()):
            assert any(comparison.name in look.going_on for comparison in questionnaire.page_set.comparisons)
            assert not look.complete or stored().waves.filter(number__gt=look.wave).exists()

    def check_quote(self, growth):
        """Tried out, and then taken back."""
        with transaction.atomic():
            assert stored().state == Protocol.State.OPEN
            at_work = Assignment.objects.filter(finished_at=None, active_at__gt=stored().idle_cutoff())
            for assignment in at_work.filter(holds_seat=True):
                self.finish(assignment)
            for _ in range(growth.cost.annotators):
                assert Progress(stored().study).stage == Stage.COLLECTING
                assert self.take_part()
            assert Progress(stored().study).stage != Stage.COLLECTING
            assert not self.arrive()
            transaction.set_rollback(True)

    def check_answers(self, step):
        before, self.counted = self.counted, set(collect_ratings(stored()).counted)
        assert step in REMOVALS or before <= self.counted
        before, self.pay = self.pay, {line.person.number: line.due for line in build_ledger(stored()).lines}
        assert all(self.pay[number] >= due for number, due in before.items())

    def check_looks(self):
        assert Progress(stored().study).stage != Stage.LOOKING
        seen = [(row["name"], row["n_pairs"], str(look.counted)) for look in Look.objects.all() for row in look.results]
        assert len(set(seen)) == len(seen)

    def check_pages(self, client, told):
        def read(page):
            return " ".join(html.unescape(re.sub("<[^>]*>", " ", client.get(f"/studies/systems/{page}").text)).split())

        overview, collect, results = read(""), read("collect/").partition("When (UTC)")[0], read("results/")
        listed, status = told("list"), told("collect", "systems")
        finished = Assignment.objects.filter(holds_seat=True).exclude(finished_at=None).count()
        seated = {re.search(r"(\d+) of (\d+) seats", text).groups() for text in (overview, collect, status)}
        assert [count for count, _ in seated] == [str(finished)]
        final = not study_report(stored()).interim
        assert ("Final" in overview, "Final" in listed) == (final, final)
        assert ("Interim:" not in results) == final or not self.counted
        quotes = {
            tuple(re.findall(r"\d+ more places? for [^:]*: £[\d.]+", text)) for text in (collect, results, status)
        }
        assert len(quotes) == 1


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("seed", range(2))
def test_in_any_history_answers_keep_counting_and_quotes_hold(admin_client, told, undrawn, seed, design):
    history, steps = History(seed, DESIGNS[design]), STEPS | REMOVALS
    for step in history.rng.choices(list(steps), list(steps.values()), k=50):
        with suppress(UserError):
            getattr(history, step)()
        record_due_look(stored())
        history.check_answers(step)
        history.check_looks()
        history.check_pages(admin_client, told)
    assert Annotator.objects.exists()
