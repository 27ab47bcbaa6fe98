"""What a page is slow to work out from a study: done once for each change, and by a worker if the study is large.

The work is always a task, whose lease keeps simultaneous requests from doing it twice. It gives named parts, such as a
report's tables and each of its figures, so that a request reads only those that it sends.
"""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import wraps
from typing import Any

from django.db import Error as DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from annotation.size import count_rows, is_small, run_if_small
from generation.errors import UserError
from generation.models import Study, Task, WorkerStatus
from generation.tasks.kinds import TaskKind, Work
from generation.tasks.progress import live_workers
from generation.tasks.worker import Run
from ugldstudy.models import Computed
from ugldstudy.studies.stamps import program_stamp, stamp_for_pages

Parts = dict[str, Any]
MAIN = "main"  # the part that every computation gives
ANOTHER_PROGRAM = (
    "The worker runs another version of ugldstudy than the site, or has another UGLDSTUDY_SCORING_MODEL. "
    "Restart both with the same."
)


@dataclass(frozen=True)
class Cached:
    """What was last worked out, if anything. Unless it is current, something newer is coming or there is an error."""

    kind: TaskKind
    study: Study
    at: datetime | None = None
    is_current: bool = False
    error: str = ""
    unstored: Parts = field(default_factory=dict)

    def part(self, name: str = MAIN) -> Any:
        """None if there is none."""
        if self.unstored or not self.at:
            return self.unstored.get(name)
        return _stored(self.kind.name, self.study, name).values_list("value", flat=True).first()

    def parts(self, names: Sequence[str]) -> list[Any]:
        """In one query, without those that there are not."""
        found = self.unstored
        if not found:
            stored = Computed.objects.filter(study=self.study, name__in=[f"{self.kind.name}/{name}" for name in names])
            found = {name.partition("/")[2]: value for name, value in stored.values_list("name", "value")}
        return [found[name] for name in names if name in found]

    @property
    def current(self) -> Any:
        return self.part() if self.is_current else None

    @property
    def is_coming(self) -> bool:
        return not (self.is_current or self.error)

    @property
    def workers(self) -> QuerySet[WorkerStatus]:
        return live_workers()


def caching(compute: Callable[[Study], Parts]) -> Work:
    """Goes under `@task_kind`. The parts must fit in JSON, and depend on neither the time nor who is asking."""

    @wraps(compute)
    def work(run: Run, asked_at_stamp: str) -> None:
        if not asked_at_stamp.startswith(program_stamp()):
            raise UserError(ANOTHER_PROGRAM)
        study, kind, at, stamp = run.study, run.task.kind, timezone.now(), stamp_for_pages(run.study)
        if _stored(kind, study, MAIN).filter(stamp=stamp).exists():
            return
        parts = compute(Study.objects.get(pk=study.pk))  # read again, so that all of it is newer than the stamp
        if stamp_for_pages(study) != stamp:
            stamp = program_stamp()  # it may mix two states, so it is current for neither
        with run.storing():
            Computed.objects.filter(study=study, name__startswith=f"{kind}/").delete()
            Computed.objects.bulk_create(
                Computed(study=study, name=f"{kind}/{name}", stamp=stamp, at=at, value=value)
                for name, value in parts.items()
            )

    return work


def read_cached(kind: TaskKind, study: Study) -> Cached:
    """Starts the work if the study has changed, and waits for it only if it is small."""
    stamp, tasks = stamp_for_pages(study), kind.tasks(study)
    last = _last(kind, study, stamp)
    if last.is_current or tasks.filter(state=Task.State.RUNNING).exists():
        return last
    rows, failed = count_rows(study), tasks.filter(state=Task.State.FAILED, arguments__asked_at_stamp=stamp)
    try:
        if not failed.exists():
            with suppress(Task.DoesNotExist):  # another request has seen it end, and deleted it
                waiting = tasks.filter(state__in=Task.OPEN).first()
                run_if_small(waiting or kind.queue(study, asked_at_stamp=stamp), rows)
        error = failed.values_list("error", flat=True).first() or ""
        if (ended := tasks.exclude(state__in=Task.OPEN)).exists():
            ended.delete()  # so a failure is shown once, and reloading tries again
    except DatabaseError:
        if not is_small(rows):
            raise
        # A full disk need not hide the results.
        return Cached(kind, study, timezone.now(), is_current=True, unstored=inspect.unwrap(kind.work)(study))
    return replace(_last(kind, study, stamp), error=error)


def _last(kind: TaskKind, study: Study, stamp: str) -> Cached:
    """What another version of the program stored may have another shape, and so is never read."""
    rows = _stored(kind.name, study, MAIN).filter(stamp__startswith=program_stamp())
    at, own = rows.values_list("at", "stamp").first() or (None, "")
    return Cached(kind, study, at, is_current=own == stamp)


def _stored(kind: str, study: Study, part: str) -> QuerySet[Computed]:
    return Computed.objects.filter(study=study, name=f"{kind}/{part}")
