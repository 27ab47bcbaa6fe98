"""Who has a seat when excluding and restoring have left more claims than seats.

Seats that show the same pages form a group, in which any one stands for any other. A group of n seats counts the first
n people to arrive who finished and are not excluded, whatever the order of the exclusions and restorations.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from django.db.models import Q

from annotation.models import Assignment, Protocol, Seat

# A seat that lapsed or was freed leaves no claim. One lost in these ways does.
UNDOABLE = (Assignment.Loss.EXCLUSION, Assignment.Loss.RESTORATION)
STRANGER = "not a participant of the study on Prolific"  # as a reason for exclusion


def seat_group(protocol: Protocol, seat: Seat) -> Hashable:
    """A counterbalanced seat that shows the texts in another order is no substitute, and nor is another panelist's."""
    if protocol.spec.panel:
        return seat.questionnaire_id, seat.number
    if not protocol.spec.counterbalance:
        return seat.questionnaire_id, 0
    return seat.questionnaire_id, seat.number % 2 if protocol.spec.layout == "pairs" else seat.number


def seats_like(protocol: Protocol, seat: Seat) -> list[Seat]:
    seats = Seat.objects.filter(questionnaire=seat.questionnaire_id).order_by("number")
    return [other for other in seats if seat_group(protocol, other) == seat_group(protocol, seat)]


def settle(protocol: Protocol, seat: Seat) -> list[Assignment]:
    """Gives this seat's group to its best claims, and returns those who lost a seat. The seats must be locked."""
    seats = [other.pk for other in seats_like(protocol, seat)]
    claims = Assignment.objects.filter(Q(holds_seat=True) | Q(lost_by__in=UNDOABLE), seat__in=seats)
    ranked = sorted(claims.filter(annotator__exclusion="").select_related("annotator"), key=_precedence)
    seated, others = ranked[: len(seats)], ranked[len(seats) :]
    displaced = [claim for claim in others if claim.holds_seat]
    Assignment.objects.filter(pk__in=[claim.pk for claim in others]).update(
        holds_seat=False, lost_by=Assignment.Loss.RESTORATION
    )
    taken = {claim.seat_id for claim in seated if claim.holds_seat}
    free = [key for key in seats if key not in taken]
    for claim in seated:
        if not claim.holds_seat:
            key = claim.seat_id if claim.seat_id in free else free[0]
            free.remove(key)
            Assignment.objects.filter(pk=claim.pk).update(seat=key, holds_seat=True, lost_by="")
    return displaced


def counted_without_exclusions(protocol: Protocol, assignments: Iterable[Assignment]) -> set[int]:
    """The ids of those that would count had nobody been excluded. Empty if no finished work is excluded.

    Adding the excluded to their replacements instead would give texts an even number of raters, whose ties count as no.
    """
    claims = [
        assignment
        for assignment in assignments
        if assignment.finished_at
        and (assignment.holds_seat or assignment.lost_by in UNDOABLE)
        and assignment.annotator.exclusion != STRANGER
    ]
    if not any(claim.annotator.exclusion for claim in claims):
        return set()
    room = Counter(seat_group(protocol, seat) for seat in Seat.objects.filter(questionnaire__protocol=protocol))
    groups = defaultdict(list)
    for claim in claims:
        groups[seat_group(protocol, claim.seat)].append(claim.pk)
    return {key for group, keys in groups.items() for key in sorted(keys)[: room[group]]}


def _precedence(claim: Assignment) -> tuple[int, int]:
    """Finished work comes first, and unfinished work never takes a seat from someone else."""
    if claim.finished_at:
        return 0, claim.pk
    return 1 if claim.holds_seat else 2, claim.pk
