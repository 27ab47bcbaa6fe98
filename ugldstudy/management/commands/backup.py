from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ugldstudy.backups.backup import back_up
from ugldstudy.management import base
from ugldstudy.studies.creation import find_study


class Command(base.Command):
    help = "Save studies and accounts to one file, while the site runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")
        parser.add_argument("--study", metavar="NAME", help="only this study and its people")

    def handle(self, file: Path, study: str | None, **_: Any) -> None:
        names = back_up(file, find_study(study) if study else None)
        self.print(f"Saved to {file}: {', '.join(names) or 'no studies'}")
