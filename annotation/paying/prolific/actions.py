"""What a researcher can do on Prolific with a token."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from annotation.models import Protocol
from annotation.models.platform_ids import USUAL_ID
from annotation.paying.ledger import Line, build_ledger
from annotation.paying.payments import approval_receipts, mark_paid
from annotation.paying.prolific import api, drafts
from annotation.paying.prolific.lists import record_status
from annotation.paying.prolific.participants import (
    AWAITING_REVIEW,
    NOT_LISTED,
    by_platform_id,
    choose_submission,
)
from annotation.planning.cost import cost_of
from generation.errors import UserError

log = logging.getLogger(__name__)

BULK_LIMIT = 1_000
PENDING = ("", "RESERVED", "ACTIVE", AWAITING_REVIEW)


def create_draft(protocol: Protocol, actor: str, project: str = "") -> str:
    """Creates an unpublished study on Prolific. Publishing it, which spends money, is left to the researcher.

    `project` is an id or a title, and may be left out if the account has only one.
    """
    with drafts.only_draft(protocol):
        created = api.read(api.Item, api.call("POST", "studies/", drafts.describe(protocol, project)))
        _store_link(protocol, created.id, actor)
    return created.id


def link(protocol: Protocol, prolific_id: str, actor: str) -> list[str]:
    """Replaces any earlier link. Returns warnings on how the study on Prolific differs from this one."""
    if not re.fullmatch(api.ID_PATTERN, prolific_id):
        raise UserError("Give the study's id on Prolific: the letters and digits at the end of its address there.")
    warnings = _differences(protocol, prolific_id) if settings.PROLIFIC_TOKEN else ["Without a token it is unchecked."]
    _store_link(protocol, prolific_id, actor)
    return warnings


def unlink(protocol: Protocol, actor: str) -> None:
    _store_link(protocol, "", actor)


def sync(protocol: Protocol) -> dict[str, dict[str, Any]]:
    """Records statuses, frees the seats of those who left, and returns the submissions by participant."""
    if not protocol.prolific_id:
        raise UserError("This study is not linked to one on Prolific. Create a draft, or link yours, first.")
    still_linked = Protocol.objects.filter(pk=protocol.pk, prolific_id=protocol.prolific_id)
    people = by_platform_id(protocol)  # first, since someone who arrives during the paging may not be in it
    submissions: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    try:
        for submission in api.submissions(protocol.prolific_id):
            submissions[submission["participant_id"]][submission["id"]] = submission
    except UserError as error:
        still_linked.update(sync_error=str(error))
        raise
    if not still_linked.update(synced_at=timezone.now(), sync_error=""):
        raise UserError("The link to Prolific was changed meanwhile. Sync again.")
    found = {}
    for participant, person in people.items():
        own = submissions.get(participant, {})
        # A real submission's id that this study lacks shows that they came from another.
        if own and (person.session_id in own or not USUAL_ID.fullmatch(person.session_id)):
            found[participant] = own[choose_submission(person, {key: row["status"] for key, row in own.items()})]
            record_status(person, found[participant]["status"])
        elif not person.platform_status:  # a status from an earlier link, such as a pilot's, stands
            record_status(person, NOT_LISTED)
    return found


def sync_open_studies() -> None:
    """Also paused ones, and closed ones until Prolific has settled their submissions."""
    pending = Q(annotators__platform_status__in=PENDING, annotators__platform_id__gt="")
    pending |= Q(withdrawals__platform_status__in=PENDING, withdrawals__platform_id__gt="")
    protocols = Protocol.objects.exclude(prolific_id="").filter(~Q(state=Protocol.State.CLOSED) | pending)
    for protocol in Protocol.objects.filter(pk__in=protocols.values("pk"), study__hidden=False):
        try:
            sync(protocol)
        except UserError as error:
            log.warning("%s: %s", protocol.study.name, error)
        except Exception as error:  # one study's trouble must not keep the others waiting
            log.exception("%s: the sync with Prolific failed", protocol.study.name)
            text = f"It failed with {type(error).__name__}. The server's log has the details."
            Protocol.objects.filter(pk=protocol.pk).update(sync_error=text)


def awaiting_approval(protocol: Protocol) -> dict[str, str]:
    """The submission of each participant who is owed the reward and whom Prolific has waiting for review."""
    return {line.person.platform_id: submission for submission, line in _awaiting(protocol).items()}


def approve(protocol: Protocol, confirmed: Collection[str], actor: str) -> int:
    """Pays those of the `confirmed` participants who are still owed. It cannot be undone."""
    lines = {key: line for key, line in _awaiting(protocol).items() if line.person.platform_id in confirmed}
    submissions = list(lines)
    for start in range(0, len(submissions), BULK_LIMIT):
        batch = submissions[start : start + BULK_LIMIT]
        api.call("POST", "submissions/bulk-approve/", {"submission_ids": batch})
        # Prolific approves in the background, and shows them as waiting until it has.
        mark_paid(protocol, approval_receipts(lines[key] for key in batch), actor)
        protocol.log(actor, f"Approved {len(batch)} submissions on Prolific")
    return len(submissions)


def _awaiting(protocol: Protocol) -> dict[str, Line]:
    waiting = {person: row["id"] for person, row in sync(protocol).items() if row["status"] == AWAITING_REVIEW}
    owed = [line for line in build_ledger(protocol).lines if line.by_approval]
    return {waiting[line.person.platform_id]: line for line in owed if line.person.platform_id in waiting}


def _differences(protocol: Protocol, prolific_id: str) -> list[str]:
    try:
        study = api.read(api.Study, api.call("GET", f"studies/{prolific_id}/"))
    except api.PastTheEnd:
        raise UserError(f"Prolific has no study {prolific_id} in this account. Nothing was linked.") from None
    warnings, cost = [], cost_of(protocol)
    if protocol.token not in (study.external_study_url or ""):
        warnings.append("Its URL is not this study's link. Check that it is the right study.")
    if study.reward is not None and study.reward != cost.reward:
        ours = cost.money(cost.reward / 100)
        warnings.append(f"Its reward is {study.reward / 100:.2f}, while the amounts here assume {ours}.")
    return warnings


@transaction.atomic
def _store_link(protocol: Protocol, prolific_id: str, actor: str) -> None:
    try:
        Protocol.objects.filter(pk=protocol.pk).update(prolific_id=prolific_id, synced_at=None, sync_error="")
    except IntegrityError:
        raise UserError(
            f"Another study on this site is linked to the Prolific study {prolific_id}. Unlink that one first."
        ) from None
    protocol.refresh_from_db(fields=["prolific_id", "synced_at", "sync_error"])
    for people in (protocol.annotators, protocol.withdrawals):  # missing from the wrong study says nothing of them
        people.filter(platform_status=NOT_LISTED).update(platform_status="")
    protocol.log(actor, f"Linked to the Prolific study {prolific_id}" if prolific_id else "Unlinked from Prolific")
