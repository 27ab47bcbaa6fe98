"""Random histories of a study, against a plain model of who counts and who is owed."""

import random
from dataclasses import dataclass
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.analysis.report import study_report
from annotation.collecting import exclusion, responses, seats
from annotation.collecting.ratings import collect_ratings
from annotation.models import Annotator, Assignment, Protocol, Seat
from annotation.paying.ledger import build_ledger
from annotation.paying.withdrawal import withdraw_annotator
from annotation.publishing.publication import set_state
from tests.annotators import always
from tests.factories import person, published

pytestmark = pytest.mark.django_db


def test_restoring_never_unseats_an_earlier_arrival():
    protocol = published(raters=3)
    for name, answer in zip("abc", ("yes", "yes", "no"), strict=True):
        person(protocol, name).start().finish(always(answer))
    first, second, _ = Annotator.objects.all()
    exclusion.exclude(first, "a doubt", "test")
    exclusion.exclude(second, "a doubt", "test")
    person(protocol, "d").start().finish(always("no"))
    exclusion.restore(first, "test")
    report = study_report(protocol)
    assert (report.results[0].outcomes.reference.value, report.with_excluded[0].outcomes.reference.value) == (0, 1)
    exclusion.restore(second, "test")
    assert {rating.annotator for rating in study_report(protocol).ratings} == {"a001", "a002", "a003"}


@dataclass
class Someone:
    name: str
    group: tuple  # the questionnaire, and the sides shown
    finished: bool = False
    excluded: bool = False
    idle: bool = False
    timed_out: bool = False
    withdrew: bool = False


class History:
    """Takes each step in the product and in the model."""

    def __init__(self, seed):
        self.rng, self.people, self.closed = random.Random(seed), [], False
        self.protocol = published(2, questionnaire_size=1, raters=2, counterbalance=seed % 2 == 1, pay={"minutes": 20})
        self.add_seat()

    def group(self, seat):
        return seat.questionnaire_id, self.protocol.spec.counterbalance and seat.number % 2

    def first_finishers(self, people):
        room, chosen = [self.group(seat) for seat in Seat.objects.all()], set()
        for someone in people:
            if someone.finished and not (someone.timed_out or someone.withdrew) and someone.group in room:
                room.remove(someone.group)
                chosen.add(someone.name)
        return chosen

    def pick(self, **wanted):
        fitting = [p for p in self.people if not p.withdrew and wanted.items() <= vars(p).items()]
        someone = self.rng.choice(fitting) if fitting else None
        return someone, someone and Assignment.objects.get(annotator__platform_id=someone.name)

    def add_seat(self):
        questionnaire = self.protocol.questionnaires.first()
        Seat.objects.create(questionnaire=questionnaire, number=questionnaire.seats.count() + 1)

    def arrive(self):
        name = f"a{len(self.people) + 1:03}"
        holders = Assignment.objects.filter(holds_seat=True).values_list("annotator__platform_id", flat=True)
        before = set(holders.all())
        full = len(before) == Seat.objects.count()
        idle = {p.name for p in self.people if p.idle and not p.finished} & before
        try:
            annotator = seats.admit(self.protocol, seats.Visitor(name, "", name))
        except seats.TurnedAway:
            assert self.closed or (full and not idle)
            return
        lost = before - set(holders.all())
        assert not self.closed
        assert lost <= idle
        assert len(lost) == full
        for someone in self.people:
            someone.timed_out |= someone.name in lost
        self.people.append(Someone(name, self.group(annotator.assignments.get().seat)))
        annotator.assignments.update(answered=1)  # a seat without an answer has rules of its own

    def finish(self):
        someone, assignment = self.pick(finished=False)
        if someone:
            responses.save_page(assignment, 1, {"grammatical": ["yes", "no"]})
            someone.finished = True

    def time_out(self):
        someone, assignment = self.pick(finished=False)
        if someone:
            Assignment.objects.filter(pk=assignment.pk).update(active_at=timezone.now() - timedelta(minutes=31))
            someone.idle = True

    def exclude(self):
        someone, assignment = self.pick(excluded=False)
        if someone:
            exclusion.exclude(assignment.annotator, "a reason", "test")
            someone.excluded = True

    def restore(self):
        someone, assignment = self.pick(excluded=True)
        if someone:
            exclusion.restore(assignment.annotator, "test")
            someone.excluded = False

    def withdraw(self):
        someone, assignment = self.pick()
        if someone:
            withdraw_annotator(assignment.annotator)
            someone.withdrew = True
            with pytest.raises(seats.TurnedAway, match="withdrawn"):
                seats.admit(self.protocol, seats.Visitor(someone.name, "", "another browser"))

    def close(self):
        self.closed = not self.closed
        set_state(self.protocol, Protocol.State.CLOSED if self.closed else Protocol.State.OPEN, "test")

    def check(self):
        counted = self.first_finishers(p for p in self.people if not p.excluded)
        held = Assignment.objects.filter(holds_seat=True, finished_at__isnull=False)
        assert set(held.values_list("annotator__platform_id", flat=True)) == counted

    def check_reports(self):
        assert [(line.person.pseudonym, line.state, line.due) for line in build_ledger(self.protocol).lines] == [
            (p.name, "owed", 300) if p.finished else (p.name, "nothing owed", 0) for p in self.people
        ]
        self.protocol.state = Protocol.State.CLOSED  # so that no pair waits for its other raters
        collected = collect_ratings(self.protocol)
        assert {r.annotator for r in collected.counted} == self.first_finishers(
            p for p in self.people if not p.excluded
        )
        matters = self.first_finishers(p for p in self.people if p.excluded)
        expected = self.first_finishers(self.people) if matters else set()
        assert {rating.annotator for rating in collected.without_exclusions} == expected


STEPS = {"arrive": 7, "finish": 5, "time_out": 2, "exclude": 4, "restore": 3, "withdraw": 1, "close": 0.4}


@pytest.mark.parametrize("seed", range(4))
def test_any_history_counts_and_pays_as_the_plain_model_does(seed):
    history = History(seed)
    for number, step in enumerate(history.rng.choices(list(STEPS), list(STEPS.values()), k=70), 1):
        getattr(history, step)()
        history.check()
        if number % 5 == 0:
            history.check_reports()
