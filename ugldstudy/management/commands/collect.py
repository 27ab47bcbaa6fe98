from typing import Any

from django.core.management.base import CommandParser

from annotation.analysis.looks import record_due_look
from annotation.collecting import exclusion, handover
from annotation.collecting.amendments import list_amendments
from annotation.collecting.pass_rate import explain_pause
from annotation.collecting.progress import Progress
from annotation.collecting.seats import free_unanswered_seats, unanswered_summary
from annotation.models import Annotator, Participant, Protocol
from annotation.paying import payments
from annotation.paying.ledger import Line, build_ledger, ledger_table
from annotation.paying.panel_roster import build_panel, describe_holdups, panel_table
from annotation.paying.personal_data import erase_platform_ids
from annotation.paying.prolific.notices import notices_with_commands
from annotation.paying.prolific.syncing import follow_a_change
from annotation.paying.roster import build_roster, roster_table
from annotation.publishing.publication import protocol_of, set_state
from generation.errors import UserError
from ugldstudy.management import amendments, base
from ugldstudy.studies.creation import find_study

STATES = {"pause": Protocol.State.PAUSED, "resume": Protocol.State.OPEN, "close": Protocol.State.CLOSED}
SEAT_ACTIONS = ("exclude", "restore", "free")
DECISIONS = {"owed": Participant.Decision.PAY, "not-owed": Participant.Decision.REFUSE}
LEDGER_ACTIONS = ("paid", "unpaid", *DECISIONS)
PANEL_ACTIONS = ("links", "new-link", "hand-over")


class Command(base.StudyCommand):
    help = "See who has taken part and who is owed; pause, close, exclude, open the next wave, extend or amend."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        actions = ["status", *STATES, *SEAT_ACTIONS, "free-unanswered", "ledger", *LEDGER_ACTIONS, "erase-ids"]
        parser.add_argument(
            "action", nargs="?", default="status", choices=[*actions, *PANEL_ACTIONS, *amendments.ACTIONS]
        )
        parser.add_argument(
            "annotator", nargs="?", help="a pseudonym such as a007, a platform id or a panelist; or a pair such as p017"
        )
        parser.add_argument("--reason", default="", help="why the annotator is excluded, or the study amended")
        parser.add_argument("--to", default="", metavar="NAME", help="who takes the work in hand-over; else the rest")
        amendments.add_arguments(parser)
        erasing = parser.add_mutually_exclusive_group().add_argument
        erasing("--settled-only", action="store_true", default=True, help="erase-ids keeps the ids of the unpaid")
        erasing("--unpaid-too", action="store_false", dest="settled_only", help="erase-ids erases those too")

    def handle(self, name: str, action: str, annotator: str | None, reason: str, **options: Any) -> None:
        protocol = protocol_of(find_study(name))
        if options.get("check") and action not in ("next-wave", "extend", "withdraw-texts"):
            raise UserError("--check goes with next-wave, extend and withdraw-texts only. Nothing was changed.")
        if action in amendments.ACTIONS:
            self.print(amendments.carry_out(protocol, action, annotator or "", reason, options))
        elif action in PANEL_ACTIONS:
            self._act_on_panel(protocol, action, annotator or "", options["to"], reason)
        elif action == "ledger":
            self.print_tables([ledger_table(build_ledger(protocol))])
        elif action in LEDGER_ACTIONS:
            self.print(f"{_enter_in_ledger(protocol, action, self._find(protocol, annotator))}.")
            self.print(build_ledger(protocol).summary)
        elif action == "status":
            members = build_panel(protocol) if protocol.spec.panel else []
            self.print_tables([panel_table(members) if members else roster_table(build_roster(protocol))])
            self.print(*describe_holdups(members))
            progress = Progress(protocol.study)
            wave = amendments.describe_wave(progress)
            self.print(
                *filter(None, [unanswered_summary(protocol), wave, progress.seat_summary, explain_pause(protocol)])
            )
        else:
            if action in STATES:
                set_state(protocol, STATES[action], base.ACTOR)
            elif action in SEAT_ACTIONS:
                _change_seat(action, self._find(protocol, annotator).person, reason)
            elif action == "free-unanswered":
                free_unanswered_seats(protocol, base.ACTOR)
            else:
                erase_platform_ids(protocol, base.ACTOR, settled_only=options["settled_only"])
            self.print(f"{protocol.study.events.all()[0].text}.", Progress(protocol.study).seat_summary)
        if (
            action not in ("status", "ledger", "links") and not options["check"]
        ):  # closing, or freeing a seat, can end a wave
            record_due_look(protocol)
            self._follow_on_prolific(protocol)

    def _follow_on_prolific(self, protocol: Protocol) -> None:
        follow_a_change(protocol)
        if protocol.sync_error:
            self.say(f"The study on Prolific could not be kept in step. {protocol.sync_error}")
        for notice in notices_with_commands(protocol):
            self.say(notice)

    def _act_on_panel(self, protocol: Protocol, action: str, name: str, heir: str, reason: str) -> None:
        people = handover.panel_of(protocol) if action == "links" else [handover.find_panelist(protocol, name)]
        if action == "new-link":
            handover.replace_link(people[0], base.ACTOR)
        elif action == "hand-over":
            handover.hand_over(people[0], heir, reason, base.ACTOR)
            self.say(str(list_amendments(protocol)[-1]))
            people = [handover.find_panelist(protocol, heir)] if heir.strip() else []
        self.print(*(f"{person.name}\t{person.link}" for person in people))

    def _find(self, protocol: Protocol, name: str | None) -> Line:
        """A pseudonym comes before a platform id, which a visitor can choose to look like one."""
        lines = build_ledger(protocol).lines
        named = [line for line in lines if line.person.pseudonym == name]
        named += [line for line in lines if name and name in (line.person.platform_id, line.name) and line not in named]
        if not named:
            raise UserError(f"Name an annotator of this study, as listed by: ugldstudy collect {protocol.study.name}")
        if len(named) > 1:
            self.say(f"{name} is taken as a pseudonym. It is also the platform id of {named[1].person.pseudonym}.")
        return named[0]


def _change_seat(action: str, person: Participant, reason: str) -> None:
    if not isinstance(person, Annotator):
        raise UserError(f"{person.pseudonym} withdrew, and has neither answers nor a seat.")
    if action == "restore":
        exclusion.restore(person, base.ACTOR)
    elif action == "free":
        exclusion.free_seat(person, base.ACTOR)
    else:
        exclusion.exclude(person, reason, base.ACTOR)


def _enter_in_ledger(protocol: Protocol, action: str, line: Line) -> str:
    if action == "paid":
        return payments.mark_paid(protocol, [payments.receipt_in_full(line)], base.ACTOR)
    if action == "unpaid":
        return payments.undo(protocol, [line.person.number], base.ACTOR)
    return payments.decide(protocol, [line.person.number], DECISIONS[action], base.ACTOR)
