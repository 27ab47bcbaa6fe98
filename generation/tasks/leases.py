"""Who may work on a job. Every change is one conditional UPDATE, timed by the database's own clock."""

import uuid
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import Case, Exists, Expression, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce, Now

from generation.models import Errand, Job, Leased, Output

MAX_ATTEMPTS = 3
EXPIRED = Q(state=Leased.State.RUNNING, lease_until__lt=Now())
FREE = Q(state=Leased.State.QUEUED) | EXPIRED

Work = TypeVar("Work", Job, Errand)


class LeaseLost(Exception):
    """The job was cancelled, or went to another worker."""


def claim(jobs: QuerySet[Job], loaded_location: str = "") -> Job | None:
    """Lease the most urgent of `jobs`: trials first, then work for the model that is already in memory."""
    _give_up(
        Job.objects.all(),
        f"The worker died on this batch {MAX_ATTEMPTS} times, most often for lack of memory. "
        "Lower max_new_tokens or use a smaller model, then generate again.",
    )
    urgency = Case(When(trial__isnull=False, then=0), When(model__location=loaded_location, then=1), default=2)
    return _take_first(jobs.filter(Q(needs_tau=False) | Q(model__tau__isnull=False)).order_by(urgency, "id"))


def claim_errand(errands: QuerySet[Errand]) -> Errand | None:
    """Lease the oldest of `errands`, and those that need no model first."""
    _give_up(Errand.objects.all(), f"The worker died on this {MAX_ATTEMPTS} times, most often for lack of memory.")
    writing = Job.objects.filter(model__study=OuterRef("study"), state__in=Job.OPEN, trial__isnull=True)
    return _take_first(errands.exclude(Exists(writing), after_texts=True).order_by("loads_model", "id"))


def renew(job: Job | Errand, **changes: Any) -> None:
    _update(job, lease_until=_deadline(), **changes)


def store(job: Job, outputs: Sequence[Output]) -> None:
    with transaction.atomic():
        # Attempts count deaths without progress, so a long job survives any number of restarts.
        _update(job, lease_until=_deadline(), **({"attempts": 1} if outputs else {}))
        Output.objects.bulk_create(outputs, ignore_conflicts=True)


def finish(job: Job) -> None:
    _update(job, state=Job.State.DONE, error="", **({"trial": job.trial} if job.trial else {}))


def finish_errand(errand: Errand, result: object) -> None:
    _update(errand, state=Errand.State.DONE, error="", result=result)


def release(job: Job | Errand) -> None:
    """Hand the job back through no fault of its own."""
    _update(job, state=Job.State.QUEUED, attempts=F("attempts") - 1)


def fail(job: Job | Errand, error: str, *, retry: bool) -> None:
    again = retry and job.attempts < MAX_ATTEMPTS
    _update(job, state=Job.State.QUEUED if again else Job.State.FAILED, error=error)


def _give_up(rows: QuerySet[Work], error: str) -> None:
    if (hopeless := rows.filter(EXPIRED, attempts__gte=MAX_ATTEMPTS)).exists():
        hopeless.update(state=Leased.State.FAILED, error=error)


def _take_first(candidates: QuerySet[Work]) -> Work | None:
    while job := candidates.filter(FREE).first():
        lease = uuid.uuid4()
        if candidates.model.objects.filter(FREE, pk=job.pk).update(
            state=Leased.State.RUNNING,
            lease=lease,
            lease_until=_deadline(),
            attempts=F("attempts") + 1,
            started_at=Coalesce("started_at", Now()),
        ):
            job.lease, job.attempts = lease, job.attempts + 1
            return job
    return None


def _update(job: Job | Errand, **changes: Any) -> None:
    if not type(job).objects.filter(pk=job.pk, lease=job.lease, state=Job.State.RUNNING).update(**changes):
        raise LeaseLost


def _deadline() -> Expression:
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)
