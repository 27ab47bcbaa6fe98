from dataclasses import fields
from typing import Any

from django.core.management.base import CommandParser

from annotation.analysis.report import study_report
from annotation.rehearsal import Crowd, queue_rehearsal
from ugldstudy.management import base
from ugldstudy.management.progress_bar import wait_for_task
from ugldstudy.management.reports import print_report
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Send simulated annotators through a copy of a study."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        for field in fields(Crowd):
            flag = "--" + field.name.replace("_", "-")
            parser.add_argument(
                flag, type=type(field.default), default=field.default, help=field.metadata["help"] + " (%(default)s)"
            )
        parser.add_argument("--json", action="store_true")

    def handle(self, name: str, json: bool, **options: Any) -> None:
        crowd = Crowd(**{field.name: options[field.name] for field in fields(Crowd)})
        task = queue_rehearsal(find_study(name), crowd, base.ACTOR)
        protocol = find_study(wait_for_task(task, here=True)).protocol
        print_report(self, study_report(protocol), json)
        self.say(f"The SIMULATED copy is the study {protocol.study.name}; results and export work on it.")
