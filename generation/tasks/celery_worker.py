"""The worker as Celery runs it."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery import shared_task, signals
from django.conf import settings
from django.db import close_old_connections

from generation.errors import DeviceLost
from generation.tasks.broker import WAKE_UP
from generation.tasks.worker import Worker

worker = Worker()
device_lost = threading.Event()


@contextmanager
def _shutting_down_if_the_device_is_lost() -> Iterator[None]:
    """Neither Celery's pool nor a thread would pass that on. The `worker` command does, once Celery has stopped."""
    try:
        yield
    except DeviceLost:
        device_lost.set()
        worker.stopping.set()
        os.kill(os.getpid(), signal.SIGTERM)


@shared_task(name=WAKE_UP, ignore_result=True)
def work_queue() -> None:
    close_old_connections()
    with _shutting_down_if_the_device_is_lost():
        worker.drain()


@signals.worker_process_init.connect
def start_sweeping(**_: object) -> None:
    """The sweep finds what no message announced: expired leases, and work queued while Redis was down."""
    sweep = _shutting_down_if_the_device_is_lost()(worker.poll)
    threading.Thread(target=sweep, args=[settings.SWEEP_SECONDS], daemon=True).start()


@signals.worker_shutting_down.connect
def stop_working(**_: object) -> None:
    worker.stopping.set()


@signals.worker_shutdown.connect
def sign_off(**_: object) -> None:
    worker.retire()
