"""A large export, made by a worker and kept in the database until someone fetches it."""

import tempfile
import threading
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import IO, Any

from django.db.models.functions import Coalesce, Now

from generation.bulk import delete_in_turns, in_turns
from generation.models import Task
from generation.presentation.archive import write_zip
from generation.presentation.formats import ExportFile
from generation.tasks.kinds import task_kind
from generation.tasks.leases import LeaseLost
from generation.tasks.timer import repeating
from generation.tasks.worker import PROGRESS_EVERY_SECONDS, Run
from ugldstudy.exports.files import export_study
from ugldstudy.studies.stamps import stamp_of

PART_BYTES = 2**16
KEPT_FOR = timedelta(hours=1)  # briefly, since it may hold the answers of someone who has withdrawn since


@task_kind("export")
def make_export(run: Run) -> dict[str, Any]:
    """Returns its size, and the stamp of the study that it was made from."""
    stamp = stamp_of(run.study)
    run.study.refresh_from_db()  # so that all of it is newer than the stamp
    with tempfile.TemporaryFile() as archive:
        _write(run, archive)
        return {"stamp": stamp, "bytes": store_export(run, archive)}


def store_export(run: Run, archive: IO[bytes]) -> int:
    """Keeps a zip that has just been written, and returns its size."""
    delete_in_turns(run.task.export_parts.all())  # those of a worker that died
    size = archive.tell()
    archive.seek(0)
    for parts in in_turns(iter(lambda: archive.read(PART_BYTES), b"")):
        run.progress(archive.tell(), size, "Storing the zip")
        with run.storing():
            for part in parts:
                run.task.export_parts.create(data=part)
    return size


def read_export(task: Task) -> Iterator[bytes]:
    parts = task.export_parts
    for key in parts.values_list("pk", flat=True):
        yield bytes(parts.get(pk=key).data)


def forget_old_exports() -> None:
    ended = Task.objects.filter(kind=make_export.name).exclude(state__in=Task.OPEN)
    delete_in_turns(ended.alias(ended_at=Coalesce("lease_until", "created_at")).filter(ended_at__lt=Now() - KEPT_FOR))


def _write(run: Run, archive: IO[bytes]) -> None:
    """Progress is noted from a thread, because the files are written from open queries."""
    cancelled, current, written = threading.Event(), "study.toml", 0

    def note_progress() -> None:
        try:
            run.progress(0, 0, f"Writing {current}, with {written / 2**20:,.1f} MB so far")
        except LeaseLost:
            cancelled.set()

    def watched(name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal current, written
        current = name
        for chunk in chunks:
            if cancelled.is_set():
                raise LeaseLost
            written += len(chunk)
            yield chunk

    with repeating(PROGRESS_EVERY_SECONDS, note_progress):
        write_zip((ExportFile(name, watched(name, chunks)) for name, chunks in export_study(run.study)), archive)
