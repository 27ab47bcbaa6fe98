"""Usernames that differ only in case name one account, so that a study is never shared with a look-alike."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError


def find_account(username: str) -> User | None:
    """The exact spelling comes first. Case is folded here, since SQLite folds only the letters of English."""
    alike = (user for user in User.objects.order_by("pk") if _folded(user.username) == _folded(username))
    return User.objects.filter(username=username).first() or next(alike, None)


def refuse_look_alike(username: str) -> None:
    """A validator for the username. The field's own uniqueness refuses an exact repeat."""
    if (known := find_account(username)) and known.username != username:
        raise ValidationError(f'The account "{known}" exists already. Usernames must differ in more than their case.')


def _folded(username: str) -> str:
    return User.normalize_username(username).casefold()
