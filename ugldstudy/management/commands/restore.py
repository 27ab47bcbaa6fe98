from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandParser

from ugldstudy.backups.restore import restore
from ugldstudy.management import base


class Command(base.Command):
    help = "Add the studies and accounts of a backup to this database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")
        parser.add_argument(
            "--study", action="append", default=[], metavar="NAME", help="only this study and its people; repeatable"
        )

    def handle(self, file: Path, study: list[str], **_: Any) -> None:
        before = list(User.objects.values_list("pk", flat=True))
        self.print(f"Restored: {', '.join(restore(file, study)) or 'no studies'}")
        if added := User.objects.filter(is_active=False).exclude(pk__in=before).order_by("username"):
            self.say(
                f"These accounts were added deactivated: {', '.join(map(str, added))}. An administrator can activate "
                "them, or hand their studies over, under Accounts."
            )
