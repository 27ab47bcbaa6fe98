"""Who may work on a task. Every change is one conditional UPDATE, timed by the database's own clock."""

import uuid
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Case, Exists, Expression, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce, Now

from generation.models import Task

MAX_ATTEMPTS = 3
GIVEN_UP = (
    f"The worker died on this {MAX_ATTEMPTS} times, most often for lack of memory. If it was writing texts, "
    "lower max_new_tokens or use a smaller model, and try again."
)

EXPIRED = Q(state=Task.State.RUNNING, lease_until__lt=Now())
FREE = Q(state=Task.State.QUEUED) | EXPIRED


class LeaseLost(Exception):
    """The task was cancelled, or went to another worker."""


def claim(tasks: QuerySet[Task], loaded_location: str = "") -> Task | None:
    """Lease the most urgent of `tasks`. Among equals, work for the model that is already in memory comes first."""
    if (hopeless := Task.objects.filter(EXPIRED, attempts__gte=MAX_ATTEMPTS)).exists():
        hopeless.update(state=Task.State.FAILED, error=GIVEN_UP)
    writing = Task.objects.open().filter(study=OuterRef("study"), priority=Task.Priority.WRITING)
    candidates = (
        tasks.filter(FREE)
        .exclude(waits_for=Task.Wait.TAU, model__tau=None)
        .exclude(Exists(writing), waits_for=Task.Wait.TEXTS)
        .order_by("priority", Case(When(model__location=loaded_location, then=0), default=1), "id")
    )
    while task := candidates.first():
        lease = uuid.uuid4()
        if Task.objects.filter(FREE, pk=task.pk).update(
            state=Task.State.RUNNING,
            lease=lease,
            lease_until=_deadline(),
            attempts=F("attempts") + 1,
            started_at=Coalesce("started_at", Now()),
        ):
            task.lease, task.attempts = lease, task.attempts + 1
            return task
    return None


def renew(task: Task, **changes: Any) -> None:
    _update(task, lease_until=_deadline(), **changes)


def finish(task: Task, result: object = None) -> None:
    _update(task, state=Task.State.DONE, error="", result=result)


def release(task: Task) -> None:
    """Hand the task back through no fault of its own."""
    _update(task, state=Task.State.QUEUED, attempts=F("attempts") - 1)


def fail(task: Task, error: str, *, retry: bool) -> None:
    again = retry and task.attempts < MAX_ATTEMPTS
    _update(task, state=Task.State.QUEUED if again else Task.State.FAILED, error=error)


def _update(task: Task, **changes: Any) -> None:
    if not Task.objects.filter(pk=task.pk, lease=task.lease, state=Task.State.RUNNING).update(**changes):
        raise LeaseLost


def _deadline() -> Expression:
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)
