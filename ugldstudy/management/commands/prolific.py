from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from annotation.collecting.progress import Progress
from annotation.models import Protocol
from annotation.models.platform_ids import USUAL_ID
from annotation.paying import payments, personal_data
from annotation.paying.ledger import build_ledger
from annotation.paying.prolific import actions, lists, syncing
from annotation.paying.prolific.notices import notices_with_commands
from annotation.paying.prolific.unreviewed import unreviewed_table
from annotation.publishing.publication import protocol_of
from generation.errors import UserError
from generation.inputs.files.inputs import open_file
from generation.models import Study
from ugldstudy.management import base
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "What to paste into Prolific, whom to pay, and its API."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        choices = ["setup", "approve-list", "bonus-list", "demographics", "leave-out"]
        choices += ["draft", "link", "unlink", "sync", "approve", "returns", "places", "start"]
        parser.add_argument("action", nargs="?", default="setup", choices=choices, help="from draft on, by the API")
        parser.add_argument(
            "value", nargs="?", default="", help="the file for demographics, the project for draft, the id for link"
        )
        parser.add_argument("--yes", action="store_true", help="confirm approve, returns, places or leave-out")
        parser.add_argument(
            "--without",
            action="append",
            default=[],
            metavar="STUDY",
            help="draft leaves out the participants of this earlier study: its name here, or its id on Prolific",
        )
        parser.add_argument("--mark-paid", action="store_true", help="record the list that is printed as paid")

    def handle(self, name: str, action: str, value: str, yes: bool, mark_paid: bool, **options: Any) -> None:
        protocol = protocol_of(find_study(name))
        if protocol.simulated:
            raise UserError(f"{name} is a rehearsal, which has nothing to do with Prolific.")
        if protocol.spec.panel:
            raise UserError(f"{name} has a panel, so it needs no Prolific. See: ugldstudy collect {name} links")
        match action:
            case "setup":
                self.print_tables([lists.setup_table(protocol)])
                self._report_sync(protocol)
            case "approve-list" | "bonus-list":
                self._list(protocol, action == "bonus-list", mark_paid)
            case "demographics":
                self.print(personal_data.import_demographics(protocol, open_file(Path(value)), base.ACTOR))
            case "leave-out":
                self._leave_out(protocol, yes)
            case "draft":
                draft = actions.create_draft(protocol, base.ACTOR, value, list(map(_prolific_id, options["without"])))
                self.print(f"Created the draft {draft}. Review it on Prolific, and publish it there.")
            case "link":
                self.say(" ".join([f"Linked to {value}.", *actions.link(protocol, value, base.ACTOR)]))
            case "unlink":
                actions.unlink(protocol, base.ACTOR)
            case "sync":
                matched = len(syncing.sync(protocol, every_bonus=True).submissions)
                self.print(f"Matched {matched} submissions. {Progress(protocol.study).seat_summary}")
                self._report_notices(protocol)
                if strangers := payments.strangers(build_ledger(protocol)):
                    self.say(f"Prolific did not send {len(strangers)} of the annotators. See the action leave-out.")
            case "returns":
                self._request_returns(protocol, yes)
            case "places":
                self._add_places(protocol, yes)
            case "start":
                actions.start_again(protocol, base.ACTOR)
            case "approve":
                self._approve(protocol, yes)

    def _report_sync(self, protocol: Protocol) -> None:
        if protocol.prolific_id:
            last = f"{protocol.synced_at:%Y-%m-%d %H:%M} UTC" if protocol.synced_at else "never"
            self.print(f"Linked to the Prolific study {protocol.prolific_id}. Last synced: {last}.")
        if protocol.sync_error:
            self.say(f"The latest sync failed. {protocol.sync_error}")
        self._report_notices(protocol)

    def _report_notices(self, protocol: Protocol) -> None:
        for notice in notices_with_commands(protocol):
            self.say(notice)

    def _list(self, protocol: Protocol, bonuses: bool, mark_paid: bool) -> None:
        if bonuses and protocol.prolific_id and settings.PROLIFIC_TOKEN:
            syncing.sync(protocol, every_bonus=True)
        lines = build_ledger(protocol).lines
        self.print(*(lists.bonus_list(lines) if bonuses else lists.approval_list(lines)))
        if unlisted := sum(line.due > line.by_approval + line.by_bonus for line in lines):
            self.say(f"{unlisted} on neither list may be owed pay: ugldstudy collect {protocol.study.name} ledger")
        if mark_paid:
            self.stdout.flush()  # if the list cannot be written, nothing is marked
            receipts = payments.bonus_receipts(lines) if bonuses else payments.approval_receipts(lines)
            self.say(f"{payments.mark_paid(protocol, receipts, base.ACTOR)}.")

    def _leave_out(self, protocol: Protocol, confirmed: bool) -> None:
        lines = payments.strangers(build_ledger(protocol))
        self.print(*(f"{line.person.pseudonym} {line.person.platform_id}: {line.reason}" for line in lines))
        if confirmed or not lines:
            self.say(f"{payments.leave_out(protocol, [line.person.number for line in lines], base.ACTOR)}.")
        else:
            self.say("Nothing was changed. To leave these out of the analysis for good, and of the pay, add --yes.")

    def _approve(self, protocol: Protocol, confirmed: bool) -> None:
        people, amount = actions.awaiting_approval(protocol)
        self.print(*people)
        if confirmed:
            self.say(f"Approved {actions.approve(protocol, people, base.ACTOR)} submissions.")
        else:
            self.say(f"Nobody was paid. These {len(people)} take {amount}. To approve them for good, add --yes.")

    def _request_returns(self, protocol: Protocol, confirmed: bool) -> None:
        unreviewed = syncing.sync(protocol).unreviewed
        self.print_tables([unreviewed_table(unreviewed)])
        keys = [own.submission.id for own in unreviewed if own.may_be_asked]
        if confirmed or not keys:
            self.say(f"Requested {actions.request_returns(protocol, keys, base.ACTOR)} returns.")
        else:
            self.say(f"Nothing was sent. To ask for the return of {len(keys)}, add --yes.")

    def _add_places(self, protocol: Protocol, confirmed: bool) -> None:
        places = actions.price_places(protocol)
        if confirmed:
            self.print(f"Added {actions.add_places(protocol, places.total, base.ACTOR)}.")
        else:
            self.print(f"It takes {places}. Nothing was added. To add them, add --yes.")


def _prolific_id(name: str) -> str:
    if not Study.objects.filter(name=name).exists() and USUAL_ID.fullmatch(name):
        return name
    if not (linked := protocol_of(find_study(name)).prolific_id):
        raise UserError(f"{name} is not linked to a study on Prolific. Give that study's id instead.")
    return linked
