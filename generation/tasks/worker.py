"""A worker claims tasks and does them. The embedded worker and the Celery worker are both this class."""

import gc
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from generation.errors import DeviceLost, UserError, is_device_lost
from generation.models import LanguageModel, Study, Task, WorkerStatus
from generation.tasks import leases
from generation.tasks.calibration import calibrate_waiting_models
from generation.tasks.kinds import kind_named
from generation.tasks.process import prepare_process
from generation.tasks.timer import repeating

if TYPE_CHECKING:
    from generation.tasks.writer import Engine, Writer

log = logging.getLogger(__name__)

PROGRESS_EVERY_SECONDS = 0.5


class Worker:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._busy = threading.Lock()
        self._engine: Engine | None = None
        self._device = ""
        self._reported_at = -float("inf")

    def find_device(self, gpus: int = 0) -> None:
        """Says now, and not with the first model, where this worker computes. It fails without that many GPUs."""
        prepare_process()
        from generation.decoding.hardware import usable_device

        self._device = usable_device(gpus)
        log.info("Working on %s", self._device)

    def poll(self, seconds: float, *, until_empty: bool = False) -> None:
        """Look for work at this interval until asked to stop."""
        while not self.stopping.is_set():
            self.drain()
            # A task that another worker holds may yet come back, or unlock those that wait for tau.
            with suppress(DatabaseError):  # the next round says so, and reconnects
                if until_empty and not Task.objects.open().exists():
                    return
            self.stopping.wait(seconds)

    def drain(self, study: Study | None = None) -> None:
        """Do the tasks of one study, or of all, until none is free. A second caller returns at once."""
        if not self._busy.acquire(blocking=False):
            return
        try:
            while not self.stopping.is_set():
                self._report()
                calibrate_waiting_models()
                if not self.run_next(study.tasks.all() if study else Task.objects.all()):
                    break
        except DatabaseError as error:
            log.warning("The database cannot be reached; trying again shortly: %s", error)
            connection.close()
        finally:
            self._busy.release()

    def retire(self) -> None:
        """Hand back the current task and sign off."""
        self.stopping.set()
        with self._busy, suppress(DatabaseError):
            WorkerStatus.objects.filter(name=self._name).delete()

    def run_next(self, tasks: QuerySet[Task]) -> bool:
        """Runs the most urgent of these tasks, and records how it ended. False if none is free."""
        task = leases.claim(tasks, self._engine.location if self._engine else "")
        if task is None:
            return False
        log.info("Task %s, attempt %s: %s for %s", task.pk, task.attempts, task.kind, task.study or "the site")
        # The lease is renewed from a thread, because a download or a single step may outlast it.
        with suppress(leases.LeaseLost), repeating(settings.LEASE_SECONDS / 4, lambda: self._renew(task)):
            try:
                leases.finish(task, self._work(task))
            except (leases.LeaseLost, DatabaseError):
                raise
            except UserError as error:
                log.info("Task %s failed: %s", task.pk, error)
                leases.fail(task, str(error), retry=False)
            except Exception as error:
                log.exception("Task %s failed", task.pk)
                with suppress(leases.LeaseLost):
                    leases.fail(task, f"The worker failed with {type(error).__name__}: {error}", retry=True)
                if is_device_lost(error):  # any further task would fail here, whatever it is
                    raise DeviceLost from error
            except BaseException:  # Ctrl-C, or a restart: the next worker need not wait for the lease to run out
                with suppress(leases.LeaseLost, DatabaseError):
                    leases.release(task)
                raise
        return True

    def _work(self, task: Task) -> object:
        """Cancelling a task may delete the rows that it works on, and the error that follows is no failure."""
        try:
            return kind_named(task.kind).work(Run(task, self), **task.arguments)
        except Exception as error:
            if not is_device_lost(error):
                leases.renew(task)  # raises LeaseLost if it was cancelled
            raise

    def _writer(self, model: LanguageModel) -> "Writer":
        prepare_process()
        from generation.tasks.writer import Engine, Writer

        if self._engine and not self._engine.serves(model):
            self._engine = None
            gc.collect()  # two models may not fit at once
        if not self._engine:
            log.info("Loading %s", model.location)
            try:
                self._engine = Engine.open(model)
            except UserError as error:  # its other tasks would only fail in the same way
                model.tasks.filter(state=Task.State.QUEUED).update(state=Task.State.FAILED, error=str(error))
                raise
            self._reported_at = -float("inf")
        return Writer(model, self._engine)

    def _renew(self, task: Task) -> None:
        with suppress(leases.LeaseLost):  # the task itself finds out when it next stores
            leases.renew(task)
        self._report()

    @property
    def _name(self) -> str:
        return f"{socket.gethostname()}:{os.getpid()}"

    def _report(self) -> None:
        if time.monotonic() - self._reported_at < settings.LEASE_SECONDS / 6:
            return
        self._reported_at, engine = time.monotonic(), self._engine
        status = {"device": engine.device, "model": engine.location} if engine else {"device": self._device}
        WorkerStatus.objects.update_or_create(name=self._name, defaults={"seen_at": Now(), **status})
        WorkerStatus.objects.filter(seen_at__lt=Now() - timedelta(days=1)).delete()


class Run:
    """What a task's function is given. Once the task is cancelled, these methods raise `LeaseLost`."""

    def __init__(self, task: Task, worker: Worker) -> None:
        self.task, self._worker, self._noted_at = task, worker, -float("inf")

    @property
    def study(self) -> Study:
        assert self.task.study is not None
        return self.task.study

    @property
    def stopping(self) -> bool:
        return self._worker.stopping.is_set()

    def progress(self, done: int, total: int, note: str = "") -> None:
        """Cheap enough to call at every step. It writes, so not from inside a query's `iterator()`."""
        if self.stopping or time.monotonic() - self._noted_at >= PROGRESS_EVERY_SECONDS:
            leases.renew(self.task, done=done, total=total, note=note)
            self.give_way()
            self._noted_at = time.monotonic()

    def give_way(self) -> None:
        """Hands the task back if the worker is stopping. A model's work can take hours, so quick tasks cut in."""
        if self.stopping:
            leases.release(self.task)
            raise leases.LeaseLost
        if self.task.priority != Task.Priority.LIGHT:
            needs_no_reload = Q(priority=Task.Priority.TRIAL, model=self.task.model_id)
            self._worker.run_next(Task.objects.filter(Q(priority=Task.Priority.LIGHT) | needs_no_reload))

    @contextmanager
    def storing(self, *, for_good: bool = False) -> Iterator[None]:
        """A transaction that happens only while this worker holds the lease.

        What is stored `for_good` is not done again after a death, so earlier deaths no longer count against the task.
        """
        with transaction.atomic():
            leases.renew(self.task, **({"attempts": 1} if for_good else {}))
            yield

    def writer(self, model: LanguageModel | None = None) -> "Writer":
        """For the task's own model, unless another is given. The worker loads it if need be."""
        model = model or self.task.model
        assert model is not None
        return self._worker._writer(model)


def run_here(task: Task) -> None:
    """For one so small that waiting for a worker would take longer. If a worker has it already, this only refreshes."""
    Worker().run_next(Task.objects.filter(pk=task.pk))
    task.refresh_from_db()
