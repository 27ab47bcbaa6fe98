"""Working with Prolific by copy and paste, without a token."""

import math
from collections.abc import Sequence
from statistics import median

from django.db import transaction

from annotation.cost import Cost
from annotation.models import Annotator, Protocol, Seat
from annotation.roster import Entry
from annotation.seats import free_unfinished_seat
from generation.errors import UserError
from generation.files.inputs import Account, InputFile
from generation.files.tables import read_table
from generation.tables import Table

GONE = ("RETURNED", "TIMED-OUT", "REJECTED")  # Prolific has reopened these places
DEMOGRAPHICS = (
    *("Age", "Sex", "Ethnicity simplified", "Country of birth", "Country of residence", "Nationality"),
    *("Language", "Fluent languages", "Student status", "Employment status"),
)
WITHHELD = ("", "CONSENT_REVOKED", "DATA_EXPIRED")


def study_url(protocol: Protocol) -> str:
    platform = protocol.spec.platform
    placeholders = {
        platform.id_parameter: "PROLIFIC_PID",
        "STUDY_ID": "STUDY_ID",
        platform.session_parameter: "SESSION_ID",
    }
    return protocol.link + "?" + "&".join(f"{name}={{{{%{value}%}}}}" for name, value in placeholders.items())


def cost_of(protocol: Protocol) -> Cost:
    seats = Seat.objects.filter(questionnaire__protocol=protocol).count()
    return Cost(seats, protocol.spec.pay.minutes or 0, protocol.spec.pay)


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


def to_approve(roster: Sequence[Entry]) -> list[str]:
    """Everyone who finished and gave no grounds for refusal, whether or not their answers count."""
    due = (entry.annotator for entry in roster if entry.pay == "due")
    return [a.platform_id for a in due if a.platform_id and a.platform_status not in (*GONE, "APPROVED")]


def bonuses(protocol: Protocol, roster: Sequence[Entry]) -> list[str]:
    """Lines of "id,amount" in pounds or dollars, for Prolific's bulk bonus box.

    A bonus pays for further questionnaires, for finished work on a submission that can no longer be approved,
    and for the shortfall when the median time passed the estimate.
    """
    cost = cost_of(protocol)
    times = [entry.minutes for entry in roster if entry.minutes is not None]
    fair = max(cost.reward, Cost(1, median(times), cost.pay).reward) if times else cost.reward
    lines = []
    for entry in roster:
        annotator = entry.annotator
        owed = entry.finished * fair - cost.reward * (annotator.platform_status not in GONE)
        if entry.pay == "due" and annotator.platform_id and annotator.platform_status != "REJECTED" and owed > 0:
            lines.append(f"{annotator.platform_id},{owed / 100:.2f}")
    return lines


def record_status(annotator: Annotator, status: str) -> None:
    """Someone who left Prolific's study without finishing ours gives up the seat."""
    if status != annotator.platform_status:
        Annotator.objects.filter(pk=annotator.pk).update(platform_status=status[:50])
    if status in GONE and free_unfinished_seat(annotator):
        text = f"Freed the seat of {annotator.pseudonym}: {status.lower()}"
        annotator.protocol.log("Prolific", text)


@transaction.atomic
def import_demographics(protocol: Protocol, file: InputFile, actor: str) -> str:
    names = {name: name for name in ("Participant id", "Status", *DEMOGRAPHICS)}
    records = read_table(
        file, names, ["Participant id"], "Use the demographic export of the study on Prolific.", Account()
    )
    annotators = {a.platform_id: a for a in protocol.annotators.exclude(platform_id="")}
    known = [
        (annotators[r.values["Participant id"]], r.values) for r in records if r.values["Participant id"] in annotators
    ]
    if not known:
        raise UserError(f"Nobody in {file.name} took part in this study. Check that it is this study's export.")
    for annotator, values in known:
        annotator.demographics = {name: values[name] for name in DEMOGRAPHICS if values.get(name, "") not in WITHHELD}
        annotator.save(update_fields=["demographics"])
        if values.get("Status"):
            record_status(annotator, values["Status"].upper())
    text = f"Imported demographics for {len(known)} of the {len(records)} people in the file"
    protocol.log(actor, text)
    return text


@transaction.atomic
def erase_platform_ids(protocol: Protocol, actor: str) -> int:
    """Without the ids nobody can be paid or kept from taking part twice, so the study must be closed."""
    if protocol.state != Protocol.State.CLOSED:
        raise UserError("Close the study, and pay everyone, before erasing the platform ids.")
    count = protocol.annotators.exclude(platform_id="").update(platform_id="", session_id="")
    protocol.log(actor, f"Erased {count} platform ids")
    return count
