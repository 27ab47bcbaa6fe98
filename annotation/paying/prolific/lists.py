"""Working with Prolific by copy and paste, without a token."""

import math
from collections.abc import Iterable

from annotation.collecting.seats import free_unfinished_seat
from annotation.models import Annotator, Participant, Protocol
from annotation.paying.ledger import Line
from annotation.paying.prolific.participants import APPROVED, GONE
from annotation.planning.cost import cost_of
from generation.presentation.tables import Table, printable


def study_url(protocol: Protocol) -> str:
    platform = protocol.spec.platform
    placeholders = {
        platform.id_parameter: "PROLIFIC_PID",
        "STUDY_ID": "STUDY_ID",
        platform.session_parameter: "SESSION_ID",
    }
    return protocol.link + "?" + "&".join(f"{name}={{{{%{value}%}}}}" for name, value in placeholders.items())


def setup_table(protocol: Protocol) -> Table:
    cost, platform = cost_of(protocol), protocol.spec.platform
    table = Table("To paste into Prolific", ["Setting", "Value"], labels=2, prose=1)
    table.add("Study URL", study_url(protocol))
    table.add("Completion code (review manually)", platform.completion_code or "")
    table.add("No-consent code (request a return)", platform.no_consent_code or "")
    table.add("Full or screened-out code (request a return)", platform.return_code or "")
    table.add("Places", f"{cost.annotators:,}")
    table.add("Estimated time", f"{math.ceil(cost.minutes)} minutes")
    table.add("Reward", cost.money(cost.reward / 100))
    table.notes = [f"{cost}.", *filter(None, [cost.warning])]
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
    if status in GONE and isinstance(annotator, Annotator) and free_unfinished_seat(annotator):
        text = f"Freed the seat of {annotator.pseudonym}: {status.lower()}"
        annotator.protocol.log("Prolific", text)
