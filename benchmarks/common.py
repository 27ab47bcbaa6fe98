"""What the benchmarks share. Each compares two things within one run, and prints their ratio."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("UGLDSTUDY_DATA", ROOT.parent / "shared" / "data"))


class Clock:
    seconds = 0.0


@contextmanager
def timed():
    clock, start = Clock(), time.perf_counter()
    yield clock
    clock.seconds = time.perf_counter() - start


def ugldstudy(home, *arguments):
    """Runs a command, and returns its seconds and its peak memory in MB."""
    environment = os.environ | {"UGLDSTUDY_HOME": str(home), "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
    command = [sys.executable, "-m", "ugldstudy", *map(str, arguments)]
    with timed() as clock, (Path(home) / "log").open("w") as log:
        process = subprocess.Popen(command, env=environment, cwd=ROOT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((Path(home) / "log").read_text())
    return clock.seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
