from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.design.draft import draft_study
from annotation.models import is_published
from annotation.publishing.preflight import preflight, site_warnings
from annotation.publishing.preregistration import checksum_of, describe_outdated, note_offer, outdated_offer
from annotation.publishing.publication import new_protocol, preregistration_of, publish
from generation.errors import UserError
from generation.models import Study
from ugldstudy.management import base
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Freeze the pairs and questionnaires, and print the annotators' link."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--check", action="store_true", help="show the pre-flight check, and publish nothing")
        parser.add_argument(
            "--preregistration",
            type=Path,
            metavar="FILE",
            help="only write the plan, as a text to register",
        )
        parser.add_argument(
            "--anyway", action="store_true", help="publish despite faults in the texts, and record that"
        )
        parser.add_argument(
            "--plan-changed", action="store_true", help="publish although the plan has changed since it was written"
        )

    def handle(self, name: str, check: bool, preregistration: Path | None, plan_changed: bool, **more: Any) -> None:
        study = find_study(name)
        if study.simulated:
            raise UserError(f"{name} is a rehearsal, which people cannot join.")
        if preregistration:
            self._preregister(study, preregistration)
            return
        if check or not is_published(study):
            draft = draft_study(study)
            found = preflight(draft)
            self.print_tables(found.tables, stderr=not check)
            for warning in found.warnings + site_warnings():
                self.say(f"Warning: {warning}")
            for fault in found.faults:
                self.say(f"Stops publishing: {fault}")
            if not hasattr(study, "protocol"):
                self._state_plan(study, new_protocol(draft).preregistration)
        if not check:
            protocol = publish(study, base.ACTOR, plan_changed=plan_changed, anyway=more["anyway"])
            if protocol.spec.panel:
                self.say("Published. Send each person their own link, which works while the site runs.")
                self.print(*(f"{person.name}\t{person.link}" for person in protocol.panelists.all()))
                return
            self.say(f"Published. The link works while the site runs; for Prolific, see: ugldstudy prolific {name}")
            self.print(protocol.link)

    def _state_plan(self, study: Study, text: str) -> None:
        if offer := outdated_offer(study, text):
            self.say(f"Warning: {describe_outdated(offer)}")
        self.say(f"The plan's checksum is {checksum_of(text)}. --preregistration FILE writes its text.")

    def _preregister(self, study: Study, path: Path) -> None:
        text = preregistration_of(study)
        if path.exists() and path.read_bytes() != text.encode():
            raise UserError(f"{path} exists, and is not this plan. Choose another name, so that nothing is lost.")
        path.write_bytes(text.encode())
        note_offer(study, text)
        self.say(f"Wrote {path}. Register it as it is, since the report will cite its SHA-256 checksum:")
        self.print(checksum_of(text))
