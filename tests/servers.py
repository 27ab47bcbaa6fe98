"""Real servers and real commands, on free loopback ports."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg

from tests.annotators import TLS
from tests.processes import launch
from tests.support import program

UNDRAWN = "from generation.presentation import figures; figures._render = tests.shortcuts.empty_figure"  # for `altered`


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def altered(code=""):
    """A site's program, which runs `code` before each command."""
    settings = "import os, django, tests.shortcuts; os.environ['DJANGO_SETTINGS_MODULE'] = 'ugldstudy.settings'"
    return [sys.executable, "-c", f"{settings}; django.setup()\n{code}\nfrom ugldstudy.cli import main; main()"]


class Postgres:
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        self.pg_ctl = program("pg_ctl", *map(str, debian))
        self.folder, self.port = tempfile.mkdtemp(prefix="ugldstudy-postgres-"), free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self.control("initdb", "-o", "-U postgres -A trust -E UTF8 --no-sync")
        self.start()

    def control(self, *arguments):
        command = [self.pg_ctl, "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        # Without fsync it still survives its own crash, though not the machine's.
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self.control("start", "-l", f"{self.folder}/log", "-o", options)

    def stop(self):
        self.control("stop", "-m", "immediate")

    @contextmanager
    def crashed(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self, template=None):
        name, server = f"site_{uuid.uuid4().hex}", f"postgres://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template or 'DEFAULT'}")
        return f"{server}/{name}"


class Redis:
    def __init__(self):
        self.port, self.server = free_port(), program("redis-server", "valkey-server")
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [self.server, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(lambda: listening(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()


class Site:
    """One installation: a data folder, an address, and the processes started in it.

    Commands are forked from a warm process. Set `forks` to False where starting Python afresh is the point.
    """

    def __init__(self, home, database_url=""):
        self.home, self.port, self.processes = Path(home), free_port(), []
        self.home.mkdir(exist_ok=True)
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {"UGLDSTUDY_HOME": str(home), "UGLDSTUDY_URL": self.url, "DATABASE_URL": database_url}
        for name in ("DJANGO_SETTINGS_MODULE", "DJANGO_ALLOW_ASYNC_UNSAFE"):
            self.env.pop(name, None)
        self.program = [sys.executable, "-m", "ugldstudy"]
        self.forks = True

    def run(self, *arguments, ok=True):
        with tempfile.TemporaryDirectory() as folder:
            streams = Path(folder, "stdout"), Path(folder, "stderr")
            process = self._launch([*self.program, *arguments], *streams)
            status = process.wait(400)
            self.processes.remove(process)
            done = subprocess.CompletedProcess(process.args, status, *(path.read_text("utf-8") for path in streams))
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stderr
        return done

    def start(self, *arguments, program=None):
        log = self.home / f"process-{len(self.processes)}.log"
        process = self._launch([*(program or self.program), *arguments], log, log)
        process.output = lambda: log.read_text(encoding="utf-8")
        return process

    def _launch(self, command, stdout, stderr):
        self.processes.append(launch(list(map(str, command)), self.env, self.home, stdout, stderr, fork=self.forks))
        return self.processes[-1]

    def serve(self, *arguments, program=None):
        process = self.start(*arguments or ["serve"], program=program)
        wait_for(lambda: process.poll() is not None or listening(self.port))
        assert process.poll() is None, process.output()
        httpx.get(f"{self.url}/health", timeout=400, verify=TLS)
        return process

    def without_a_worker(self):
        """`serve` starts none where there is a broker, and this one needs no server."""
        self.env["CELERY_BROKER_URL"] = "memory://"
        return self

    def publish(self, study_file):
        name = self.run("create", study_file).stdout.split()[1].rstrip(",")
        return self.run("publish", name).stdout.splitlines()[-1]

    def results(self, name):
        return json.loads(self.run("results", name, "--json").stdout)

    def sql(self, query):
        url = self.env["DATABASE_URL"]
        database = self.home / "db.sqlite3"
        with closing(psycopg.connect(url) if url else sqlite3.connect(database, timeout=30)) as connection:
            cursor = connection.execute(query)
            rows = cursor.fetchall() if cursor.description else []
            connection.commit()
        return rows

    def is_unlocked(self, table):
        url = self.env["DATABASE_URL"]
        with closing(
            psycopg.connect(url) if url else sqlite3.connect(self.home / "db.sqlite3", timeout=0.5)
        ) as connection:
            try:
                connection.execute(f"SELECT 1 FROM {table} FOR UPDATE NOWAIT" if url else "BEGIN IMMEDIATE")
            except (psycopg.OperationalError, sqlite3.OperationalError):
                return False
        return True

    def count(self, table_and_filter):
        return self.sql(f"SELECT COUNT(*) FROM {table_and_filter}")[0][0]

    def close(self):
        for process in self.processes:
            process.kill()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # the group that this process was started to lead
            process.wait()
