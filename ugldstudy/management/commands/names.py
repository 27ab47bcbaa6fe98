from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from annotation.design.display_names import choose_example, nameable, set_names
from generation.presentation.names import NAMED
from generation.presentation.tables import Table
from ugldstudy.management import base
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Set what tables, figures and sentences call things, and the example. The data files keep their names."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        for what in NAMED:
            explained = f'show this {what} under another name; "" undoes it'
            parser.add_argument(
                f"--{what}", nargs=2, action="append", default=[], metavar=("NAME", "SHOWN"), help=explained
            )
        example = parser.add_mutually_exclusive_group()
        example.add_argument("--example", type=int, metavar="N", help="make source N the example table")
        example.add_argument("--example-by-rule", action="store_true", help="undo that")

    def handle(self, name: str, example: int | None, example_by_rule: bool, **given: Any) -> None:
        study = find_study(name)
        with transaction.atomic():
            set_names(study, {what: dict(given[what]) for what in NAMED}, base.ACTOR)
            if example is not None or example_by_rule:
                choose_example(study, example, base.ACTOR)
        table = Table("Display names", ["What", "Name", "Shown as"], labels=3)
        for what, own in nameable(study).items():
            for known in own:
                table.add(what, known, study.display_names.get(what, {}).get(known, ""))
        if study.generates:
            chosen = f"source {study.example_source}" if study.example_source else "the source with most room to move"
            table.notes = [f"The example is {chosen}."]
        self.print_tables([table])
