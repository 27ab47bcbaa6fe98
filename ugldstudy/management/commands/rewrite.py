import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from generation.errors import UserError
from generation.inputs.files.inputs import files_beside
from generation.inputs.sources import read_every_sentence
from generation.results.recipe import python_for
from generation.spec import SourcesSpec
from ugldstudy.management import base
from ugldstudy.management.progress_bar import wait_for_task
from ugldstudy.studies.creation import find_study
from ugldstudy.studies.rewriting import find_condition, queue_rewriting


class Command(base.StudyCommand):
    help = "Rewrite a file's sentences with one of a study's settings, as JSON Lines."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", nargs="?", help="a sentence on each line or row, in any format that sources take")
        parser.add_argument("--system", required=True, help="the generated system whose setting is used, as in: strong")
        parser.add_argument("--column", help="its name or number, if the file is a table")
        parser.add_argument("--sheet", help="if the file is a workbook with several: one's name, or all")
        parser.add_argument("--encoding", help="such as cp1251, if its letters come out wrong")
        parser.add_argument("--split", choices=["lines", "sentences"], default="lines", help="sentences for documents")
        parser.add_argument("--python", action="store_true", help="print a script that does this with transformers")

    def handle(self, name: str, file: str | None, system: str, python: bool, **options: Any) -> None:
        study = find_study(name)
        condition = find_condition(study, system)
        if python:
            return self.stdout.write(python_for(condition))
        if not file:
            raise UserError("Give the file whose sentences are to be rewritten, or --python.")
        spec = SourcesSpec(file=file, **{key: options[key] for key in ("column", "sheet", "encoding", "split")})
        sources, reading = read_every_sentence(spec, study.language, files_beside(Path()))
        self.say(reading)
        task = queue_rewriting(study, system, sources)
        for record in wait_for_task(task):
            self.stdout.write(json.dumps(record))  # in ASCII, since many readers take U+2028 for a line's end
        return None
