import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import Error as DatabaseError
from django.db import connection


@contextmanager
def repeating(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Calls `action` from a thread at this interval, for as long as the block runs. It outlives database outages."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            try:
                action()
            except DatabaseError:
                connection.close()  # so that the next call reconnects
        connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
