"""A worker claims jobs and does them. The embedded worker and the Celery worker are both this class."""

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
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from generation.errors import UserError
from generation.models import Errand, Job, LanguageModel, Output, Study, WorkerStatus
from generation.tasks import leases
from generation.tasks.calibration import calibrate_waiting_models
from generation.tasks.process import prepare_process
from generation.tasks.timer import repeating

if TYPE_CHECKING:
    from generation.tasks.writer import Engine, Writer

log = logging.getLogger(__name__)

STORE_EVERY_SECONDS = 1.0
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
            # A job that another worker holds may yet come back, or unlock those that wait for tau.
            with suppress(DatabaseError):  # the next round says so, and reconnects
                if until_empty and not any(kind.objects.filter(state__in=kind.OPEN).exists() for kind in (Job, Errand)):
                    return
            self.stopping.wait(seconds)

    def drain(self, study: Study | None = None) -> None:
        """Do errands and jobs, of one study or of all, until none is free. A second caller returns at once."""
        if not self._busy.acquire(blocking=False):
            return
        jobs = Job.objects.filter(model__study=study) if study else Job.objects.all()
        errands = Errand.objects.filter(study=study) if study else Errand.objects.all()
        try:
            while not self.stopping.is_set() and (self.run_next(errands) or self._do_next(jobs)):
                pass
        except DatabaseError as error:
            log.warning("The database cannot be reached; trying again shortly: %s", error)
            connection.close()
        finally:
            self._busy.release()

    def retire(self) -> None:
        """Hand back the current job and sign off."""
        self.stopping.set()
        with self._busy, suppress(DatabaseError):
            WorkerStatus.objects.filter(name=self._name).delete()

    def run_next(self, errands: QuerySet[Errand]) -> bool:
        """Runs one of these errands. False if none is free."""
        errand = leases.claim_errand(errands)
        if errand is None:
            return False
        log.info("Errand %s, attempt %s: %s", errand.pk, errand.attempts, errand.work)
        with self._holding(errand, "The worker"):
            leases.finish_errand(errand, import_string(errand.work)(Run(errand, self), **errand.arguments))
        return True

    def _do_next(self, jobs: QuerySet[Job]) -> bool:
        self._report()
        calibrate_waiting_models()
        job = leases.claim(jobs, self._engine.location if self._engine else "")
        if job is None:
            return False
        log.info("Job %s, attempt %s: %s with %s", job.pk, job.attempts, job.model.study, job.model.name)
        with self._holding(job, "Generation"):
            self._do(job)
        return True

    @contextmanager
    def _holding(self, job: Job | Errand, subject: str) -> Iterator[None]:
        """Keeps the lease while the block runs, and records how it went wrong."""
        # Renewed from a thread, because a download or a single step may outlast the lease.
        with suppress(leases.LeaseLost), repeating(settings.LEASE_SECONDS / 4, lambda: self._renew(job)):
            try:
                yield
            except (leases.LeaseLost, DatabaseError):
                raise
            except UserError as error:
                log.info("%s %s failed: %s", type(job).__name__, job.pk, error)
                leases.fail(job, str(error), retry=False)
            except Exception as error:
                log.exception("%s %s failed", type(job).__name__, job.pk)
                leases.fail(job, f"{subject} failed with {type(error).__name__}: {error}", retry=True)
            except BaseException:  # Ctrl-C: the next worker need not wait for the lease to run out
                with suppress(leases.LeaseLost, DatabaseError):
                    leases.release(job)
                raise

    def _do(self, job: Job) -> None:
        writer = self._writer(job.model)
        if job.trial:
            job.trial["texts"] = writer.write_trial(job.trial)
            return leases.finish(job)
        unsaved: list[Output] = []
        stored_at = time.monotonic()
        for outputs in writer.write_missing(job):
            unsaved += outputs
            if self.stopping.is_set():
                leases.store(job, unsaved)
                return leases.release(job)
            if time.monotonic() - stored_at > STORE_EVERY_SECONDS:
                leases.store(job, unsaved)
                unsaved, stored_at = [], time.monotonic()
                # Someone is waiting at a trial, and one for this model costs no reload.
                self._do_next(Job.objects.filter(model=job.model, trial__isnull=False))
                self.run_next(Errand.objects.filter(loads_model=False))
        leases.store(job, unsaved)
        return leases.finish(job)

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
            except UserError as error:  # its other jobs would only fail in the same way
                model.jobs.filter(state=Job.State.QUEUED).update(state=Job.State.FAILED, error=str(error))
                raise
            self._reported_at = -float("inf")
        return Writer(model, self._engine)

    def _renew(self, job: Job | Errand) -> None:
        with suppress(leases.LeaseLost):  # the job itself finds out when it next stores
            leases.renew(job)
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
    """What an errand's function is given. Once the errand is cancelled, these methods raise `LeaseLost`."""

    def __init__(self, errand: Errand, worker: Worker) -> None:
        self.errand, self._worker, self._noted_at = errand, worker, -float("inf")

    @property
    def study(self) -> Study:
        assert self.errand.study is not None
        return self.errand.study

    def progress(self, done: int, total: int, note: str = "") -> None:
        """Cheap enough to call at every step. It writes, so not from inside a query's `iterator()`."""
        if self._worker.stopping.is_set():
            leases.release(self.errand)
            raise leases.LeaseLost
        if time.monotonic() - self._noted_at < PROGRESS_EVERY_SECONDS:
            return
        leases.renew(self.errand, done=done, total=total, note=note)
        if self.errand.loads_model:  # such work can take hours, and someone is waiting for the other kind
            self._worker.run_next(Errand.objects.filter(loads_model=False))
        self._noted_at = time.monotonic()

    @contextmanager
    def storing(self) -> Iterator[None]:
        """A transaction that happens only while this worker holds the lease."""
        with transaction.atomic():
            leases.renew(self.errand)
            yield

    def writer(self, model: LanguageModel) -> "Writer":
        """With the model that the worker has in memory, loaded if need be."""
        return self._worker._writer(model)
