"""Accounts without a default password."""

import secrets

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.crypto import salted_hmac

from generation.errors import UserError


def first_account_token() -> str | None:
    """The secret in the link that makes the first administrator. It stops working once there is one."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


def issue_password(username: str, *, administrator: bool) -> tuple[User, str]:
    """Makes the account if need be, and gives it a new random password."""
    user, password = (
        User.objects.filter(username=username).first() or User(username=username),
        secrets.token_urlsafe(12),
    )
    user.set_password(password)
    user.is_superuser = user.is_staff = administrator or user.is_superuser
    try:
        user.full_clean()
    except ValidationError as error:
        raise UserError(" ".join(error.messages)) from None
    user.save()
    return user, password
