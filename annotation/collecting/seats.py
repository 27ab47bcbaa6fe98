"""Who gets a seat, and who loses one."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from annotation.collecting.claims import seats_like, settle
from annotation.collecting.waves import Waves, pages_to_show, waves_of
from annotation.design.gold import choose_gold
from annotation.design.randomisation import order_items
from annotation.models import Annotator, Assignment, Comparison, Page, Participant, Protocol, Seat, Withdrawal
from annotation.models.platform_ids import replace_ids_of_newcomer
from generation.presentation.tables import plural
from generation.seeds import derive_seed

MAX_ARRIVALS_A_MINUTE = 2_000
# A seat without an answer lapses after this share of the time-out, but leaves time to read the instructions.
UNANSWERED_SHARE, UNANSWERED_MINUTES = 1 / 6, 5
HAS_PAGES = Exists(Page.objects.filter(questionnaire=OuterRef("questionnaire"), withdrawn_by=None))  # of a seat
IS_HELD = Exists(Assignment.objects.filter(seat=OuterRef("pk"), holds_seat=True))


class TurnedAway(Exception):
    """`reason` names an entry of the wording: full, paused, closed, busy, elsewhere or withdrawn_before."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Withdrew(TurnedAway):
    """The visitor has shown that they are the person who withdrew, so they may see their code again."""

    def __init__(self, withdrawal: Withdrawal) -> None:
        super().__init__("withdrawn_before")
        self.token = withdrawal.tokens.split()[0]


@dataclass(frozen=True)
class Visitor:
    platform_id: str
    session_id: str
    browser: str


def recognise(protocol: Protocol, visitor: Visitor) -> Annotator | None:
    """A participant id is no secret, so it opens earlier work only with the same session id or browser."""
    key = {"platform_id": visitor.platform_id} if visitor.platform_id else {"browser": visitor.browser}
    if annotator := protocol.annotators.filter(**key).last():
        if not _is_same_person(annotator, visitor):
            raise TurnedAway("elsewhere")
        return annotator
    if withdrawal := protocol.withdrawals.filter(**key).last():
        raise Withdrew(withdrawal) if _is_same_person(withdrawal, visitor) else TurnedAway("withdrawn_before")
    erased_here = protocol.annotators.filter(browser=visitor.browser, id_erased=True)
    if protocol.state == Protocol.State.CLOSED:  # their link has an id that we no longer know
        return erased_here.last()
    if visitor.platform_id and protocol.has_erased(visitor.platform_id):
        if annotator := erased_here.last():
            return annotator
        raise TurnedAway("elsewhere")
    return None


def check_room(protocol: Protocol, annotator: Annotator | None = None) -> None:
    """Raises unless a seat could be had now. It takes none."""
    check_open(protocol.state)
    seats = _eligible_seats(protocol, annotator)
    if not (_free(seats).exists() or _idle(protocol, seats).exists()):
        if annotator is None:
            _note_waiting(protocol)
        raise TurnedAway("full")


@transaction.atomic
def admit(protocol: Protocol, visitor: Visitor) -> Annotator:
    """Record consent and give a seat, or neither."""
    state, last = lock_seats(protocol)
    if known := recognise(protocol, visitor):
        return known
    check_open(state)
    if last >= MAX_ARRIVALS_A_MINUTE:
        recent = protocol.annotators.filter(consented_at__gt=timezone.now() - timedelta(minutes=1))
        if recent.count() >= MAX_ARRIVALS_A_MINUTE:
            raise TurnedAway("busy")
    seat = _vacate_seat(protocol, _eligible_seats(protocol, None))
    annotator = Annotator.objects.create(
        protocol=protocol,
        number=last + 1,
        platform_id=visitor.platform_id,
        session_id=visitor.session_id,
        browser=visitor.browser,
        consent_text=protocol.words["consent"],
    )
    Protocol.objects.filter(pk=protocol.pk).update(arrivals=annotator.number)
    replace_ids_of_newcomer(protocol, (visitor.platform_id, visitor.session_id))
    assign(annotator, seat)
    return annotator


@transaction.atomic
def take_another(annotator: Annotator) -> Assignment:
    state, _ = lock_seats(annotator.protocol)
    if begun := annotator.assignments.filter(finished_at__isnull=True).first():
        return begun
    check_open(state)
    return assign(annotator, _vacate_seat(annotator.protocol, _eligible_seats(annotator.protocol, annotator)))


def free_unfinished_seat(annotator: Annotator) -> bool:
    """The person may still finish and get the code, but will not be counted."""
    claim = Q(holds_seat=True) | Q(lost_by__in=(Assignment.Loss.RESTORATION, Assignment.Loss.NO_ANSWER))
    unfinished = annotator.assignments.filter(claim, finished_at__isnull=True)
    if not unfinished.exists():
        return False  # without the lock, since a sync asks this about everyone who has left
    with transaction.atomic():
        lock_seats(annotator.protocol)
        return bool(_release(annotator.protocol, unfinished, ""))


@transaction.atomic
def free_unanswered_seats(protocol: Protocol, actor: str) -> str:
    lock_seats(protocol)
    freed = _release(protocol, _unanswered(protocol), Assignment.Loss.NO_ANSWER)
    text = f"Freed {plural(freed, 'seat')} without an answer"
    protocol.log(actor, text)
    return text


@transaction.atomic
def reseat(assignment: Assignment) -> None:
    """After an answer from someone without a seat, who may now have a claim to one."""
    protocol = assignment.annotator.protocol
    state, _ = lock_seats(protocol)
    own = Assignment.objects.filter(pk=assignment.pk, holds_seat=False, annotator__exclusion="")
    if own.filter(lost_by=Assignment.Loss.RESTORATION).exists():
        settle(protocol, assignment.seat)
    elif own.filter(lost_by=Assignment.Loss.NO_ANSWER).exists() and state != Protocol.State.CLOSED:
        # They were only slow to read the instructions.
        alike = Seat.objects.filter(pk__in=[seat.pk for seat in seats_like(protocol, assignment.seat)])
        with suppress(TurnedAway):
            own.update(seat=_vacate_seat(protocol, alike), holds_seat=True, lost_by="")


def still_answering(protocol: Protocol) -> bool:
    """Whether someone who would count is at work, which keeps a closed study's results interim."""
    unfinished = Assignment.objects.filter(annotator__protocol=protocol, holds_seat=True, finished_at__isnull=True)
    return unfinished.filter(active_at__gt=protocol.idle_cutoff()).exists()


def lock_seats(protocol: Protocol) -> tuple[str, int]:
    """Take turns at a study's seats, and return its state and arrivals. SQLite's write lock does the same."""
    return Protocol.objects.select_for_update(no_key=True).values_list("state", "arrivals").get(pk=protocol.pk)


def seats_with_pages(protocol: Protocol) -> QuerySet[Seat]:
    """All but those of a questionnaire whose every text was withdrawn."""
    return Seat.objects.filter(HAS_PAGES, questionnaire__protocol=protocol)


def needed_seats(protocol: Protocol, waves: Waves | None) -> QuerySet[Seat]:
    """Those whose ratings can still change a verdict. What a look has decided, no later rating can."""
    seats = seats_with_pages(protocol)
    if not waves:
        return seats
    if waves.extended:
        return seats.filter(questionnaire__attempt__gt=1)
    going_on = Comparison.objects.filter(page_set__protocol=protocol, name__in=waves.going_on)
    return seats.filter(questionnaire__page_set__in=going_on.values("page_set"))


def offered_seats(protocol: Protocol, waves: Waves | None) -> QuerySet[Seat]:
    """Between waves nobody is seated, since the researcher may never open the next."""
    seats = needed_seats(protocol, waves)
    return seats.none() if waves and waves.finished else seats


def count_vacancies(protocol: Protocol, seats: QuerySet[Seat]) -> int:
    """The newcomers that it takes to finish these seats, if those who are at work do finish."""
    return _free(seats).count() + _idle(protocol, seats).count()


def free_seats(protocol: Protocol) -> QuerySet[Seat]:
    return _free(_eligible_seats(protocol, None))


def unanswered_summary(protocol: Protocol) -> str:
    """Empty unless a seat is held without an answer."""
    browsers = Counter(_unanswered(protocol).values_list("annotator__browser", flat=True))
    if not browsers:
        return ""
    text = f"No answer has come from {plural(browsers.total(), 'seat')} in use"
    if (most := max(browsers.values())) > 1:
        text += f", of which one browser holds {most:,}"
    text += f". A newcomer who finds no free seat gets such a one after {_unanswered_minutes(protocol):g} idle minutes."
    if protocol.turned_away_at and protocol.turned_away_at > protocol.idle_cutoff():
        text += f" Someone found the study full at {protocol.turned_away_at:%H:%M} UTC."
    return text


def _unanswered(protocol: Protocol) -> QuerySet[Assignment]:
    return Assignment.objects.filter(annotator__protocol=protocol, holds_seat=True, answered=0, seat__panelist=None)


def _unanswered_minutes(protocol: Protocol) -> float:
    timeout = protocol.spec.seat_timeout_minutes
    return min(timeout, max(UNANSWERED_MINUTES, round(UNANSWERED_SHARE * timeout)))


def _is_same_person(person: Participant, visitor: Visitor) -> bool:
    same_session = bool(visitor.session_id) and constant_time_compare(person.session_id, visitor.session_id)
    return same_session or constant_time_compare(person.browser, visitor.browser)


def _note_waiting(protocol: Protocol) -> None:
    """At most once a minute, so that a crowd at a full study writes next to nothing."""
    now = timezone.now()
    if protocol.turned_away_at is None or now - protocol.turned_away_at > timedelta(minutes=1):
        Protocol.objects.filter(pk=protocol.pk).update(turned_away_at=now)


def _release(protocol: Protocol, assignments: QuerySet[Assignment], loss: str) -> int:
    seats = {assignment.seat for assignment in assignments.select_related("seat")}
    released = assignments.update(holds_seat=False, lost_by=loss)
    for seat in seats:
        settle(protocol, seat)
    return released


def check_open(state: str) -> None:
    if state != Protocol.State.OPEN:
        raise TurnedAway(state)


def _eligible_seats(protocol: Protocol, annotator: Annotator | None) -> QuerySet[Seat]:
    seats = offered_seats(protocol, waves_of(protocol))
    if annotator is None:
        return seats
    if annotator.exclusion or annotator.assignments.count() >= protocol.spec.questionnaires_per_annotator:
        return seats.none()
    done = annotator.assignments.values("seat__questionnaire")
    sources = Page.objects.filter(questionnaire__in=done).exclude(source_text="").values("source_text")
    overlapping = Page.objects.filter(questionnaire__protocol=protocol, source_text__in=sources).values("questionnaire")
    return seats.exclude(questionnaire__in=done).exclude(questionnaire__in=overlapping)


def _free(seats: QuerySet[Seat]) -> QuerySet[Seat]:
    return seats.filter(~IS_HELD)


def _idle(protocol: Protocol, seats: QuerySet[Seat] | list[Seat]) -> QuerySet[Assignment]:
    unanswered_cutoff = timezone.now() - timedelta(minutes=_unanswered_minutes(protocol))
    lapsed = Q(active_at__lt=protocol.idle_cutoff()) | Q(answered=0, active_at__lt=unanswered_cutoff)
    return Assignment.objects.filter(lapsed, seat__in=seats, seat__panelist=None, holds_seat=True, finished_at=None)


def _vacate_seat(protocol: Protocol, seats: QuerySet[Seat]) -> Seat:
    """A free seat, or else the one that has been idle longest.

    Every questionnaire gets its first rater before any gets a second, so that early and late arrivals are
    spread evenly over the comparisons.
    """
    if seat := _free(seats).select_related("questionnaire").order_by("number", "questionnaire__number").first():
        return seat
    while holder := _idle(protocol, seats).order_by("active_at").first():
        # Checked again in the update itself, since the holder may be answering at this very moment.
        loss = "" if holder.answered else Assignment.Loss.NO_ANSWER
        if _idle(protocol, [holder.seat]).update(holds_seat=False, lost_by=loss):
            return holder.seat
    raise TurnedAway("full")


def assign(annotator: Annotator, seat: Seat) -> Assignment:
    protocol = annotator.protocol
    pages = pages_to_show(seat.questionnaire)
    rng = random.Random(derive_seed(protocol.study.seed, "order", annotator.number, seat.questionnaire.number))
    protocol.trace(f"{annotator.pseudonym} took a seat in questionnaire {seat.questionnaire.number}")
    items = order_items(pages, _gold_for(annotator, seat, rng), seat.number, protocol.spec, rng)
    return Assignment.objects.create(annotator=annotator, seat=seat, items=items)


def _gold_for(annotator: Annotator, seat: Seat, rng: random.Random) -> list[int]:
    protocol = annotator.protocol
    rated, withdrawn = set[str](), set[str]()
    if used := {source for pair in protocol.gold for source in pair.made_from}:
        pages = Page.objects.filter(questionnaire__protocol=protocol, source_text__in=used)
        may_go_on = protocol.spec.questionnaires_per_annotator > 1 or protocol.spec.panel
        for source, questionnaire, withdrawal in pages.values_list("source_text", "questionnaire", "withdrawn_by"):
            if withdrawal:
                withdrawn.add(source)
            elif may_go_on or questionnaire == seat.questionnaire_id:
                rated.add(source)
    return choose_gold(protocol, rated, withdrawn, rng)
