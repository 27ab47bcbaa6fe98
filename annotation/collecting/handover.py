"""What a researcher does with a panel: replacing a link, and giving a leaver's work to someone else."""

from django.db import transaction
from django.db.models import F, QuerySet
from pydantic_core import PydanticCustomError

from annotation.collecting.amendments import record_amendment
from annotation.collecting.progress import IS_FINISHED
from annotation.collecting.seats import lock_seats, needed_seats
from annotation.collecting.waves import waves_of
from annotation.models import Amendment, Assignment, Panelist, Protocol, Seat, new_token
from annotation.models.platform_ids import replace_name_of_newcomer
from annotation.publishing.dealing import Dealer, unable_to_rate
from annotation.spec import tidy_name
from generation.errors import UserError, suggest
from generation.presentation.tables import plural


def panel_of(protocol: Protocol) -> list[Panelist]:
    if not (panel := list(protocol.panelists.all())):
        raise UserError(f'"{protocol.study.name}" has no panel. Everyone uses one link: {protocol.link}')
    return panel


def find_panelist(protocol: Protocol, name: str) -> Panelist:
    """By name, or else by pseudonym."""
    if not (found := _named(protocol, name)):
        names = [person.name for person in panel_of(protocol)]
        raise UserError(f'Nobody on the panel is called "{name}". {suggest(name, names)}')
    return found


@transaction.atomic
def replace_link(panelist: Panelist, actor: str) -> None:
    """The old link led to their pages, so those get new addresses too."""
    lock_seats(panelist.protocol)
    panelist.token = new_token()
    panelist.save(update_fields=["token"])
    for assignment in panelist.assignments:
        Assignment.objects.filter(pk=assignment.pk).update(token=new_token())
    panelist.protocol.log(actor, f"Replaced the link of {panelist.pseudonym}")


def unfinished_seats(protocol: Protocol) -> QuerySet[Seat]:
    """Those that are still needed."""
    return needed_seats(protocol, waves_of(protocol)).filter(~IS_FINISHED)


@transaction.atomic
def hand_over(leaver: Panelist, heir_name: str, reason: str, actor: str) -> Amendment:
    """To one person, who may be new, or without a name to the rest. A half-done questionnaire is begun again."""
    protocol = leaver.protocol
    lock_seats(protocol)
    # Someone who left earlier has seats again if they have since been excluded, or have withdrawn.
    seats = list(unfinished_seats(protocol).filter(panelist=leaver).select_related("questionnaire"))
    if not (protocol.panelists.filter(pk=leaver.pk, has_left=False).update(has_left=True) or seats):
        raise UserError(f"The work of {leaver.name} has been handed over already.")
    heir = _heir(leaver, heir_name) if heir_name.strip() else None
    dealer, advice = Dealer(protocol), "Name someone who is not on the panel yet. Nothing was changed."
    unopened = protocol.questionnaires.filter(seats=None).values_list("raters", flat=True)
    if len(dealer.panel) < (raters := max([protocol.spec.raters, *unopened])):
        raise UserError(f"A pair needs {plural(raters, 'rater')}, and the panel would have fewer. {advice}")
    able, heirs = [heir] if heir else [own for own in dealer.panel if own.number not in dealer.unable], set()
    for seat in seats:
        if not (takers := dealer.deal(seat.questionnaire, 1, _not_yet_rating(seat, able))):
            who = heir.name if heir else "Everyone else"
            raise UserError(f"{who} rates some of these pages already, and nobody rates a page twice. {advice}")
        _move(seat, takers[0])
        heirs.add(takers[0].pseudonym)
    change = f"{leaver.pseudonym} left the panel"
    if seats:
        change += f", and {plural(len(seats), 'questionnaire')} of theirs went to {', '.join(sorted(heirs))}"
    elif heir:
        change += f", and {heir.pseudonym} took their place"
    return record_amendment(protocol, Amendment.Subject.HANDOVER, change, reason, actor)


def _named(protocol: Protocol, name: str) -> Panelist | None:
    panel, name = panel_of(protocol), " ".join(name.split()).casefold()
    named = [own for own in panel if own.name.casefold() == name] or [own for own in panel if own.pseudonym == name]
    return named[0] if named else None


def _heir(leaver: Panelist, name: str) -> Panelist:
    protocol = leaver.protocol
    if known := _named(protocol, name):
        if known == leaver or known.number in unable_to_rate(protocol):
            raise UserError(f"{known.name} cannot take this work. Name someone else. Nothing was changed.")
        protocol.panelists.filter(pk=known.pk).update(has_left=False)
        return known
    try:
        name = tidy_name(name)
    except PydanticCustomError as error:
        raise UserError(error.message()) from None
    Protocol.objects.filter(pk=protocol.pk).update(arrivals=F("arrivals") + 1)
    protocol.refresh_from_db(fields=["arrivals"])
    newcomer = protocol.panelists.create(number=protocol.arrivals, name=name)
    replace_name_of_newcomer(protocol)
    return newcomer


def _not_yet_rating(seat: Seat, people: list[Panelist]) -> list[Panelist]:
    finished = Assignment.objects.filter(seat__questionnaire=seat.questionnaire).exclude(finished_at=None)
    busy = {*seat.questionnaire.seats.values_list("panelist__number", flat=True)}
    busy.update(finished.values_list("annotator__number", flat=True))
    return [person for person in people if person.number not in busy]


def _move(seat: Seat, heir: Panelist) -> None:
    """Someone who comes back goes on where they stopped."""
    seat.assignments.filter(finished_at=None).update(holds_seat=False, lost_by="")
    heir.assignments.filter(seat__questionnaire=seat.questionnaire).update(seat=seat, holds_seat=True, lost_by="")
    Seat.objects.filter(pk=seat.pk).update(panelist=heir)
