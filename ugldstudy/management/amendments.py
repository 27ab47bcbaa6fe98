"""The actions of the collect command that add to a published study."""

import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation import extension
from annotation.analysis.looks import record_due_look
from annotation.analysis.pilot import pilots_of
from annotation.analysis.second_attempt import describe_chances, size_attempt
from annotation.collecting import amendments
from annotation.collecting.progress import Progress
from annotation.models import Amendment, Protocol
from generation.errors import UserError
from generation.inputs.files.inputs import open_file
from generation.presentation.tables import printable
from ugldstudy.management.base import ACTOR

ACTIONS = ("look", "next-wave", "extend", "amend", "withdraw-texts")


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("--pairs", type=int, metavar="N", help="extend adds this many to each comparison")
    parser.add_argument(
        "--check", action="store_true", help="next-wave, extend and withdraw-texts only show their effect"
    )
    parser.add_argument("--instructions", type=Path, metavar="FILE", help="amend takes the corrected text from it")
    parser.add_argument("--consent", type=Path, metavar="FILE", help="the same for the consent text")
    parser.add_argument("--contact", help="amend corrects the contact to this")
    parser.add_argument("--comparison", default="", help="for withdraw-texts, if several have a pair of that name")


def describe_wave(progress: Progress) -> str:
    if not (status := progress.wave_status):
        return ""
    if not status.growth:
        return status.summary
    return f"{status.summary} Open {status.growth} with: ugldstudy collect {progress.protocol.study.name} next-wave"


def carry_out(protocol: Protocol, action: str, pair: str, reason: str, options: dict[str, Any]) -> str:
    """Returns what happened, in words."""
    if action == "look":
        record_due_look(protocol)
        return describe_wave(Progress(protocol.study)) or "This study has no planned wave, and so no look."
    if action == "next-wave":
        if options["check"]:
            return f"The next wave takes {Progress(protocol.study).next_wave()}. Nothing was opened."
        return extension.open_next_wave(protocol, ACTOR).announcement
    if action == "extend":
        return _extend(protocol, options["pairs"], reason, options["check"])
    if action == "amend":
        _correct(protocol, reason, options)
    else:
        page = amendments.find_page(protocol, pair, options["comparison"])
        shown = _show(amendments.preview_withdrawal(protocol, page))
        if options["check"]:
            return f"{shown}\nNothing was withdrawn."
        if sys.stdin.isatty() and input(f"{shown}\nType yes to withdraw them: ").strip().lower() != "yes":
            raise UserError("Nothing was withdrawn.")
        amendments.withdraw_texts(protocol, page, reason, ACTOR)
    return str(amendments.list_amendments(protocol)[-1])


def _show(preview: amendments.WithdrawalPreview) -> str:
    texts = [f"  {printable(text)}" for text in (preview.source, *preview.texts) if text]
    return "\n".join([str(preview), *texts])


def _extend(protocol: Protocol, pairs: int | None, reason: str, check: bool) -> str:
    if pairs is None or check:
        pilots = pilots_of(protocol)
        needed = size_attempt(protocol, pilots)
        if pairs is None and not (check and needed.is_possible):
            raise UserError(f"Say how many pairs each comparison is to get, with --pairs N. {needed}")
        pairs = pairs if pairs is not None else needed.pairs or 0
        growth, _ = extension.plan_extension(protocol, pairs)
        return f"The extension takes {growth}. {describe_chances(protocol, pilots, pairs)} {needed} Nothing was added."
    return extension.extend(protocol, pairs, reason or "none was given", ACTOR).announcement


def _correct(protocol: Protocol, reason: str, options: dict[str, Any]) -> None:
    given = [subject for subject in Amendment.WORDING if options[subject] is not None]
    if len(given) != 1:
        raise UserError("Give one of --instructions FILE, --consent FILE and --contact TEXT, and a --reason.")
    value = options[given[0]]
    text = open_file(value).text if isinstance(value, Path) else value
    amendments.correct_wording(protocol, given[0].value, text, reason, ACTOR)
