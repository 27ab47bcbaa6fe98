"""The submissions that await review and that we do not owe. Left alone, Prolific approves them unseen."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from annotation.models import Protocol
from annotation.paying.ledger import Ledger, Line, State
from annotation.paying.prolific.api import Submission
from annotation.paying.prolific.participants import AWAITING_REVIEW
from generation.presentation.tables import Table

TIME_TO_REVIEW = timedelta(days=21)
NOT_FINISHED = "Didn't finish the study"  # one of the reasons that Prolific's own form offers


class Unreviewed(NamedTuple):
    submission: Submission
    why: str
    return_reason: str = ""  # for the participant; empty if they may have earned their pay

    @property
    def deadline(self) -> datetime | None:
        return self.submission.completed_at and self.submission.completed_at + TIME_TO_REVIEW

    @property
    def may_be_asked(self) -> bool:
        return bool(self.return_reason) and not self.submission.return_requested


def find_unreviewed(
    protocol: Protocol, ledger: Ledger, submissions: Iterable[Submission], owners: Mapping[str, int]
) -> list[Unreviewed]:
    """`owners` has, by submission, the number of the person who came with it."""
    lines, codes = {line.person.number: line for line in ledger.lines}, protocol.spec.platform
    nameless = any(line.work.finished and line.person.id_erased for line in ledger.lines)
    found: list[Unreviewed] = []
    for submission in (own for own in submissions if own.status == AWAITING_REVIEW):
        line = lines.get(owners.get(submission.id, 0))
        if line and line.work.finished:
            found += filter(None, [_of_finished_work(submission, line)])
        elif submission.study_code in (codes.return_code, codes.no_consent_code):
            found.append(Unreviewed(submission, "entered a code that asks for a return", NOT_FINISHED))
        elif line and line.work.under_way:
            found.append(Unreviewed(submission, "is still answering here"))
        elif nameless and not line:
            found.append(Unreviewed(submission, "may be someone who finished, and whose id was erased"))
        else:
            found.append(Unreviewed(submission, "has no finished work here", NOT_FINISHED))
    return found


def _of_finished_work(submission: Submission, line: Line) -> Unreviewed | None:
    if line.state == State.TO_DECIDE:
        return Unreviewed(submission, f"waits for your decision: {line.reason}")
    if line.state == State.NOTHING:
        reason = line.work.refusal_grounds or "The researcher could not use this submission"
        return Unreviewed(submission, "you decided not to pay", reason.capitalize())
    return None


def unreviewed_table(found: Iterable[Unreviewed]) -> Table:
    header = ["Participant", "Why we do not owe it", "Approved unseen on", "A return"]
    table = Table("Awaiting review on Prolific", header, labels=4, prose=1)
    for own in found:
        asked = "was requested" if own.submission.return_requested else "can be requested" if own.return_reason else ""
        table.add(
            own.submission.participant_id or "", own.why, f"{own.deadline:%Y-%m-%d}" if own.deadline else "", asked
        )
    table.notes = [
        "Prolific approves and pays whatever still awaits review after 21 days. A request only sends a message: if it "
        "is ignored, approve or reject the submission on Prolific yourself."
    ]
    return table
