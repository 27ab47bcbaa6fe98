"""What Prolific's ids and statuses say about a person."""

import re
from collections.abc import Iterable

from annotation.models import Participant, Protocol

APPROVED, AWAITING_REVIEW, REJECTED = "APPROVED", "AWAITING REVIEW", "REJECTED"
PARTIALLY_APPROVED = "PARTIALLY APPROVED"
GONE = ("RETURNED", "TIMED-OUT", REJECTED, "SCREENED OUT")  # these places have reopened, and cannot be approved
NOT_LISTED = "NOT LISTED"  # our own, for an id that the linked study has no submission for

# Nothing that a list would take for a separator, or a spreadsheet for a formula.
PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
# Prolific promises only strings. These are the shapes that have been seen, so they raise doubts and settle nothing.
USUAL_ID = re.compile(r"[0-9a-f]{24}")
PREVIEW_SESSION = re.compile(r"[0-9a-z]{11,12}")


def by_platform_id(protocol: Protocol) -> dict[str, Participant]:
    people = [*protocol.annotators.exclude(platform_id=""), *protocol.withdrawals.exclude(platform_id="")]
    return {person.platform_id: person for person in people}


def was_approved(person: Participant) -> bool:
    """By Prolific's word, or by the researcher's unless Prolific shows that it cannot be so."""
    return person.platform_status == APPROVED or (person.reward_paid and person.platform_status not in GONE)


def odd_ids(people: Iterable[Participant]) -> set[str]:
    """The ids that are not plain, and those that lack Prolific's shape in a study where half or more have it."""
    with_id = [person for person in people if person.platform_id]
    plain = [person for person in with_id if PLAIN_ID.fullmatch(person.platform_id)]
    unusual = [person for person in plain if not USUAL_ID.fullmatch(person.platform_id)]
    odd = {person.platform_id for person in with_id} - {person.platform_id for person in plain}
    if 2 * len(unusual) <= len(plain):
        odd |= {person.platform_id for person in unusual if person.platform_status in ("", NOT_LISTED)}
    return odd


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
