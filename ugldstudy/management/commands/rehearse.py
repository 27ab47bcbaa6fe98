import re
from typing import Any

from django.core.management.base import CommandParser

from annotation.analysis.report import study_report
from annotation.rehearsal import NUMBERS, queue_rehearsal
from annotation.simulated_people import Crowd
from generation.errors import UserError
from ugldstudy.management import base
from ugldstudy.management.progress_bar import wait_for_task
from ugldstudy.management.reports import print_report
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Send simulated annotators through a copy of a study."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        for field in NUMBERS:
            flag = "--" + field.name.replace("_", "-")
            parser.add_argument(
                flag, type=type(field.default), default=field.default, help=field.metadata["help"] + " (%(default)s)"
            )
        parser.add_argument(
            "--truth", action="append", default=[], metavar="QUESTION=B:T", help="the two rates for one question"
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, name: str, json: bool, **options: Any) -> None:
        crowd = Crowd(
            **{field.name: options[field.name] for field in NUMBERS}, truths=dict(map(_truth, options["truth"]))
        )
        task = queue_rehearsal(find_study(name), crowd, base.ACTOR)
        protocol = find_study(wait_for_task(task, here=True)).protocol
        print_report(self, study_report(protocol), json)
        self.say(f"The SIMULATED copy is the study {protocol.study.name}; results and export work on it.")


def _truth(typed: str) -> tuple[str, list[float]]:
    if not (found := re.fullmatch(r"(.+)=(\d?\.?\d+):(\d?\.?\d+)", typed.replace(" ", ""))):
        raise UserError(f"--truth {typed} needs a question and the two shares of good texts, as in meaning=0.8:0.6.")
    return found[1], [float(found[2]), float(found[3])]
