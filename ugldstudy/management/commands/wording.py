from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.design.evaluation import stored_evaluation
from annotation.design.study_wording import still_in_english
from annotation.design.wording_file import store_wording, wording_file
from generation.errors import UserError
from generation.inputs.files.inputs import files_beside, one_file
from ugldstudy.management import base
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Print what annotators read as one file to translate, or store such a file."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        either = parser.add_mutually_exclusive_group()
        either.add_argument("--out", type=Path, metavar="FILE", help="write the file instead of printing it")
        either.add_argument("--use", metavar="FILE", help="store the file, once it is filled in")

    def handle(self, name: str, out: Path | None, use: str | None, **_: Any) -> None:
        study = find_study(name)
        if use:
            study = store_wording(study, one_file(files_beside(Path()), use), base.ACTOR)
            self.say("Stored the wording.")
        elif not out:
            self.stdout.write(wording_file(study))
        elif out.exists():
            raise UserError(f"{out} exists, and may hold someone's translation. Give another name.")
        else:
            out.write_text(wording_file(study), encoding="utf-8")
            self.say(f"Wrote {out}. Once it is translated: ugldstudy wording {name} --use {out}")
        if english := still_in_english(study, stored_evaluation(study)):
            self.say(f"Still in English: {', '.join(english)}.")
