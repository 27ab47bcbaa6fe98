"""Working with Prolific by copy and paste, without a token."""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from annotation.collecting.claims import STRANGER
from annotation.collecting.exclusion import exclude, restore
from annotation.collecting.progress import IS_FINISHED
from annotation.collecting.seats import free_unfinished_seat, offered_seats
from annotation.collecting.waves import waves_of
from annotation.models import Annotator, Participant, Protocol
from annotation.paying.ledger import Line
from annotation.paying.prolific.participants import APPROVED, GONE, NOT_LISTED, why_a_stranger
from annotation.planning.cost import Cost, cost_of
from generation.errors import UserError
from generation.presentation.tables import Table, printable


def study_url(protocol: Protocol) -> str:
    platform = protocol.spec.platform
    placeholders = {
        platform.id_parameter: "PROLIFIC_PID",
        "STUDY_ID": "STUDY_ID",
        platform.session_parameter: "SESSION_ID",
    }
    return protocol.link + "?" + "&".join(f"{name}={{{{%{value}%}}}}" for name, value in placeholders.items())


def people_needed(protocol: Protocol) -> int:
    """To finish the seats that are on offer. Where each may take several questionnaires, the fewest who could."""
    seats = offered_seats(protocol, waves_of(protocol)).filter(~IS_FINISHED)
    counts = Counter(seats.values_list("questionnaire", flat=True))
    return max(math.ceil(counts.total() / protocol.spec.questionnaires_per_annotator), *counts.values(), 0)


def whole_minutes(cost: Cost) -> int:
    """An earlier release's reward may be for a fraction, and rounding that up would lower the hourly rate."""
    return max(1, int(cost.minutes))


def setup_table(protocol: Protocol) -> Table:
    cost, platform = cost_of(protocol), protocol.spec.platform
    table = Table("To paste into Prolific", ["Setting", "Value"], labels=2, prose=1)
    table.add("Study URL", study_url(protocol))
    table.add("Completion code (review manually)", platform.completion_code or "")
    table.add("No-consent code (request a return)", platform.no_consent_code or "")
    table.add("Full or screened-out code (request a return)", platform.return_code or "")
    table.add("Places", f"{people_needed(protocol):,}")
    table.add("Estimated time", f"{whole_minutes(cost)} minutes")
    table.add("Reward", cost.money(cost.reward / 100))
    table.notes = [f"{cost}.", *filter(None, [cost.fee_note, cost.warning])]
    return table


def approval_list(lines: Iterable[Line]) -> list[str]:
    """The ids of those who are owed their reward, whether or not their answers count."""
    return [line.person.platform_id for line in lines if line.by_approval]


def bonus_list(lines: Iterable[Line]) -> list[str]:
    """Lines of "id,amount" in pounds or dollars, for Prolific's bulk bonus box."""
    return [f"{line.person.platform_id},{line.by_bonus / 100:.2f}" for line in lines if line.by_bonus]


def record_status(annotator: Participant, status: str) -> None:
    """Someone who left Prolific's study without finishing ours gives up the seat."""
    status = printable(status)[:50]
    if annotator.platform_status == APPROVED:
        return  # for good, so that an older export imported later cannot have anyone paid again
    if status != annotator.platform_status:
        type(annotator)._default_manager.filter(pk=annotator.pk).update(platform_status=status)
        if status != NOT_LISTED:
            count_again(annotator)
    if status in GONE and isinstance(annotator, Annotator) and free_unfinished_seat(annotator):
        text = f"Freed the seat of {annotator.pseudonym}: {status.lower()}"
        annotator.protocol.log("Prolific", text)


def leave_out_stranger(person: Participant) -> None:
    """From the analysis, as soon as the sign appears and only then, so that restoring them lasts."""
    if isinstance(person, Annotator) and why_a_stranger(person) and not person.pay_decision:
        exclude(person, STRANGER, "rule")


def count_again(person: Participant) -> None:
    """For someone who was left out by that rule, and not by the researcher."""
    if isinstance(person, Annotator) and person.exclusion == STRANGER and not person.pay_decision:
        with suppress(UserError):  # another sync was quicker
            restore(person, "rule")
