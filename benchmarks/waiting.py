"""Does large work keep anyone waiting? On `serve` and SQLite, with made-up studies of up to 40,000 pairs.

python -m benchmarks.waiting requests shapes reloading saves tasks
"""

import random
import re
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx
import tomli_w

from benchmarks.common import ROOT, timed
from benchmarks.load import ANSWER, Visitor, spread
from tests.servers import Site, wait_for

LIMIT_SECONDS = 2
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


def wait_for_worker(site):
    wait_for(lambda: not site.count("generation_task WHERE state IN ('queued', 'running')"), 600)


def time_page(site, client, path):
    """Loads it, waits for whatever that left to the worker, and loads it again."""
    with timed() as whole:
        with timed() as first:
            client.get(path).raise_for_status()
        wait_for_worker(site)
    with timed() as again:
        page = client.get(path).raise_for_status()
    print(
        f"{path}: {first.seconds:.2f} s, ready after {whole.seconds:.1f} s, then {again.seconds:.2f} s "
        f"for {len(page.content) / 1e6:.2f} MB{' OVER THE LIMIT' * (max(first.seconds, again.seconds) > LIMIT_SECONDS)}"
    )
    return page


def requests():
    """A researcher's pages at ten times the paper's size."""
    with new_site() as site:
        create_pairs(site, "large", 4_000)
        client = researcher(site)
        for page in ("", "settings/", "review/", "preview/3/", "rehearse/"):
            time_page(site, client, f"/studies/large/{page}")
        time_page(site, client, "/power/?study=large")
        shown = re.search(r'name="shown" value="(\w+)"', time_page(site, client, "/studies/large/publish/").text)[1]
        for title, form in {"the preregistration": {"preregistration": ""}, "publishing": {"shown": shown}}.items():
            with timed() as clock:
                send(client, "/studies/large/publish/", **form).raise_for_status()
            print(f"{title}: {clock.seconds:.2f} s{' OVER THE LIMIT' * (clock.seconds > LIMIT_SECONDS)}")
        fill(site, "fill_every_seat('large')")
        results = ("results/", "results/forest.svg", "results/pairs/?comparison=c0&question=grammatical", "export.zip")
        for page in ("", "collect/", "collect/1/", "collect/amend/", "collect/prolific/", *results):
            time_page(site, client, f"/studies/large/{page}")
        time_page(site, client, "/power/?pilot=large")


def shapes():
    """Studies with few rows and much work."""
    with new_site() as site:
        questions = [{"name": f"q{i}", "text": "Is text {n} good?", "good": "yes"} for i in range(10)]
        create_pairs(site, "questions", 400, questions=questions)
        long = [{side: f"{side} {i} {SENTENCE * 49}" for side in ("baseline", "treatment")} for i in range(400)]
        create(site, "long", pairs={"rows": long})
        create(
            site,
            "systems",
            sources={"texts": [f"{SENTENCE}{i}" for i in range(3)]},
            systems=[{"name": f"s{k}", "texts": [f"Text {k} {i}" for i in range(3)]} for k in range(45)],
            evaluation={"contrasts": "all", "raters": 1, "gold": []},
        )
        for name in ("questions", "systems"):
            site.run("publish", name)
            fill(site, f"fill_every_seat('{name}')")
        client = researcher(site)
        for page in ("questions/export.zip", "long/publish/", "systems/results/"):
            time_page(site, client, f"/studies/{page}")


def annotating(site, link, names, pages, done):
    """One person after another saves a page five times a second. Returns each wait, and how many saves failed."""
    waits, failed, left = [], 0, 0
    while not done.wait(0.2):
        if not left:
            visitor, left = Visitor(site.port).arrive(link, f"p{next(names)}"), pages
        with timed() as clock:
            try:
                visitor.send(visitor.path, ANSWER)
            except RuntimeError:
                failed += 1
        waits.append(clock.seconds)
        left -= 1
    return waits, failed


def reloading():
    """Five annotators finish questionnaires, and so keep outdating the report, while eight tabs reload Results."""
    with new_site() as site, ThreadPoolExecutor(13) as pool:
        create_pairs(site, "large", 4_000)
        link, names = site.run("publish", "large").stdout.splitlines()[-1], count()
        fill(site, "fill_every_seat('large', but=250)")
        client = researcher(site)
        time_page(site, client, "/studies/large/results/")

        def reload(pause, done):
            waits = []
            while not done.wait(random.uniform(0, 2 * pause)):
                with timed() as clock:
                    client.get("/studies/large/results/").raise_for_status()
                waits.append(clock.seconds)
            return waits

        states = {"alone": (0, 0), "each second": (8, 1), "without a pause": (8, 0)}
        saved, loaded = defaultdict(list), defaultdict(list)
        for state in [*states] * 3:  # in turns, so that a change in the machine's speed touches all alike
            done, (tabs, pause) = threading.Event(), states[state]
            people = [pool.submit(annotating, site, link, names, 25, done) for _ in range(5)]
            readers = [pool.submit(reload, pause, done) for _ in range(tabs)]
            time.sleep(12)
            done.set()
            for waits, failed in (person.result() for person in people):
                assert not failed
                saved[state] += waits
            loaded[state] += [wait for reader in readers for wait in reader.result()]
            wait_for_worker(site)
        for state, waits in saved.items():
            ratio = statistics.median(waits) / statistics.median(saved["alone"])
            print(f"{state}: {len(waits)} saves, {spread(waits)}, at most {max(waits):.2f} s; ratio {ratio:.1f}")
            if own := loaded[state]:
                print(f"  {len(own)} loads of Results, {spread(own)}, at most {max(own):.2f} s")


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

        def meanwhile(title, work):
            done = threading.Event()
            people = [pool.submit(annotating, site, link, names, 450, done) for _ in range(5)]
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
                wait_for_worker(site)
            ratio = request.seconds / whole.seconds
            print(f"{title}: the request took {request.seconds:.2f} s of {whole.seconds:.0f} s; ratio {ratio:.3f}")


if __name__ == "__main__":
    benchmarks = {own.__name__: own for own in (requests, shapes, reloading, saves, tasks)}
    for chosen in sys.argv[1:] or benchmarks:
        benchmarks[chosen]()
