from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from ugldstudy.backups.restore import restore
from ugldstudy.management import base


class Command(base.Command):
    help = "Add the studies and accounts of a backup to this database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, file: Path, **_: Any) -> None:
        self.print(f"Restored: {', '.join(restore(file)) or 'no studies'}")
