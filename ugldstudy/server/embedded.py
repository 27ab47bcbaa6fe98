"""The embedded site: a web server, with a worker and the periodic job beside it."""

import copy
import logging
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import waitress
from django.conf import settings
from django.db import connection
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from generation.errors import UserError
from ugldstudy.middleware import MAX_UPLOAD_BYTES, signed_in
from ugldstudy.server.periodic import run_periodic

log = logging.getLogger(__name__)

THREADS = 8
MAX_CONNECTIONS = 1_000
FILES_A_CONNECTION = 2  # its socket, and the temporary file that holds a large request or answer
SPARE_FILES = 100  # for the threads' database connections, templates and imports
MAX_ANONYMOUS_BYTES = 2**20  # up to here a body is received, so that a browser gets to see the site's own refusal


class _Request(HTTPRequestParser):
    """Waitress receives a whole body before the site sees any of it, so who may send a large one is decided here."""

    adj: Adjustments

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if not self.chunked and self.content_length < MAX_ANONYMOUS_BYTES:
            return
        try:
            welcome = signed_in(self.headers.get("COOKIE", ""))
        finally:
            connection.close()  # this is not a thread whose connection Django looks after
        if not welcome:
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = MAX_ANONYMOUS_BYTES
            self.expect_continue = False


class _Channel(HTTPChannel):
    parser_class = _Request


def listen(host: str, port: int | None) -> socket.socket:
    """Takes the port at once. Unless UGLDSTUDY_URL says otherwise, links then point to it."""
    if port is None:
        port = urlsplit(settings.PUBLIC_URL).port or 8000
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}, port {port} ({error}). Choose another with --port.") from None
    if not settings.PUBLIC_URL_GIVEN:
        settings.PUBLIC_URL = f"http://127.0.0.1:{listener.getsockname()[1]}"
        if port != 8000:
            log.warning("Other commands will print links to port 8000 unless UGLDSTUDY_URL=%s", settings.PUBLIC_URL)
        if host not in ("127.0.0.1", "localhost", "::1"):
            log.warning("Other machines will be refused until UGLDSTUDY_URL gives the address that they use.")
    return listener


def serve(listener: socket.socket) -> None:
    from ugldstudy.wsgi import application  # imports every page, which other commands can do without

    with _companions():
        server = waitress.create_server(
            application,
            sockets=[listener],
            threads=THREADS,
            connection_limit=_connection_limit(),
            asyncore_use_poll=True,
            max_request_body_size=2 * MAX_UPLOAD_BYTES,
            clear_untrusted_proxy_headers=False,  # the settings decide whether X-Forwarded-Proto counts
        )
        server.channel_class = _Channel
        server.run()


def _connection_limit() -> int:
    """Visitors beyond it wait. Beyond the system's limit on open files, the requests of everyone else would fail."""
    if sys.platform == "win32":
        return 500  # its select() takes 512 sockets
    import resource

    # Each file of a large upload is open until the request ends.
    wanted = SPARE_FILES + FILES_A_CONNECTION * MAX_CONNECTIONS + settings.DATA_UPLOAD_MAX_NUMBER_FILES
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed, most = (wanted if limit == resource.RLIM_INFINITY else min(limit, wanted) for limit in limits)
    if allowed < most:
        with suppress(ValueError, OSError):  # macOS may refuse less than its hard limit
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, limits[1]))
            allowed = most
    connections = min(max((allowed - SPARE_FILES) // FILES_A_CONNECTION, THREADS), MAX_CONNECTIONS)
    if connections < MAX_CONNECTIONS:
        log.warning("The system allows %d open files (ulimit -n), so %d connections at once.", allowed, connections)
    return connections


@contextmanager
def _companions() -> Iterator[None]:
    stopping = threading.Event()
    threading.Thread(target=run_periodic, args=[stopping], daemon=True).start()
    if not settings.CELERY_BROKER_URL:
        threading.Thread(target=_keep_a_worker, args=[stopping], daemon=True).start()
    try:
        yield
    finally:
        stopping.set()


def _keep_a_worker(stopping: threading.Event) -> None:
    """The worker watches this process, and so never outlives the site."""
    while not stopping.is_set():
        command = [sys.executable, "-m", "ugldstudy", "worker", "--embedded", str(os.getpid())]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as worker:
            status = worker.wait()
        if not stopping.wait(2):
            log.warning("The worker stopped with status %s, and is being started again.", status)
