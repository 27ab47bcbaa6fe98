"""Does large work keep anyone waiting? On `serve` and SQLite, with made-up studies of 40,000 pairs and 120,000 texts.

python -m benchmarks.waiting pages saves tasks
"""

import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx
import tomli_w

from benchmarks.common import ROOT, timed
from benchmarks.load import ANSWER, Visitor
from tests.servers import Site, wait_for

SENTENCE = "The old bridge over the river was built by the people of the town, and it has stood there ever since: "


@contextmanager
def new_site():
    with tempfile.TemporaryDirectory() as home:
        site = Site(home)
        site.env["PYTHONPATH"] = str(ROOT)
        try:
            yield site
        finally:
            site.close()


def create(site, name, **sections):
    (site.home / "s.toml").write_text(tomli_w.dumps({"name": name, **sections}))
    site.run("create", "s.toml", "--no-model-check")


def create_pairs(site, name, pairs, **evaluation):
    lines = (f"c{i % 8},{SENTENCE.replace(',', '')}{i},The bridge is old: {i}" for i in range(pairs))
    (site.home / "pairs.csv").write_text("comparison,baseline,treatment\n" + "\n".join(lines))
    create(site, name, pairs={"file": "pairs.csv"}, evaluation={"gold": []} | evaluation)


def fill(site, call):
    site.run("shell", "-v0", "-c", f"from benchmarks import large; large.{call}")


def send(client, path, **form):
    return client.post(path, data=form | {"csrfmiddlewaretoken": client.cookies["csrftoken"]})


def researcher(site):
    password = site.run("account", "ada", "--admin").stdout.split()[-1]
    site.serve()
    client = httpx.Client(base_url=site.url, follow_redirects=True, timeout=600)
    client.get("/login/")
    send(client, "/login/", username="ada", password=password)
    return client


def seconds_for(client, path):
    with timed() as clock:
        client.get(path).raise_for_status()
    return clock.seconds


def pages():
    with new_site() as site:
        create_pairs(site, "large", 40_000)
        site.run("publish", "large")
        fill(site, "fill_every_seat('large')")
        client = researcher(site)
        for page in ("results/", "results/forest.svg", "collect/", "collect/1/"):
            first, *later = (seconds_for(client, f"/studies/large/{page}") for _ in range(4))
            print(f"{page} first {first:.1f} s, then at most {max(later):.1f} s; ratio {max(later) / first:.2f}")
        before = client.get("/studies/large/results/").text
        send(client, "/studies/large/collect/1/", action="exclude", reason="to see the results change")
        after = client.get("/studies/large/results/").text
        print("answers counted, and after an exclusion:", *(counted(page) for page in (before, after)))


def counted(page):
    return page.partition(" answers from ")[0].rpartition(">")[2].strip()


def saves():
    with new_site() as site, ThreadPoolExecutor(5) as pool:
        create(
            site,
            "texts",
            sources={"texts": [f"{SENTENCE}{i}." for i in range(40_000)]},
            lexicon={"frequent": 500},
            models=[{"name": "m", "id": "owner/model", "tau": 1}],
            evaluation={"pairs": 20_000},
        )
        fill(site, "write_every_text('texts')")
        create_pairs(site, "live", 8_000, raters=10, questionnaire_size=500)
        link, names = site.run("publish", "live").stdout.splitlines()[-1], count()
        site.serve()

        def annotate(done):
            waits, failed, left = [], 0, 0
            while not done.wait(0.2):
                if not left:
                    visitor, left = Visitor(site.port).arrive(link, f"p{next(names)}"), 450
                with timed() as clock:
                    try:
                        visitor.send(visitor.path, ANSWER)
                    except RuntimeError:
                        failed += 1
                waits.append(clock.seconds)
                left -= 1
            return waits, failed

        def meanwhile(title, work):
            done = threading.Event()
            people = [pool.submit(annotate, done) for _ in range(5)]
            with timed() as clock:
                try:
                    work()
                finally:
                    done.set()
            waits, failed = zip(*(person.result() for person in people), strict=True)
            longest = max(map(max, waits))
            print(
                f"{title}: {clock.seconds:.0f} s; {sum(failed)} of {sum(map(len, waits)):,} saves failed; "
                f"the slowest took {longest:.1f} s, a ratio of {longest / clock.seconds:.2f}"
            )

        def kill_a_restore():
            restoring = site.start("restore", "b.zip")
            wait_for(lambda: site.count("generation_trace"))
            restoring.kill()
            restoring.wait()
            print("after a killed restore, the study is listed:", "texts " in site.run("list").stdout)

        meanwhile("nothing", lambda: time.sleep(10))
        meanwhile("publish", lambda: site.run("publish", "texts"))
        site.run("backup", "b.zip", "--study", "texts")
        meanwhile("delete", lambda: site.run("delete", "texts", "--yes"))
        kill_a_restore()
        meanwhile("restore", lambda: site.run("restore", "b.zip"))
        print(f"restored {site.count('generation_trace'):,} texts and {site.count('annotation_page') - 8_000:,} pairs")


def tasks():
    """At ten times the paper's size."""
    with new_site() as site:
        create_pairs(site, "large", 4_000)
        client = researcher(site)
        crowd = {"baseline_rate": 0.75, "treatment_rate": 0.7, "noise": 0.1, "dropouts": 0, "careless": 0, "seed": 0}
        for title, start in {
            "rehearsal": lambda: send(client, "/studies/large/rehearse/", **crowd),
            "export": lambda: client.get("/studies/large-rehearsal/export.zip"),
        }.items():
            with timed() as whole:
                with timed() as request:
                    start().raise_for_status()
                wait_for(lambda: not site.count("generation_task WHERE state <> 'done'"), 600)
            ratio = request.seconds / whole.seconds
            print(f"{title}: the request took {request.seconds:.2f} s of {whole.seconds:.0f} s; ratio {ratio:.3f}")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ["pages", "saves", "tasks"]:
        {"pages": pages, "saves": saves, "tasks": tasks}[chosen]()
