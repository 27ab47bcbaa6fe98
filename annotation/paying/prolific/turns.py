"""One change on Prolific at a time for a study, so that two clicks do not send it twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from annotation.models import Protocol
from generation.errors import UserError

LONGEST_TURN = timedelta(minutes=10)  # after which the process that took it must have died


@contextmanager
def only_change(protocol: Protocol) -> Iterator[None]:
    """It holds no lock of the database while Prolific answers."""
    stored, now = Protocol.objects.filter(pk=protocol.pk), timezone.now()
    if not stored.exclude(busy_since__gt=now - LONGEST_TURN).update(busy_since=now):
        raise UserError("An earlier request to Prolific is still under way, so this one was not sent. Reload soon.")
    try:
        yield
    finally:
        stored.update(busy_since=None)
