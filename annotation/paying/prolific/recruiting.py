"""Keeping a study on Prolific in step with ours: recruiting when we need people, and with places for them."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from annotation.models import Protocol
from annotation.paying.prolific import api
from annotation.paying.prolific.lists import people_needed
from annotation.paying.prolific.participants import AWAITING_REVIEW, GONE

ACTIVE, PAUSED = "ACTIVE", "PAUSED"
ON_THEIR_WAY = ("RESERVED", ACTIVE)  # of a submission


class Recruiting(NamedTuple):
    """What a sync leaves on the protocol."""

    status: str = ""
    places: int = 0
    missing: int = 0  # the places that it would take to finish our seats
    is_stalled: bool = False  # paused there by hand, with places that we need
    may_start: bool = False  # it was not the researcher who paused it there
    unreviewed: int = 0  # the submissions that await review and are not owed
    deadline: str = ""  # the day on which Prolific approves the first of those


def recruiting_of(protocol: Protocol) -> Recruiting:
    return Recruiting(**protocol.on_prolific)


def keep_in_step(
    protocol: Protocol, study: api.Study, submissions: Iterable[api.Submission], settled: Set[str]
) -> Recruiting:
    """Pauses or starts it there. `settled` are the submissions of those who will finish no further seat here.

    We never stop a study there, since that cannot be undone, and never start one that the researcher paused.
    """
    before, status = recruiting_of(protocol), study.status
    taken = [own for own in submissions if own.status not in GONE]
    coming = sum(own.status in ON_THEIR_WAY and own.id not in settled for own in taken)
    free = max(0, study.total_available_places - len(taken))
    needed = people_needed(protocol) if protocol.state == Protocol.State.OPEN else 0
    # Prolific pauses a full study by itself when one of its submissions is returned or rejected.
    may_start = status == PAUSED and (before.may_start or before.status == AWAITING_REVIEW)
    if status == ACTIVE and not needed:
        status, may_start = transition(protocol, "PAUSE", "Prolific"), True
    elif may_start and needed > coming and free:
        status, may_start = transition(protocol, "START", "Prolific"), False
    missing = max(0, needed - coming - free) if status else 0
    is_stalled = status == PAUSED and needed > coming and free > 0
    return Recruiting(status, study.total_available_places, missing, is_stalled, may_start)


def transition(protocol: Protocol, action: str, actor: str) -> str:
    """Returns the new status."""
    api.call("POST", f"studies/{protocol.prolific_id}/transition/", {"action": action})
    protocol.log(actor, f"{'Paused' if action == 'PAUSE' else 'Started'} the study on Prolific")
    return PAUSED if action == "PAUSE" else ACTIVE
