"""Waking workers. A message only says that there may be work, so losing or doubling one changes nothing."""

import logging

from celery import current_app
from django.conf import settings
from kombu.exceptions import KombuError
from redis import RedisError

log = logging.getLogger(__name__)

WAKE_UP = "ugldstudy.wake_up"
MESSAGES = 16  # each wakes one worker; any others find the work at their next sweep


def wake_workers() -> None:
    if not settings.CELERY_BROKER_URL:
        return
    impatient = {"max_retries": 0, "socket_timeout": 2, "socket_connect_timeout": 2}
    try:
        with current_app.connection_for_write(transport_options=impatient) as connection:
            for _ in range(MESSAGES):
                current_app.send_task(WAKE_UP, connection=connection, retry=False, ignore_result=True)
    except (KombuError, RedisError, OSError) as error:
        log.warning("The broker did not answer (%s). Workers will find the work at their next sweep.", error)
