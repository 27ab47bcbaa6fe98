"""The ledger on the payment page, and what the researcher enters in it."""

import re
from typing import Any

from django.http import HttpRequest

from annotation.models import Participant, Protocol
from annotation.paying import payments
from annotation.paying.ledger import State, build_ledger
from annotation.paying.personal_data import unsettled
from annotation.paying.prolific import lists
from generation.errors import UserError
from ugldstudy.dashboard.common import actor, paged

LEDGER_ACTIONS = ("paid", "pay", "refuse", "undo", "leave-out")
LINES_A_PAGE = 200
RECEIPT = re.compile(r"([0-9]{1,9}):([01]):([0-9]{1,9})")


def ledger_context(request: HttpRequest, protocol: Protocol) -> dict[str, Any]:
    ledger = build_ledger(protocol)
    lines, order = ledger.lines, list(State)
    page = paged(request, sorted(lines, key=lambda line: order.index(line.state)), size=LINES_A_PAGE)
    return {
        "ledger": ledger,
        "page": page,
        "rows": [
            (line, payments.receipt_in_full(line), ledger.money(line.due), ledger.money(line.paid)) for line in page
        ],
        "approve": lists.approval_list(lines),
        "approve_total": ledger.money(sum(line.by_approval for line in lines)),
        "approve_receipts": payments.approval_receipts(lines),
        "bonuses": "\n".join(lists.bonus_list(lines)),
        "bonus_total": ledger.money(sum(line.by_bonus for line in lines)),
        "bonus_receipts": payments.bonus_receipts(lines),
        "by_hand": [line for line in ledger.in_state(State.OWED) if not line.pasteable],
        "strangers": [(line, payments.receipt_in_full(line)) for line in payments.strangers(ledger)],
        "unsettled": unsettled(ledger),
    }


def enter_in_ledger(request: HttpRequest, protocol: Protocol) -> str:
    """The form names each line by its receipt, as it stood when the page was shown."""
    matches = [RECEIPT.fullmatch(word) for value in request.POST.getlist("lines") for word in value.split()]
    receipts = [payments.Receipt(int(match[1]), match[2] == "1", int(match[3])) for match in matches if match]
    if not receipts or not all(matches):
        raise UserError("Tick at least one annotator first.")
    numbers = {receipt.number for receipt in receipts}
    match request.POST["action"]:
        case "paid":
            return payments.mark_paid(protocol, receipts, actor(request))
        case "undo":
            return payments.undo(protocol, numbers, actor(request))
        case "leave-out":
            return payments.leave_out(protocol, numbers, actor(request))
        case decision:
            return payments.decide(protocol, numbers, Participant.Decision(decision), actor(request))
