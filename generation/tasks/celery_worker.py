"""The worker as Celery runs it."""

import threading

from celery import shared_task, signals
from django.conf import settings
from django.db import close_old_connections

from generation.tasks.broker import WAKE_UP
from generation.tasks.worker import Worker

worker = Worker()


@shared_task(name=WAKE_UP, ignore_result=True)
def work_queue() -> None:
    close_old_connections()
    worker.drain()


@signals.worker_process_init.connect
def start_sweeping(**_: object) -> None:
    """The sweep finds what no message announced: expired leases, and work queued while Redis was down."""
    threading.Thread(target=worker.poll, args=[settings.SWEEP_SECONDS], daemon=True).start()


@signals.worker_shutting_down.connect
def stop_working(**_: object) -> None:
    worker.stopping.set()


@signals.worker_shutdown.connect
def sign_off(**_: object) -> None:
    worker.retire()
