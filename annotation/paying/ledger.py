"""The one account of pay: a line for everyone who began. Amounts are in pence or cents, before the platform's fee."""

from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import median

from annotation.models import Annotator, Participant, Protocol
from annotation.paying.prolific import participants as prolific
from annotation.paying.work import Work, work_done
from annotation.planning.cost import Cost, cost_of
from generation.presentation.tables import Table, plural


class State(StrEnum):
    TO_DECIDE = "your decision"
    OWED = "owed"
    PAID = "paid"
    NOTHING = "nothing owed"


@dataclass(frozen=True)
class Line:
    person: Participant
    work: Work
    state: State
    reason: str
    paid: int
    odd_id: bool
    reward: int = 0  # still to pay by approving their submission
    bonus: int = 0  # still to pay in any other way
    name: str = ""  # on a panel

    @property
    def due(self) -> int:
        return self.reward + self.bonus

    @property
    def tone(self) -> str:
        return {State.TO_DECIDE: "worse", State.PAID: "preserved"}.get(self.state, "inconclusive")

    @property
    def pasteable(self) -> bool:
        """Whether the platform can pay this line from a list. The rest are paid by hand."""
        unlistable = self.person.platform_status in (prolific.NOT_LISTED, prolific.PARTIALLY_APPROVED)
        return bool(self.person.platform_id) and not self.odd_id and not unlistable

    @property
    def by_approval(self) -> int:
        return self.reward if self.state == State.OWED else 0

    @property
    def by_bonus(self) -> int:
        return self.bonus if self.state == State.OWED and self.pasteable else 0


@dataclass(frozen=True)
class Ledger:
    lines: list[Line]
    plan: Cost
    fair_reward: int  # for one questionnaire: the planned reward, or more if the median time passed the estimate

    def money(self, amount: int) -> str:
        return self.plan.money(amount / 100)

    def in_state(self, state: State) -> list[Line]:
        return [line for line in self.lines if line.state == state]

    @property
    def total(self) -> int:
        return sum(line.paid + line.due for line in self.lines)

    @property
    def summary(self) -> str:
        owed, undecided = self.in_state(State.OWED), self.in_state(State.TO_DECIDE)
        amount = self.money(sum(line.due for line in owed))
        parts = [f"{amount} is owed to {plural(len(owed), 'annotator')}." if owed else "Nothing is owed."]
        if undecided:
            amount = self.money(sum(line.due for line in undecided))
            parts.append(f"{amount} for {plural(len(undecided), 'annotator')} waits for your decision.")
        return " ".join([*parts, f"{self.money(sum(line.paid for line in self.lines))} has been paid."])

    @property
    def against_plan(self) -> str:
        finished = sum(line.work.finished for line in self.lines if line.paid or line.due)
        text = (
            f"In all {self.money(self.total)} for {plural(finished, 'finished questionnaire')}, or "
            f"{self.plan.money(self.plan.with_fees(self.total / 100))} with fees. The plan is {self.plan}."
        )
        if top_up := self.fair_reward - self.plan.reward:
            text += f" The median time passed the estimate, which adds {self.money(top_up)} to each questionnaire."
        return text


def build_ledger(protocol: Protocol) -> Ledger:
    # In this order, so that someone who withdraws meanwhile still has exactly one line.
    people: dict[int, tuple[Participant, Work]] = {
        annotator.number: (annotator, work) for annotator, work in work_done(protocol).items()
    }
    for person in protocol.withdrawals.all():
        people[person.number] = person, Work(person.finished, refusal_grounds=person.refusal_grounds)

    plan = cost_of(protocol)
    times = [work.minutes for _, work in people.values() if work.minutes is not None]
    fair_reward = max(plan.reward, replace(plan, minutes=median(times or [0])).reward)
    odd = prolific.odd_ids(person for person, _ in people.values())
    names = dict(protocol.panelists.values_list("number", "name"))
    lines = [
        _line(person, work, plan.reward, fair_reward, names.get(number, ""), odd_id=person.platform_id in odd)
        for number, (person, work) in sorted(people.items())
    ]
    return Ledger(lines, plan, fair_reward)


def ledger_table(ledger: Ledger) -> Table:
    known_as = "Name" if ledger.plan.panel else "Platform id"
    table = Table("Pay", ["Annotator", known_as, "State", "Reason", "To pay", "Paid"], labels=4, prose=3)
    for line in ledger.lines:
        amounts = ledger.money(line.due), ledger.money(line.paid)
        table.add(line.person.pseudonym, line.name or line.person.platform_id, line.state, line.reason, *amounts)
    table.notes = [ledger.summary, ledger.against_plan]
    return table


def _line(person: Participant, work: Work, reward: int, fair_reward: int, name: str, *, odd_id: bool) -> Line:
    approved = prolific.was_approved(person)
    paid = person.bonus_paid + (reward if approved else 0)
    left = max(0, work.finished * fair_reward - paid)
    state, remark = _judge(person, work, odd_id) if left else (State.NOTHING, "")
    story = [_what_they_did(person, work), _platform_note(person), "" if name else _id_note(person, odd_id), remark]
    line = Line(person, work, state, "; ".join(filter(None, story)), paid, odd_id, name=name)
    if state == State.NOTHING:
        return replace(line, state=State.PAID) if paid else line
    if line.pasteable and not approved and person.platform_status not in prolific.GONE:
        return replace(line, reward=reward, bonus=max(0, left - reward))
    return replace(line, bonus=left)


def _judge(person: Participant, work: Work, odd_id: bool) -> tuple[State, str]:
    """Whether what someone has earned and not yet had is owed, and why."""
    if person.pay_decision == Participant.Decision.REFUSE:
        return State.NOTHING, "you decided not to pay"
    if person.pay_decision == Participant.Decision.PAY:
        return State.OWED, "you decided to pay"
    if person.platform_status == prolific.REJECTED:
        return State.NOTHING, ""
    if prolific.was_approved(person) or person.bonus_paid:  # a payment settles any doubt
        return State.OWED, "part is paid"
    if person.reward_paid:
        return State.TO_DECIDE, "marked as paid, but such a submission cannot have been approved"
    if work.refusal_grounds:
        return State.TO_DECIDE, f"may be refused: {work.refusal_grounds}"
    doubtful = odd_id or prolific.why_a_stranger(person) or person.platform_status == prolific.PARTIALLY_APPROVED
    return State.TO_DECIDE if doubtful else State.OWED, ""


def _what_they_did(person: Participant, work: Work) -> str:
    finished = "finished" if work.finished == 1 else f"finished {work.finished} questionnaires"
    if not isinstance(person, Annotator):
        return f"{finished}, then withdrew" if work.finished else "withdrew before finishing"
    if work.finished:
        return finished
    if person.screened_out:
        return "screened out"
    return "still answering" if work.under_way and person.platform_status not in prolific.GONE else "did not finish"


def _platform_note(person: Participant) -> str:
    status = person.platform_status
    if stranger := prolific.why_a_stranger(person):
        return stranger
    if person.reward_paid and status == prolific.AWAITING_REVIEW:
        return "marked as paid, though Prolific last showed it awaiting review"
    return f"{status.lower()} on Prolific" if status else ""


def _id_note(person: Participant, odd_id: bool) -> str:
    if odd_id:
        return "the id does not look like the platform's, so it is on no list"
    if person.platform_id:
        return ""
    return "the id was erased, so it is on no list" if person.id_erased else "came without a platform id"
