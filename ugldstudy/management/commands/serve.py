from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from ugldstudy.accounts.passwords import first_account_token
from ugldstudy.management import base
from ugldstudy.server.embedded import listen, serve


class Command(base.Command):
    help = "Run the site and, without a broker, a worker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, help="default: that of UGLDSTUDY_URL, or 8000")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")

    def handle(self, host: str, port: int | None, **_: Any) -> None:
        listener = listen(host, port)
        self.print(f"Dashboard: {settings.PUBLIC_URL}/")
        if token := first_account_token():
            self.print(f"Make the first account: {settings.PUBLIC_URL}{reverse('first-account', args=[token])}")
        else:
            self.say("To make an account, or to reset a password: ugldstudy account NAME")
        self.stdout.flush()
        serve(listener)
