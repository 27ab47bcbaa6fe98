"""A large request is refused on its declared length, unless its sender is signed in."""

import socket
import sys
from contextlib import suppress

import httpx
import pytest

from tests.journeys.test_deployment import SERVICES

MB = 2**20


def offer(port, path, headers, piece=b"x" * MB):
    """Sends up to 100 MB of a body. Returns how many the server let through."""
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(request_head(path, headers))
        sent = 0
        with suppress(ConnectionError):
            while sent < 100:
                connection.sendall(piece)
                sent += 1
        return sent


def request_head(path, headers):
    form = "Content-Type: multipart/form-data; boundary=b"
    cookies = f"Cookie: csrftoken={'a' * 32}; sessionid={'b' * 32}"
    return f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{form}\r\n{cookies}\r\n{headers}\r\n\r\n".encode()


@pytest.mark.parametrize("server", ["serve", "compose"])
def test_only_someone_signed_in_may_send_a_large_body(site, server):
    password = site.run("account", "ada").stdout.split()[-1]
    if server == "serve":
        site.without_a_worker().serve()
    else:
        arguments = [*SERVICES["web"]["command"][1:], "--workers", "1", "--bind", f"127.0.0.1:{site.port}"]
        site.serve(*arguments, program=[sys.executable, "-m", "gunicorn"])

    for path, megabytes in (("/new/", 100), ("/studies/any/settings/", 400), ("/login/", 400), ("/a/any/1/", 100)):
        length = f"Content-Length: {megabytes * MB}"
        with socket.create_connection(("127.0.0.1", site.port), timeout=20) as connection:
            connection.sendall(request_head(path, length))
            assert connection.recv(100).split()[1] == b"413"
        assert offer(site.port, path, length) < 30  # what the system's buffers hold
    assert offer(site.port, "/new/", "Transfer-Encoding: chunked", b"100000\r\n" + b"x" * MB + b"\r\n") < 30

    with httpx.Client(base_url=site.url, timeout=60) as client:

        def post(path, data, **options):
            return client.post(path, data=data | {"csrfmiddlewaretoken": client.cookies["csrftoken"]}, **options)

        client.get("/login/")
        post("/login/", {"username": "ada", "password": password})
        # The view finds no such study to copy, so it got the form.
        assert post("/new/", {"copy": "absent"}, files={"corpus": b"x" * 20 * MB}).status_code == 404
