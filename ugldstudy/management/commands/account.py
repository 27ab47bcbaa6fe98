from typing import Any

from django.core.management.base import CommandParser

from ugldstudy.accounts.passwords import first_account_token, issue_password
from ugldstudy.management import base


class Command(base.Command):
    help = "Make a researcher's account, or reset its password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--admin", action="store_true", help="sees every study; the first account always does")

    def handle(self, username: str, admin: bool, **options: Any) -> None:
        _, password = issue_password(username, administrator=admin or first_account_token() is not None)
        self.print(f"Username: {username}", f"Password: {password}")
