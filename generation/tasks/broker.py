"""Celery's part: a message only says that there may be work, so losing or doubling one changes nothing."""

import logging
import threading

from celery import shared_task, signals
from django.conf import settings
from django.db import close_old_connections
from kombu.exceptions import KombuError
from redis import RedisError

from generation.tasks.worker import Worker

log = logging.getLogger(__name__)

MESSAGES = 16  # each wakes one worker; any others find the work at their next sweep

worker = Worker()


@shared_task(name="generation.tasks.work_queue", ignore_result=True)  # workers of an older release know this name
def work_queue() -> None:
    close_old_connections()
    worker.drain()


def wake_workers() -> None:
    if not settings.CELERY_BROKER_URL:
        return
    impatient = {"max_retries": 0, "socket_timeout": 2, "socket_connect_timeout": 2}
    try:
        with work_queue.app.connection_for_write(transport_options=impatient) as connection:
            for _ in range(MESSAGES):
                work_queue.apply_async(connection=connection, retry=False)
    except (KombuError, RedisError, OSError) as error:
        log.warning("The broker did not answer (%s). Workers will find the work at their next sweep.", error)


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
