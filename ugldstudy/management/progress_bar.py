"""Waiting in the terminal for a study's texts or for a task, with a progress bar."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import QuerySet
from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from generation.errors import DeviceLost, UserError
from generation.models import Study, Task
from generation.tasks.batches import queue_missing
from generation.tasks.progress import WritingProgress, live_workers, writing_progress
from generation.tasks.timer import repeating
from generation.tasks.worker import Worker

REDRAW_SECONDS = 1.0
LOG_SECONDS = 15.0  # between lines, where there is no terminal to redraw
PATIENCE_SECONDS = 10.0


class Measure(NamedTuple):
    active: bool
    done: int
    total: int
    text: str


def generate_and_wait(study: Study) -> WritingProgress:
    queue_missing(study)

    def measure() -> Measure:
        progress = writing_progress(study)
        return Measure(progress.active, progress.done, progress.total, str(progress))

    try:
        _wait(lambda worker: worker.drain(study), measure, study.tasks.all())
    except KeyboardInterrupt:
        Console(stderr=True).print(
            f"Stopped. Finished texts are kept; run ugldstudy generate {study.name} to carry on."
        )
        raise
    progress = writing_progress(study)
    if not progress.complete:
        reason = " ".join(progress.failures) or "Generation was cancelled."
        raise UserError(f"{reason} {progress.done:,} of {progress.total:,} texts are written and kept.")
    return progress


def wait_for_task(task: Task, *, here: bool = False) -> Any:
    """Returns its result. Ctrl-C cancels it. With `here`, it needs no worker even where there is a broker."""
    row = Task.objects.filter(pk=task.pk)

    def measure() -> Measure:
        now = row.first() or Task(state=Task.State.CANCELLED)  # its study was deleted
        return Measure(now.is_open, now.done, now.total, now.note or "starting")

    try:
        _wait(lambda worker: worker.run_next(row), measure, row, here=here)
    except KeyboardInterrupt:
        row.cancel()
        raise
    if finished := row.filter(state=Task.State.DONE).first():
        return finished.result
    failed = row.filter(state=Task.State.FAILED).first()
    raise UserError(failed.error if failed else "It was cancelled.")


def _wait(
    work: Callable[[Worker], object], measure: Callable[[], Measure], tasks: QuerySet[Task], *, here: bool = False
) -> None:
    """Without a broker this process works too, beside any other worker."""
    worker, console, here = Worker(), Console(stderr=True), here or not settings.CELERY_BROKER_URL
    warn_at: float | None = time.monotonic() + PATIENCE_SECONDS
    failed_before = list(tasks.filter(state=Task.State.FAILED).values_list("pk", flat=True))
    try:
        with _progress_bar(measure, console):
            while True:
                if here:
                    work(worker)
                if not measure().active:
                    break
                if not here and warn_at and time.monotonic() > warn_at and not live_workers():
                    console.print("No worker is running. Start one with: ugldstudy worker")
                    warn_at = None
                time.sleep(REDRAW_SECONDS)
    except DeviceLost:
        # The command would queue it anew when it starts again, and so never end.
        if given_up := tasks.filter(state=Task.State.FAILED).exclude(pk__in=failed_before).first():
            raise UserError(f"The GPU failed {given_up.attempts} times on one task. {given_up.error}") from None
        raise
    finally:
        worker.retire()


@contextmanager
def _progress_bar(measure: Callable[[], Measure], console: Console) -> Iterator[None]:
    bar = Bar(
        BarColumn(), TextColumn("{task.description}"), console=console, transient=True, disable=not console.is_terminal
    )
    task = bar.add_task("starting")

    def redraw() -> None:
        progress = measure()
        bar.update(task, completed=progress.done, total=progress.total or None, description=progress.text)
        if not console.is_terminal:
            console.print(progress.text, markup=False)

    with bar, repeating(REDRAW_SECONDS if console.is_terminal else LOG_SECONDS, redraw):
        yield
