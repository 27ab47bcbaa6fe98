"""Every minute: syncing with Prolific, taking looks, and tidying up. A file's time says when it last got through."""

import logging
import threading
import time
from pathlib import Path

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from annotation.analysis.looks import queue_due_looks
from annotation.paying.prolific.syncing import sync_open_studies
from ugldstudy.exports.stored import forget_old_exports
from ugldstudy.exports.uploaded_ratings import forget_old_analyses
from ugldstudy.studies.cleanup import queue_cleanup

log = logging.getLogger(__name__)

EVERY_SECONDS = 60
OVERDUE_SECONDS = 600  # a round can wait minutes for Prolific


def run_periodic(stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            if settings.PROLIFIC_TOKEN:
                sync_open_studies()
            queue_due_looks()
            queue_cleanup()
            forget_old_exports()
            forget_old_analyses()
            _heartbeat().touch()
        except (DatabaseError, OSError) as error:
            log.warning("The periodic job failed, and will run again shortly: %s", error)
        except Exception:  # or nothing would be synced until the next start
            log.exception("The periodic job failed, and will run again shortly")
        connection.close()
        stopping.wait(EVERY_SECONDS)


def ran_lately() -> bool:
    return _heartbeat().exists() and time.time() - _heartbeat().stat().st_mtime < OVERDUE_SECONDS


def _heartbeat() -> Path:
    return settings.HOME / "periodic.heartbeat"
