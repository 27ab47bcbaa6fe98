"""What a researcher can do on Prolific with a token."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.conf import settings
from django.db import IntegrityError, transaction

from annotation.models import Protocol
from annotation.paying.ledger import Line, build_ledger
from annotation.paying.payments import approval_receipts, mark_paid
from annotation.paying.prolific import api, drafts
from annotation.paying.prolific.lists import count_again
from annotation.paying.prolific.participants import AWAITING_REVIEW, NOT_LISTED
from annotation.paying.prolific.recruiting import transition
from annotation.paying.prolific.syncing import follow_a_change, sync
from annotation.paying.prolific.turns import only_change
from annotation.planning.cost import cost_of
from generation.errors import UserError
from generation.presentation.tables import plural

BULK_LIMIT = 1_000


class Approval(NamedTuple):
    people: list[str]  # who are owed the reward, and whom Prolific has waiting for review
    amount: str


class Places(NamedTuple):
    added: int
    total: int
    price: str

    def __str__(self) -> str:
        return f"{plural(self.added, 'more place')} on Prolific, for {self.price} with its fee and VAT"


def create_draft(protocol: Protocol, actor: str, project: str = "", earlier: Sequence[str] = ()) -> str:
    """Creates an unpublished study on Prolific. Publishing it, which spends money, is left to the researcher.

    `project` is an id or a title, and may be left out if the account has only one. Whoever took part in the `earlier`
    studies on Prolific is not offered this one.
    """
    with only_change(protocol):
        drafts.check_draftable(protocol)
        created = api.read(api.Item, api.call("POST", "studies/", drafts.describe(protocol, project, earlier)))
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


def awaiting_approval(protocol: Protocol) -> Approval:
    reward, lines = _awaiting(protocol)
    cost = cost_of(protocol)
    total = len(lines) * (reward or cost.reward) / 100
    amount = f"{cost.money(total)}, or about {cost.money(cost.with_fees(total))} with fees"
    return Approval([line.person.platform_id for line in lines.values()], amount)


def approve(protocol: Protocol, confirmed: Collection[str], actor: str) -> int:
    """Pays those of the `confirmed` participants who are still owed. It cannot be undone."""
    with only_change(protocol):
        lines = {key: line for key, line in _awaiting(protocol)[1].items() if line.person.platform_id in confirmed}
        submissions = list(lines)
        for start in range(0, len(submissions), BULK_LIMIT):
            batch = submissions[start : start + BULK_LIMIT]
            api.call("POST", "submissions/bulk-approve/", {"submission_ids": batch})
            # Prolific approves in the background, and shows them as waiting until it has.
            mark_paid(protocol, approval_receipts(lines[key] for key in batch), actor)
            protocol.log(actor, f"Approved {len(batch)} submissions on Prolific")
    return len(submissions)


def request_returns(protocol: Protocol, confirmed: Collection[str], actor: str) -> int:
    """For those of the `confirmed` submissions that we still do not owe. Prolific sends each person a message."""
    with only_change(protocol):
        asked = [own for own in sync(protocol).unreviewed if own.may_be_asked and own.submission.id in confirmed]
        for own in asked:
            body = {"request_return_reasons": [own.return_reason]}
            api.call("POST", f"submissions/{own.submission.id}/request-return/", body)
        if asked:
            protocol.log(actor, f"Requested the return of {plural(len(asked), 'submission')} on Prolific")
    return len(asked)


def price_places(protocol: Protocol) -> Places:
    """Those that a wave, an extension or a replacement needs, by Prolific's calculator."""
    synced, cost = sync(protocol), cost_of(protocol)
    if not (missing := synced.recruiting.missing):
        raise UserError("The study on Prolific has all the places that are needed now, so none was added.")
    body = {"reward": synced.study.reward or cost.reward, "total_available_places": missing}
    price = api.read(api.Price, api.call("POST", "study-cost-calculator/", body)).total_cost
    return Places(missing, synced.recruiting.places + missing, cost.money(price / 100))


def add_places(protocol: Protocol, total: int, actor: str) -> Places:
    """`total` is that of the places that were priced. Prolific takes a total too, so a repeat adds nothing."""
    with only_change(protocol):
        if (places := price_places(protocol)).total != total:
            raise UserError(f"Nothing was added, because the study has changed since. It now takes {places}.")
        api.call("PATCH", f"studies/{protocol.prolific_id}/", {"total_available_places": total})
        protocol.log(actor, f"Added {places}")
    follow_a_change(protocol)
    return places


def start_again(protocol: Protocol, actor: str) -> None:
    """For a study that was paused on Prolific by hand."""
    with only_change(protocol):
        if not sync(protocol).recruiting.is_stalled:
            raise UserError("The study on Prolific is not paused with places that are needed, so nothing was changed.")
        transition(protocol, "START", actor)
    follow_a_change(protocol)


def _awaiting(protocol: Protocol) -> tuple[float | None, dict[str, Line]]:
    """The reward on Prolific, and the lines by submission."""
    synced = sync(protocol)
    waiting = {number: own.id for number, own in synced.submissions.items() if own.status == AWAITING_REVIEW}
    owed = [line for line in build_ledger(protocol).lines if line.by_approval and line.person.number in waiting]
    return synced.study.reward, {waiting[line.person.number]: line for line in owed}


def _differences(protocol: Protocol, prolific_id: str) -> list[str]:
    try:
        study = api.study(prolific_id)
    except api.PastTheEnd:
        raise UserError(f"Prolific has no study {prolific_id} in this account. Nothing was linked.") from None
    warnings, cost = [], cost_of(protocol)
    if not study.leads_to(protocol.token):
        warnings.append("Its URL is not this study's link. Check that it is the right study.")
    if study.reward is not None and study.reward != cost.reward:
        ours = cost.money(cost.reward / 100)
        warnings.append(f"Its reward is {study.reward / 100:.2f}, while the amounts here assume {ours}.")
    return warnings


@transaction.atomic
def _store_link(protocol: Protocol, prolific_id: str, actor: str) -> None:
    try:
        stored = Protocol.objects.filter(pk=protocol.pk)
        stored.update(prolific_id=prolific_id, synced_at=None, sync_error="", on_prolific={})
    except IntegrityError:
        raise UserError(
            f"Another study on this site is linked to the Prolific study {prolific_id}. Unlink that one first."
        ) from None
    protocol.refresh_from_db(fields=["prolific_id", "synced_at", "sync_error", "on_prolific"])
    if prolific_id:  # the next sync judges them anew
        for annotator in protocol.annotators.filter(platform_status=NOT_LISTED):
            count_again(annotator)
    for people in (protocol.annotators, protocol.withdrawals):  # missing from the wrong study says nothing of them
        people.filter(platform_status=NOT_LISTED).update(platform_status="")
    protocol.log(actor, f"Linked to the Prolific study {prolific_id}" if prolific_id else "Unlinked from Prolific")
