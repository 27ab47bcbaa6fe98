from typing import Any

from django.core.management.base import CommandParser

from annotation.removal import delete_study
from generation.errors import UserError
from generation.tasks.progress import count_written
from ugldstudy.management import base
from ugldstudy.studies.creation import count_answered_pages, find_study


class Command(base.StudyCommand):
    help = "Delete a study for good."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--yes", action="store_true", help="needed once it has texts or is published")

    def handle(self, name: str, yes: bool, **_: Any) -> None:
        study = find_study(name)
        texts, pages = count_written(study)[0], count_answered_pages(study)
        published = hasattr(study, "protocol") and not study.simulated
        if (texts or published) and not yes:
            subject = f"{name} is published, and" if published else name
            raise UserError(
                f"{subject} has {texts:,} generated texts and {pages:,} pages of "
                "answers. Nothing was deleted. Back it up or export it, then add --yes."
            )
        delete_study(study)
        self.print(f"Deleted {name}.")
