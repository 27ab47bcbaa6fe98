"""Accounts without a default password."""

import secrets
from datetime import timedelta
from ipaddress import ip_address

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from generation.errors import UserError


def first_account_token() -> str | None:
    """The secret in the link that makes the first administrator. It stops working once there is one."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


def issue_password(username: str, *, administrator: bool) -> tuple[User, str]:
    """Makes or activates the account if need be, and gives it a new random password."""
    user, password = User.objects.filter(username=username).first() or User(username=username), random_password()
    user.set_password(password)
    user.is_active = True
    user.is_superuser = user.is_staff = administrator or user.is_superuser
    try:
        user.full_clean()
    except ValidationError as error:
        raise UserError(" ".join(error.messages)) from None
    user.save()
    return user, password


def random_password() -> str:
    return secrets.token_urlsafe(12)


def locked_out() -> set[str]:
    """The usernames that cannot log in from some address just now."""
    recent = AccessAttempt.objects.filter(attempt_time__gt=timezone.now() - timedelta(hours=settings.AXES_COOLOFF_TIME))
    locked = recent.filter(failures_since_start__gte=settings.AXES_FAILURE_LIMIT)
    return {attempt.username for attempt in locked if attempt.username}


@receiver(pre_save, sender=User)
def _lift_lock_out(instance: User, **details: object) -> None:
    """Guesses at an old password say nothing about a new one, wherever it is set."""
    if not User.objects.filter(pk=instance.pk, password=instance.password).exists():
        AccessAttempt.objects.filter(username=instance.username).delete()


def address_behind_proxy(request: HttpRequest) -> str:
    """Who is trying to log in. By the proxy's own address, a stranger's guesses would lock a researcher out."""
    # The proxy adds the last entry; the visitor may have made up the others.
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    try:
        return str(ip_address(forwarded))
    except ValueError:
        return request.META["REMOTE_ADDR"]
