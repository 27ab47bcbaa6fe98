"""Bringing the database up to date, and keeping processes from doing such work at the same time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

ADVISORY_LOCK = int.from_bytes(b"ugld")
LOCKS = {"migrate": ADVISORY_LOCK, "restore": ADVISORY_LOCK + 1}


def prepare_database() -> None:
    with alone("migrate"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def alone(work: str, *, wait: bool = True) -> Iterator[bool]:
    """Holds a lock that ends with the process, however that ends. Without `wait`, says whether it was free."""
    with ExitStack() as held:
        if connection.vendor == "sqlite":
            try:
                free = bool(held.enter_context(FileLock(settings.HOME / f"{work}.lock", blocking=wait)))
            except Timeout:
                free = False
        else:
            cursor = held.enter_context(connection.cursor())
            cursor.execute("SELECT pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", [LOCKS[work]])
            if free := wait or cursor.fetchone()[0]:
                held.callback(cursor.execute, "SELECT pg_advisory_unlock(%s)", [LOCKS[work]])
        yield free
