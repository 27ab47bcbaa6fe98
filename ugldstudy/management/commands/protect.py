from typing import Any

import tomli_w
from django.core.management.base import CommandParser

from ugldstudy.management import base
from ugldstudy.studies.creation import find_study
from ugldstudy.studies.follow_up import follow_up
from ugldstudy.studies.snapshot import forget_codes
from ugldstudy.studies.study_file import check_study_file


class Command(base.StudyCommand):
    help = "Print the file of a follow-up study, which tries a setting with and without some words protected."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("words", nargs="+", metavar="WORD")
        parser.add_argument("--comparison", help="the one whose candidate is to be mended, if there are several")

    def handle(self, name: str, words: list[str], comparison: str | None, **_: Any) -> None:
        data = follow_up(find_study(name), comparison, words)
        forget_codes(data["evaluation"]["platform"])
        check_study_file(data)
        self.stdout.write(tomli_w.dumps(data))
        if file := data["sources"].get("file"):
            self.say(f"Every source of {name} has been used. Put new ones in {file}, beside this study file.")
