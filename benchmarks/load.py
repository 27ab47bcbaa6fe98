"""Annotators against a real server on loopback, on a study ten times the paper's size. It stops by itself.

python -m benchmarks.load sqlite postgres busy
"""

import http.client
import secrets
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode, urlsplit

import tomli_w

from benchmarks.common import ROOT, timed
from tests.servers import Postgres, Site, wait_for

ANSWER = {"q1-1": "yes", "q1-2": "no"}
TIME_REPORT = """
import time
from annotation.models import Protocol
from annotation.analysis.report import study_report
study_report(Protocol.objects.get())  # the first one imports the statistics libraries
start = time.perf_counter()
report = study_report(Protocol.objects.get())
print(f"report of {len(report.ratings):,} answers: {time.perf_counter() - start:.1f} s")
"""


class Visitor:
    """As light as a client can be, since it shares the processor with the server."""

    def __init__(self, port):
        self.port, self.token, self.connection = port, secrets.token_hex(16), None

    def send(self, path, form=None):
        self.connection = self.connection or http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = {"Cookie": f"csrftoken={self.token}", "Content-Type": "application/x-www-form-urlencoded"}
        body = None if form is None else urlencode(form | {"csrfmiddlewaretoken": self.token})
        self.connection.request("GET" if form is None else "POST", path, body, headers)
        response = self.connection.getresponse()
        response.read()
        if response.status == 302:
            return self.send(response.headers["Location"])
        if response.status != 200:
            raise RuntimeError(f"status {response.status} for {path}")
        self.path = path
        return self

    def steps(self, count):
        seconds = []
        for _ in range(count):
            with timed() as clock:
                self.send(self.path, ANSWER)
            seconds.append(clock.seconds)
        self.hang_up()
        return seconds

    def arrive(self, link, name):
        entry = f"{urlsplit(link).path}?PROLIFIC_PID={name}"
        self.send(entry).send(entry, {"consent": "yes"}).send(self.path, {})
        self.hang_up()
        return self

    def hang_up(self):
        self.connection.close()
        self.connection = None


def spread(seconds):
    cuts = statistics.quantiles(seconds, n=20)
    return f"p50 {1000 * cuts[9]:.0f} ms, p95 {1000 * cuts[18]:.0f} ms"


@contextmanager
def paper_times_ten(postgres):
    with ExitStack() as stack:
        server = Postgres() if postgres else None
        if server:
            stack.callback(server.close)
        site = Site(stack.enter_context(tempfile.TemporaryDirectory()), server.new_database() if server else "")
        stack.callback(site.close)
        rows = [
            {"comparison": c, "baseline": f"{c} one {i} " * 8, "treatment": f"{c} two {i} " * 8}
            for c in "abcdefgh"
            for i in range(500)
        ]
        (site.home / "s.toml").write_text(
            tomli_w.dumps({"name": "load", "pairs": {"rows": rows}, "evaluation": {"gold": []}})
        )
        yield site, site.publish("s.toml")


def load(database):
    with paper_times_ten(database == "postgres") as (site, link), ThreadPoolExecutor(800) as crowd:
        site.env["PYTHONPATH"] = str(ROOT)
        options = ["--workers", "2", "--threads", "4", "--keep-alive", "60", "--bind", f"127.0.0.1:{site.port}"]
        site.serve("benchmarks.bare", *options, program=[sys.executable, "-m", "gunicorn"])
        start = time.monotonic()

        def arrive(i):
            time.sleep(max(0, start + i / 80 - time.monotonic()))
            with timed() as clock:
                visitor = Visitor(site.port).arrive(link, f"p{i}")
            return visitor, clock.seconds

        visitors, waits = zip(*crowd.map(arrive, range(800)), strict=True)
        print(f"{database}: 800 arrivals in 10 s were seated after {time.monotonic() - start:.1f} s; {spread(waits)}")

        # In turns, so that a change in the machine's speed touches both alike.
        seconds, steps = {"ours": 0, "bare": 0}, {"ours": [], "bare": []}
        with ThreadPoolExecutor(40) as pool:
            for turn in range(0, 800, 160):
                bare = [Visitor(site.port).send("/bare/") for _ in range(40)]
                for name, group in (("bare", bare), ("ours", visitors[turn : turn + 160])):
                    with timed() as clock:
                        steps[name] += [step for own in pool.map(lambda v: v.steps(25), group) for step in own]
                    seconds[name] += clock.seconds
        rates = {name: len(steps[name]) / seconds[name] for name in steps}
        for name in steps:
            print(f"{database}, {name}: {rates[name]:.0f} steps a second; {spread(steps[name])}")
        raters = site.sql("SELECT COUNT(*) FROM annotation_response GROUP BY page_id")
        print(f"{database}: ratio {rates['ours'] / rates['bare']:.2f}; {len(raters)} pairs with raters {set(raters)}")
        print(site.run("shell", "-v0", "-c", TIME_REPORT).stdout.strip())
        with timed() as clock:
            site.run("export", "load", "--out", "out.zip")
        print(f"export: {clock.seconds:.1f} s")


def busy():
    """Five annotators on `serve`, with its worker idle and then generating."""
    with paper_times_ten(False) as (site, link), ThreadPoolExecutor(5) as pool:
        site.serve()
        study = {
            "name": "busy",
            "sources": {"file": str(ROOT / "ugldstudy/demo/sentences.txt")},
            "lexicon": {"frequent": 500},
            "models": [{"name": "m", "id": "HuggingFaceTB/SmolLM2-135M-Instruct", "tau": 1}],
            "generation": {"runs": 100},
        }
        (site.home / "busy.toml").write_text(tomli_w.dumps(study))
        site.run("create", "busy.toml", "--no-model-check")
        for state in ("idle", "generating"):
            visitors = [Visitor(site.port).arrive(link, f"{state}{i}") for i in range(20)]
            print(
                f"worker {state}: {spread([step for own in pool.map(lambda v: v.steps(25), visitors) for step in own])}"
            )
            queue = "from generation.tasks.batches import *; queue_missing(Study.objects.get(name='busy'))"
            site.run("shell", "-c", queue)
            wait_for(lambda: site.count("generation_trace"))


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ["sqlite", "postgres", "busy"]:
        busy() if chosen == "busy" else load(chosen)
