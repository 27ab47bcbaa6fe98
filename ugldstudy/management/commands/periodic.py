import threading
from typing import Any

from django.core.management.base import CommandParser

from generation.errors import UserError
from ugldstudy.management import base
from ugldstudy.server.periodic import ran_lately, run_periodic


class Command(base.Command):
    help = "Sync with Prolific every minute. serve does this by itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--check", action="store_true", help="only check that it has run here lately")

    def handle(self, check: bool, **_: Any) -> None:
        if not check:
            run_periodic(threading.Event())
        elif not ran_lately():
            raise UserError("The periodic job has not finished a round in this data folder lately.")
