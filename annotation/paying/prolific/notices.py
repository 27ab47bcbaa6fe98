"""What the last sync found that only the researcher can settle."""

from typing import NamedTuple

from annotation.models import Protocol
from annotation.paying.prolific.recruiting import recruiting_of
from generation.presentation.tables import plural


class Notice(NamedTuple):
    text: str
    action: str  # of the command and of the payment page
    button: str


def notices_of(protocol: Protocol) -> list[Notice]:
    recruiting, notices = recruiting_of(protocol), []
    if recruiting.missing:
        text = f"Finishing the seats takes {plural(recruiting.missing, 'more place')} on Prolific."
        if recruiting.unreviewed:
            text += " Each submission that is returned frees one."
        notices.append(Notice(text, "places", "See the price…"))
    if recruiting.is_stalled:
        notices.append(Notice("The study is paused on Prolific, so it recruits nobody.", "start", "Start it there"))
    if count := recruiting.unreviewed:
        when = f"from {recruiting.deadline}" if recruiting.deadline else "after 21 days"
        text = f"Unless you act, Prolific will pay {plural(count, 'submission')} that the ledger does not owe, {when}."
        notices.append(Notice(text, "returns", "Look at them…"))
    return notices


def notices_with_commands(protocol: Protocol) -> list[str]:
    return [f"{own.text} See: ugldstudy prolific {protocol.study.name} {own.action}" for own in notices_of(protocol)]
