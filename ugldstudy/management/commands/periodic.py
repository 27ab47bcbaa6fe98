import threading
from typing import Any

from ugldstudy.management import base
from ugldstudy.serving import run_periodic


class Command(base.Command):
    help = "Sync with Prolific every minute. serve does this by itself."

    def handle(self, **_: Any) -> None:
        run_periodic(threading.Event())
