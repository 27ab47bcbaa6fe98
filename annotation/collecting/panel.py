"""A panelist's way through the work that was dealt to them. Nothing of it lapses."""

import math
import random
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from annotation.collecting.seats import IS_HELD, TurnedAway, assign, check_open, lock_seats, offered_seats
from annotation.collecting.waves import pages_to_show, waves_of
from annotation.design.randomisation import order_items, spread_sources
from annotation.models import Annotator, Assignment, Page, Panelist, Protocol, Seat
from generation.seeds import derive_seed


class WorkLeft(NamedTuple):
    pages: int
    minutes: int


def panelist_of(annotator: Annotator) -> Panelist:
    return annotator.protocol.panelists.get(number=annotator.number)


def seats_to_begin(panelist: Panelist) -> QuerySet[Seat]:
    protocol = panelist.protocol
    seats = offered_seats(protocol, waves_of(protocol)).filter(~IS_HELD, panelist=panelist)
    return seats.exclude(questionnaire__in=panelist.assignments.values("seat__questionnaire"))


def work_left(panelist: Panelist) -> WorkLeft:
    protocol, annotator = panelist.protocol, panelist.annotator
    pages = 0
    if not (annotator and annotator.exclusion):
        to_begin = seats_to_begin(panelist).values("questionnaire")
        pages = Page.objects.filter(questionnaire__in=to_begin, withdrawn_by=None).count()
    if annotator and (begun := annotator.assignments.filter(finished_at=None, holds_seat=True).first()):
        pages += len(begun.items) - begun.answered
    longest = protocol.longest_questionnaire  # which the estimated time is for
    return WorkLeft(pages, math.ceil(pages * (protocol.spec.pay.minutes or 0) / longest))


@transaction.atomic
def go_on(panelist: Panelist) -> Assignment:
    """The questionnaire that they are in, or else their next. With the first, it records their consent."""
    protocol = panelist.protocol
    state, _ = lock_seats(protocol)
    if protocol.withdrawals.filter(number=panelist.number).exists():
        raise TurnedAway("full")
    annotator = panelist.annotator
    if annotator and (begun := annotator.assignments.filter(finished_at=None).first()):
        return begun
    check_open(state)
    seats = list(seats_to_begin(panelist).select_related("questionnaire"))
    if not seats or (annotator and annotator.exclusion):
        raise TurnedAway("full")
    seat = min(seats, key=lambda seat: _turn(protocol, panelist, seat))
    if annotator:
        return _assign_without_checks(annotator, seat)
    consent = protocol.words["consent"]
    return assign(Annotator.objects.create(protocol=protocol, number=panelist.number, consent_text=consent), seat)


def _turn(protocol: Protocol, panelist: Panelist, seat: Seat) -> tuple[int, int, int]:
    """People begin with different comparisons, so that practice and tiredness fall on all alike."""
    sets, questionnaire = [page_set.pk for page_set in protocol.sets], seat.questionnaire
    return (
        questionnaire.wave,
        (sets.index(questionnaire.page_set_id) + panelist.number) % len(sets),
        questionnaire.number,
    )


def _assign_without_checks(annotator: Annotator, seat: Seat) -> Assignment:
    """Checks in each of twenty questionnaires would exclude a careful person by chance, so only the first has any."""
    protocol, questionnaire = annotator.protocol, seat.questionnaire
    rng = random.Random(derive_seed(protocol.study.seed, "order", annotator.number, questionnaire.number))
    spec = protocol.spec.model_copy(update={"attention_checks": 0})
    items = order_items(pages_to_show(questionnaire), [], seat.number, spec, rng)
    earlier = dict(annotator.assignments.values_list("seat__questionnaire", "items"))
    pages = Page.objects.filter(questionnaire__in=[questionnaire.pk, *earlier])
    sources = dict(pages.values_list("id", "source_text"))
    seen = [sources[key] for own in earlier.values() for kind, key, _ in own if kind == "rated"]
    return Assignment.objects.create(annotator=annotator, seat=seat, items=spread_sources(items, sources, seen))
