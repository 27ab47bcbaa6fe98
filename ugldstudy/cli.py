"""The one program behind `ugldstudy`, `python -m ugldstudy` and `manage.py`."""

import os
import sys

from generation.errors import DeviceLost, UserError
from generation.version import __version__

COMMANDS = {
    "Try it": ["demo"],
    "Make the texts": ["create", "generate", "score", "coverage", "tune", "clean", "rewrite"],
    "Have them rated": ["wording", "publish", "serve", "collect", "prolific", "results", "export"],
    "Plan and check": ["list", "power", "rehearse", "analyze", "inspect"],
    "Write it up, and go on": ["names", "protect"],
    "Run a server": ["doctor", "worker", "periodic", "account", "backup", "restore", "delete"],
}
DJANGO_COMMANDS_WITH_DATA = ("createsuperuser", "changepassword", "shell", "runserver")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "ugldstudy.settings"
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    environment = dict(os.environ)  # as it was before --gpu narrowed it
    try:
        _run(sys.argv[1:])
    except DeviceLost:
        print("The GPU failed, and needs a new process. The work is handed back; starting again.", file=sys.stderr)
        sys.stdout.flush()
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, load_command_class

    if arguments == ["--version"]:
        return print(__version__)
    django.setup()
    if arguments in ([], ["-h"], ["--help"], ["help"]):
        print("usage: ugldstudy COMMAND [--help]")
        for heading, names in COMMANDS.items():
            print(f"\n{heading}")
            for name in names:
                print(f"  {name:<10}{load_command_class('ugldstudy', name).help}")
        return None
    if arguments[0] in DJANGO_COMMANDS_WITH_DATA:
        from ugldstudy.server.database import prepare_database

        prepare_database()
    return execute_from_command_line(["ugldstudy", *arguments])
