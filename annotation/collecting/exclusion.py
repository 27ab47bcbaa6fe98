"""Leaving people out of the analysis. Whether they are paid is a separate matter, in `ledger`."""

from collections import Counter
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q

from annotation.collecting.claims import UNDOABLE, settle
from annotation.collecting.pass_rate import broken_rules, pass_rate, tips_the_balance
from annotation.collecting.seats import free_unfinished_seat, lock_seats
from annotation.models import Annotator, Assignment, Protocol
from annotation.publishing.publication import set_state
from generation.errors import UserError


def count_failures(assignment: Assignment, failed_pages: Iterable[int]) -> Counter[str]:
    """By kind of check: "attention" and "gold"."""
    return Counter(assignment.items[page - 1][0] for page in failed_pages)


def apply_exclusion_rules(assignment: Assignment) -> None:
    """For finished work, with the seats locked. If most people fail, replacing them would eat the budget."""
    if not (reason := broken_rule(assignment)):
        return
    protocol = Protocol.objects.get(pk=assignment.annotator.protocol_id)
    exclude(assignment.annotator, reason, "rule")
    if protocol.state == Protocol.State.OPEN and tips_the_balance(protocol, assignment):
        protocol.log("rule", str(pass_rate(protocol)).removesuffix("."))
        set_state(protocol, Protocol.State.PAUSED, "rule")


def broken_rule(assignment: Assignment) -> str:
    """Why the study's rules exclude this work, if they do."""
    spec, own = assignment.annotator.protocol.spec, Assignment.objects.filter(pk=assignment.pk)
    return broken_rules(spec, own).get(assignment.pk, "")


@transaction.atomic
def exclude(annotator: Annotator, reason: str, actor: str) -> None:
    """Their answers are kept, and their seats go to newcomers."""
    if not (reason := " ".join(reason.split())):
        raise UserError("Excluding someone needs a reason, which goes into the log and the export.")
    lock_seats(annotator.protocol)
    reason = annotator.protocol.for_the_report(reason)
    if not Annotator.objects.filter(pk=annotator.pk, exclusion="").update(exclusion=reason):
        return
    claims = annotator.assignments.filter(Q(holds_seat=True) | Q(lost_by__in=UNDOABLE))
    claims.update(holds_seat=False, lost_by=Assignment.Loss.EXCLUSION)
    for assignment in claims:
        settle(annotator.protocol, assignment.seat)
    annotator.protocol.log(actor, f"Excluded {annotator.pseudonym}: {reason}")


@transaction.atomic
def restore(annotator: Annotator, actor: str) -> None:
    """Undo an exclusion. If no seat is free, finished work takes that of a later arrival, who is still paid."""
    protocol = annotator.protocol
    lock_seats(protocol)
    if not Annotator.objects.filter(pk=annotator.pk).exclude(exclusion="").update(exclusion=""):
        raise UserError(f"{annotator.pseudonym} is not excluded, so there is nothing to undo.")
    text = f"Restored {annotator.pseudonym}"
    for assignment in annotator.assignments.filter(lost_by=Assignment.Loss.EXCLUSION):
        for other in settle(protocol, assignment.seat):
            text += f"; {other.annotator.pseudonym}, who had taken the seat, is no longer counted"
    if annotator.assignments.filter(holds_seat=False).exists():
        text += f"; {annotator.pseudonym} has no seat for now"
    annotator.protocol.log(actor, text)


def free_seat(annotator: Annotator, actor: str) -> None:
    if annotator.protocol.spec.panel:
        raise UserError("On a panel nobody would take a free seat. Hand this person's work over instead.")
    if not free_unfinished_seat(annotator):
        raise UserError(f"{annotator.pseudonym} holds no unfinished seat. To leave out finished work, exclude them.")
    annotator.protocol.log(actor, f"Freed the seat of {annotator.pseudonym}")
