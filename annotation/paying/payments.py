"""What the researcher enters in the ledger. Nothing here moves money."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db import transaction

from annotation.collecting.claims import STRANGER
from annotation.collecting.exclusion import exclude
from annotation.collecting.seats import lock_seats
from annotation.models import Annotator, Participant, Protocol
from annotation.paying.ledger import Ledger, Line, State, build_ledger
from annotation.paying.prolific.participants import was_approved, why_a_stranger
from generation.errors import UserError
from generation.presentation.tables import plural


class Receipt(NamedTuple):
    """What someone has had once a payment is made.

    It holds totals, taken when the amount was shown. So entering it twice does no harm, and whatever has fallen due
    since stays owed.
    """

    number: int
    reward_paid: bool
    bonus_paid: int

    def __str__(self) -> str:
        return f"{self.number}:{self.reward_paid:d}:{self.bonus_paid}"


def receipt_in_full(line: Line) -> Receipt:
    return Receipt(line.person.number, line.reward > 0, line.person.bonus_paid + line.bonus)


def approval_receipts(lines: Iterable[Line]) -> list[Receipt]:
    return [Receipt(line.person.number, True, 0) for line in lines if line.by_approval]


def bonus_receipts(lines: Iterable[Line]) -> list[Receipt]:
    return [receipt_in_full(line)._replace(reward_paid=False) for line in lines if line.by_bonus]


@transaction.atomic
def mark_paid(protocol: Protocol, receipts: Collection[Receipt], actor: str) -> str:
    by_number = {receipt.number: receipt for receipt in receipts}
    ledger, lines = _locked_lines(protocol, by_number)
    entries, total = [], 0
    for line in lines:
        person, receipt = line.person, by_number[line.person.number]
        reward = ledger.plan.reward if receipt.reward_paid and not (person.reward_paid or was_approved(person)) else 0
        bonus = max(0, receipt.bonus_paid - person.bonus_paid)
        if reward + bonus:
            _store(person, reward_paid=person.reward_paid or reward > 0, bonus_paid=person.bonus_paid + bonus)
            entries.append(f"{person.pseudonym} {ledger.money(reward + bonus)}")
            total += reward + bonus
    if not entries:
        return "Nothing was left to mark as paid"
    protocol.log(actor, f"Marked as paid: {', '.join(entries)}")
    return f"Marked {ledger.money(total)} as paid to {plural(len(entries), 'annotator')}"


@transaction.atomic
def decide(protocol: Protocol, numbers: Collection[int], decision: Participant.Decision, actor: str) -> str:
    _, lines = _locked_lines(protocol, numbers)
    refusing = decision == Participant.Decision.REFUSE
    for line in lines:
        person = line.person
        if not line.work.finished:
            raise UserError(f"{person.pseudonym} has not finished, so there is nothing to decide. Nothing was changed.")
        if refusing and line.state == State.OWED and line.pasteable and not person.pay_decision:
            raise UserError(f"{person.pseudonym} finished and gave no grounds for refusal. Nothing was changed.")
        _store(person, pay_decision=decision)
    return _log(protocol, actor, "Decided not to pay" if refusing else "Decided to pay", lines)


@transaction.atomic
def undo(protocol: Protocol, numbers: Collection[int], actor: str) -> str:
    """Takes back marks and decisions. An approval that Prolific reports stands."""
    _, lines = _locked_lines(protocol, numbers)
    for line in lines:
        _store(line.person, reward_paid=False, bonus_paid=0, pay_decision="")
    return _log(protocol, actor, "Took back the payment marks and decisions for", lines)


def strangers(ledger: Ledger) -> list[Line]:
    """Those whom Prolific seems not to have sent, and on whom the researcher has not yet decided."""
    return [
        line
        for line in ledger.lines
        if isinstance(line.person, Annotator) and why_a_stranger(line.person) and not line.person.pay_decision
    ]


@transaction.atomic
def leave_out(protocol: Protocol, numbers: Collection[int], actor: str) -> str:
    """Those of the given people who are still strangers are neither counted nor paid."""
    ledger, _ = _locked_lines(protocol, numbers)
    lines = [line for line in strangers(ledger) if line.person.number in numbers]
    if not lines:
        return "Nobody is marked as a preview or as missing from Prolific's submissions"
    for annotator in protocol.annotators.filter(number__in=[line.person.number for line in lines]):
        exclude(annotator, STRANGER, actor)
        _store(annotator, pay_decision=Participant.Decision.REFUSE)
    return _log(protocol, actor, "Left out of the analysis and the pay lists:", lines)


def _locked_lines(protocol: Protocol, numbers: Collection[int]) -> tuple[Ledger, list[Line]]:
    lock_seats(protocol)  # against a withdrawal, which moves a person's marks to another row
    ledger, wanted = build_ledger(protocol), set(numbers)
    return ledger, [line for line in ledger.lines if line.person.number in wanted]


def _store(person: Participant, **values: object) -> None:
    for name, value in values.items():
        setattr(person, name, value)
    person.save(update_fields=list(values))


def _log(protocol: Protocol, actor: str, deed: str, lines: list[Line]) -> str:
    if not lines:
        raise UserError("Choose at least one annotator.")
    text = f"{deed} {', '.join(line.person.pseudonym for line in lines)}"
    protocol.log(actor, text)
    return text
