"""Reading a study's submissions from Prolific, and acting on what they say."""

import logging
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from annotation.models import Participant, Protocol
from annotation.models.platform_ids import USUAL_ID
from annotation.paying.ledger import Ledger, build_ledger
from annotation.paying.prolific import api
from annotation.paying.prolific.lists import leave_out_stranger, record_status
from annotation.paying.prolific.participants import AWAITING_REVIEW, NOT_LISTED, choose_submission
from annotation.paying.prolific.recruiting import ACTIVE, Recruiting, keep_in_step
from annotation.paying.prolific.unreviewed import Unreviewed, find_unreviewed
from generation.errors import UserError

log = logging.getLogger(__name__)

PENDING = ("", "RESERVED", ACTIVE, AWAITING_REVIEW)
BONUSES_A_SYNC = 20  # each takes a request of its own


class Synced(NamedTuple):
    study: api.Study
    submissions: dict[int, api.Submission]  # by the number of the person who came with it
    unreviewed: list[Unreviewed]
    recruiting: Recruiting


def sync(protocol: Protocol, *, every_bonus: bool = False) -> Synced:
    """Records statuses and bonuses, frees the seats of those who left, and pauses or starts the study there."""
    if not protocol.prolific_id:
        raise UserError("This study is not linked to one on Prolific. Create a draft, or link yours, first.")
    still_linked = Protocol.objects.filter(pk=protocol.pk, prolific_id=protocol.prolific_id)
    # First, since someone who arrives during the paging may not be in it.
    people = [*protocol.annotators.filter(id_erased=False), *protocol.withdrawals.exclude(platform_id="")]
    try:
        study, submissions = api.study(protocol.prolific_id), list(api.submissions(protocol.prolific_id))
        if not (now := still_linked.first()):
            raise UserError("The link to Prolific was changed meanwhile. Sync again.")
        protocol.state, protocol.on_prolific = now.state, now.on_prolific
        found = _match(people, submissions, is_ours=study.leads_to(protocol.token))
        ledger = build_ledger(protocol)
        _read_bonuses(ledger, found, None if every_bonus else BONUSES_A_SYNC)
        finished = {line.person.number for line in ledger.lines if line.work.finished}
        recruiting = keep_in_step(protocol, study, submissions, {found[key].id for key in finished & found.keys()})
    except UserError as error:
        still_linked.update(sync_error=str(error))
        raise
    unreviewed = find_unreviewed(protocol, ledger, submissions, {own.id: number for number, own in found.items()})
    deadline = min((f"{own.deadline:%Y-%m-%d}" for own in unreviewed if own.deadline), default="")
    recruiting = recruiting._replace(unreviewed=len(unreviewed), deadline=deadline)
    protocol.on_prolific = recruiting._asdict()
    still_linked.update(synced_at=timezone.now(), sync_error="", on_prolific=protocol.on_prolific)
    return Synced(study, found, unreviewed, recruiting)


def follow_a_change(protocol: Protocol) -> None:
    """After pausing, closing or growing a study. A failure shows on its pages, and the next sync tries again."""
    if protocol.prolific_id and settings.PROLIFIC_TOKEN:
        with suppress(UserError):
            sync(protocol)
        protocol.refresh_from_db(fields=["sync_error"])


def sync_open_studies() -> None:
    """Also paused ones, and closed ones until Prolific has stopped recruiting and settled their submissions."""
    pending = Q(annotators__platform_status__in=PENDING, annotators__platform_id__gt="")
    pending |= Q(withdrawals__platform_status__in=PENDING, withdrawals__platform_id__gt="")
    pending |= Q(on_prolific__status=ACTIVE) | Q(on_prolific__unreviewed__gt=0)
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


def _match(
    people: Iterable[Participant], submissions: Iterable[api.Submission], *, is_ours: bool
) -> dict[int, api.Submission]:
    """Being unknown to a study that leads elsewhere, and so was linked by mistake, costs nobody their seat."""
    by_participant, found = defaultdict[str | None, dict[str, api.Submission]](dict), {}
    for submission in submissions:
        by_participant[submission.participant_id][submission.id] = submission
    for person in people:
        own = by_participant[person.platform_id]
        # A real submission's id that this study lacks shows that they came from another.
        if own and (person.session_id in own or not USUAL_ID.fullmatch(person.session_id)):
            found[person.number] = own[choose_submission(person, {key: row.status for key, row in own.items()})]
            record_status(person, found[person.number].status)
        elif not person.platform_status:  # a status from an earlier link, such as a pilot's, stands
            record_status(person, NOT_LISTED)
            person.platform_status = NOT_LISTED
            if is_ours:
                leave_out_stranger(person)
    return found


def _read_bonuses(ledger: Ledger, submissions: Mapping[int, api.Submission], most: int | None) -> None:
    """Of those who would be on the bonus list. A bonus that was marked as paid here is the same payment."""
    listed = [line.person for line in ledger.lines if line.by_bonus and line.person.number in submissions]
    for person in random.sample(listed, len(listed))[:most]:
        reply = api.read(api.Bonuses, api.call("GET", f"submissions/{submissions[person.number].id}/"))
        paid = round(sum(reply.bonus_payments or ()))
        type(person)._default_manager.filter(pk=person.pk, bonus_paid__lt=paid).update(bonus_paid=paid)
