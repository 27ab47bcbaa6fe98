"""What every command shares: a prepared database, plain errors, and the two consoles."""

import signal
from collections.abc import Iterable
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import OperationalError
from rich.console import Console

from generation.errors import UserError
from generation.presentation.tables import Table, printable
from generation.presentation.terminal import print_table
from ugldstudy.server.database import prepare_database

ACTOR = "command line"  # in the log of who did what
UNWRAPPED = 400  # a pipe or a file has no width, and its tables should not be folded


class Command(BaseCommand):
    requires_system_checks: list[str] = []  # they import every page, which costs seconds
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }
    uses_database = True

    def run_from_argv(self, argv: list[str]) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):  # a scheduler's stop is as clean as Ctrl-C
            signal.signal(stop, signal.default_int_handler)
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.uses_database:
                prepare_database()
            return super().execute(*args, **options)
        except OperationalError as error:
            reason = str(error).strip().splitlines()[0]
            raise UserError(f"The database cannot be used: {reason}. Check DATABASE_URL or the data folder.") from None
        except UnicodeEncodeError as error:
            text = ascii(error.object[max(0, error.start - 20) : error.end + 20])
            raise UserError(f"{text} cannot be written as {error.encoding}. Type or rename it afresh.") from None
        except BrokenPipeError:
            return None  # the reader has seen enough
        except OSError as error:
            raise UserError(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.") from None

    def say(self, text: str) -> None:
        """For progress and warnings, which go to standard error."""
        self.stderr.write(printable(text), style_func=str)

    def print(self, *lines: str) -> None:
        for line in lines:
            self.stdout.write(printable(line))

    def print_tables(self, tables: Iterable[Table], *, stderr: bool = False) -> None:
        console = Console(file=(self.stderr if stderr else self.stdout)._out, width=None)
        console.width = console.width if console.is_terminal else UNWRAPPED
        for table in tables:
            print_table(table, console)


class StudyCommand(Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the study's name")
