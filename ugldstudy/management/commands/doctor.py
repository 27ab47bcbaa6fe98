from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.management.base import CommandParser

from generation.errors import UserError
from generation.models import LanguageModel
from ugldstudy.management import base
from ugldstudy.server import doctor


class Command(base.Command):
    help = "Check this machine's devices, models, database, broker and address."
    uses_database = False  # whether it can be used is one of the findings

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--model", action="append", default=[], metavar="ID", help="check this model, and not the studies' own"
        )

    def handle(self, model: list[str], **_: Any) -> None:
        self.problems: list[str] = []
        self.check_that("devices", doctor.check_devices)
        self.check_that("driver", doctor.check_driver)
        models = [(location, "") for location in model]
        if self.check_that("database", doctor.check_database):
            self.check_that("workers", doctor.check_workers)
            models = models or sorted(set(LanguageModel.objects.values_list("location", "revision")))
        for location, revision in models:
            self.check_that("model", partial(doctor.check_model, location, revision))
        if not models:
            self.check_that("model", lambda: "None was checked. Name one with --model ID.")
        self.check_that("broker", doctor.check_broker)
        self.check_that("address", doctor.check_address)
        if self.problems:
            raise UserError(f"To be mended, as described above: {', '.join(dict.fromkeys(self.problems))}.")

    def check_that(self, name: str, check: Callable[[], str]) -> bool:
        try:
            verdict, finding = "ok", check()
        except UserError as error:
            verdict, finding = "PROBLEM", str(error)
            self.problems.append(name)
        self.print(f"{verdict:<9}{name:<10}{finding}")
        return verdict == "ok"
