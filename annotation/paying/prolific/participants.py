"""What Prolific's ids and statuses say about a person."""

import re
from collections import defaultdict
from collections.abc import Iterable

from annotation.models import Participant, Protocol
from annotation.models.platform_ids import USUAL_ID

Shape = Participant.Shape

APPROVED, AWAITING_REVIEW, REJECTED = "APPROVED", "AWAITING REVIEW", "REJECTED"
PARTIALLY_APPROVED = "PARTIALLY APPROVED"
GONE = ("RETURNED", "TIMED-OUT", REJECTED, "SCREENED OUT")  # these places have reopened, and cannot be approved
NOT_LISTED = "NOT LISTED"  # our own, for an id that the linked study has no submission for

# Nothing that a list would take for a separator, or a spreadsheet for a formula.
PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
# Prolific promises only strings. This is the shape that has been seen, so it raises a doubt and settles nothing.
PREVIEW_SESSION = re.compile(r"[0-9a-z]{11,12}")


def by_platform_id(protocol: Protocol) -> dict[str, Participant]:
    people = [*protocol.annotators.exclude(platform_id=""), *protocol.withdrawals.exclude(platform_id="")]
    return {person.platform_id: person for person in people}


def was_approved(person: Participant) -> bool:
    """By Prolific's word, or by the researcher's unless Prolific shows that it cannot be so."""
    return person.platform_status == APPROVED or (person.reward_paid and person.platform_status not in GONE)


def shape_of_id(person: Participant) -> str:
    """Also of one that was erased. Empty for someone who came without."""
    if not person.platform_id:
        return person.erased_shape
    if USUAL_ID.fullmatch(person.platform_id):
        return Shape.USUAL
    return Shape.PLAIN if PLAIN_ID.fullmatch(person.platform_id) else Shape.OTHER


def odd_ids(people: Iterable[Participant]) -> set[str]:
    """The ids that are not plain, and those that lack Prolific's shape in a study where half or more came with it."""
    by_shape = defaultdict(list)
    for person in people:
        by_shape[shape_of_id(person)].append(person)
    odd = by_shape[Shape.OTHER]
    if len(by_shape[Shape.PLAIN]) <= len(by_shape[Shape.USUAL]):
        odd += [person for person in by_shape[Shape.PLAIN] if person.platform_status in ("", NOT_LISTED)]
    return {person.platform_id for person in odd if person.platform_id}


def why_a_stranger(person: Participant) -> str:
    """The sign, if any, that Prolific did not send this person."""
    if person.platform_status == NOT_LISTED:
        return "not among the submissions on Prolific"
    if person.platform_status or not USUAL_ID.fullmatch(person.platform_id):
        return ""
    return "looks like Prolific's preview" if PREVIEW_SESSION.fullmatch(person.session_id) else ""


def choose_submission(person: Participant, statuses: dict[str, str]) -> str:
    """Of someone's submissions, given with their statuses: the one they arrived with, or else the furthest along."""
    if person.session_id and person.session_id in statuses:
        return person.session_id
    return min(statuses, key=lambda key: (statuses[key] != APPROVED, statuses[key] in GONE))
