"""What must not be published: platform ids, comments, notes and demographics."""

from collections import defaultdict

from django.db import transaction

from annotation.collecting.notes import notes_by_annotator
from annotation.collecting.seats import lock_seats
from annotation.models import Annotator, Participant, Protocol
from annotation.models.platform_ids import fingerprint, replace_stored_ids
from annotation.paying.ledger import Ledger, Line, build_ledger
from annotation.paying.prolific.lists import record_status
from annotation.paying.prolific.participants import by_platform_id, choose_submission, shape_of_id
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.tables import read_table
from generation.presentation.formats import ExportFile, csv_file
from generation.presentation.tables import plural

DEMOGRAPHICS = (
    *("Age", "Sex", "Ethnicity simplified", "Country of birth", "Country of residence", "Nationality"),
    *("Language", "Fluent languages", "Student status", "Employment status"),
)
WITHHELD = ("", "CONSENT_REVOKED", "DATA_EXPIRED")


@transaction.atomic
def import_demographics(protocol: Protocol, file: InputFile, actor: str) -> str:
    names = {name: name for name in ("Submission id", "Participant id", "Status", *DEMOGRAPHICS)}
    records = read_table(
        file, names, ["Participant id"], "Use the demographic export of the study on Prolific.", Reading()
    )
    rows: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)  # by participant and submission
    for place, record in enumerate(records):
        rows[record.values["Participant id"]][record.values.get("Submission id") or str(place)] = record.values
    known = [person for participant, person in by_platform_id(protocol).items() if participant in rows]
    if not known:
        raise UserError(f"Nobody in {file.name} took part in this study. Check that it is this study's export.")
    for person in known:
        own = rows[person.platform_id]
        statuses = {key: values.get("Status", "").upper() for key, values in own.items()}
        chosen = choose_submission(person, statuses)
        values = own[chosen]
        if isinstance(person, Annotator):  # of someone who withdrew we keep only the status
            person.demographics = {name: values[name] for name in DEMOGRAPHICS if values.get(name, "") not in WITHHELD}
            person.save(update_fields=["demographics"])
        # The file may be older than the submission that they arrived with, or be another study's.
        another = person.session_id and values.get("Submission id") not in (None, "", person.session_id)
        if statuses[chosen] and not another:
            record_status(person, statuses[chosen])
    text = f"Imported demographics for {len(known)} of the {len(rows)} people in the file"
    protocol.log(actor, text)
    return text


def unsettled(ledger: Ledger) -> list[Line]:
    """Those whose platform id is still needed to pay them."""
    return [line for line in ledger.lines if line.person.platform_id and (line.due or line.work.under_way)]


@transaction.atomic
def erase_platform_ids(protocol: Protocol, actor: str, *, settled_only: bool = False) -> int:
    """Without the ids nobody can be paid from a list, so the study must be closed."""
    state, _ = lock_seats(protocol)
    if state != Protocol.State.CLOSED:
        raise UserError("Close the study, and pay everyone, before erasing the platform ids.")
    needed = [line.person.number for line in unsettled(build_ledger(protocol))]
    kept = set(needed if settled_only else [])
    people = [person for person in by_platform_id(protocol).values() if person.number not in kept]
    _erase(protocol, people)
    text = f"Erased {len(people)} platform ids"
    if needed and settled_only:
        text += f", and kept those of {plural(len(needed), 'annotator')} unpaid or still answering"
    elif needed:
        text += f", among them those of {plural(len(needed), 'annotator')} unpaid or still answering"
    protocol.log(actor, text)
    return len(people)


def _erase(protocol: Protocol, people: list[Participant]) -> None:
    """The ids' shapes stay, since odd ids are judged by them; and their fingerprints, so that nobody joins again."""
    protocol.refresh_from_db(fields=["erased_ids"])
    replace_stored_ids(protocol)
    fingerprints = {*protocol.erased_ids.split(), *(fingerprint(protocol, person.platform_id) for person in people)}
    protocol.erased_ids = " ".join(sorted(fingerprints))
    protocol.save(update_fields=["erased_ids"])
    for shape in Participant.Shape:
        numbers = [person.number for person in people if shape_of_id(person) == shape]
        for group in (protocol.annotators, protocol.withdrawals):
            group.filter(number__in=numbers).update(platform_id="", session_id="", id_erased=True, erased_shape=shape)


def private_file(protocol: Protocol) -> ExportFile:
    notes, names = notes_by_annotator(protocol), dict(protocol.panelists.values_list("number", "name"))
    rows = (
        (
            a.pseudonym,
            a.platform_id,
            a.session_id,
            a.platform_status,
            a.consented_at.isoformat(),
            a.comment,
            *map(a.demographics.get, DEMOGRAPHICS),
            "\n".join(notes[a.pseudonym]),
            *([names[a.number]] if names else []),
        )
        for a in protocol.annotators.iterator()
    )
    header = ("annotator", "platform_id", "session_id", "platform_status", "consented_at", "comment", *DEMOGRAPHICS)
    return csv_file("private.csv", (*header, "notes", *["name"] * bool(names)), rows)
