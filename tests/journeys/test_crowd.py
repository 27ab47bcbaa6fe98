"""Many annotators over real HTTP, and what happens to their answers when things break."""

import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
import tomli_w
from redis import Redis
from scipy.stats import binomtest

from tests.annotators import Person, by_text
from tests.factories import pair_rows
from tests.servers import wait_for
from tests.support import unavailable


def publish(site, rows, name="crowd", **evaluation):
    (site.home / f"{name}.toml").write_text(
        tomli_w.dumps({"name": name, "pairs": {"rows": rows}, "evaluation": {"gold": []} | evaluation})
    )
    return site.publish(f"{name}.toml")


def test_eighty_annotators_forty_at_a_time_give_back_a_planted_truth(site):
    """In comparison c, c + 1 pairs have only the treatment fluent, 2c only the baseline, and 5 neither."""
    rows = [
        {
            "comparison": f"c{c}",
            "baseline": f"Alpha {c} {i}" + " BAD" * (i < c + 1 or i >= 45),
            "treatment": f"Omega {c} {i}" + " BAD" * (20 <= i < 20 + 2 * c or i >= 45),
        }
        for c in range(8)
        for i in range(50)
    ]
    link = publish(site, rows)
    site.without_a_worker().serve()
    with ThreadPoolExecutor(40) as pool:
        people = list(pool.map(lambda i: Person(link, f"p{i}").start().finish(), range(80)))
    assert all(person.page.code and {page.status for page in person.seen} == {200} for person in people)
    assert site.sql("SELECT DISTINCT COUNT(DISTINCT assignment_id) FROM annotation_response GROUP BY page_id") == [(5,)]
    report = site.results("crowd")
    assert (report["interim"], len(report["comparisons"])) == (False, 8)
    for c, entry in enumerate(report["comparisons"]):
        assert (entry["n_pairs"], entry["n_ratings"], entry["treatment_only"], entry["baseline_only"]) == (
            50,
            500,
            c + 1,
            2 * c,
        )
        assert (entry["rate_baseline"], entry["rate_treatment"]) == ((44 - c) / 50, (45 - 2 * c) / 50)
        assert (entry["kappa_baseline"], entry["p_exact"]) == pytest.approx((1, binomtest(c + 1, 3 * c + 1).pvalue))


def keep_answering_through(site, link, disaster):
    """Annotators retry until they are done. Every page that was acknowledged must then be there."""
    people, acknowledged, mended = [Person(link, f"p{i}").start() for i in range(5)], [], threading.Event()

    def work(person):
        while (page := person.page).options:
            with suppress(httpx.TransportError):
                if person.submit(**by_text(page)).status == 200:
                    acknowledged.append(page.url)
                    continue
            assert person.page.code is None
            assert mended.wait(120)
            person.page = page
        return person.finish().page.code

    with ThreadPoolExecutor(5) as pool:
        codes = pool.map(work, people)
        wait_for(lambda: len(acknowledged) > 10)
        try:
            disaster(acknowledged)
        finally:
            mended.set()
        assert all(codes)
    (entry,) = site.results("crowd")["comparisons"]
    assert (entry["n_ratings"], entry["rate_baseline"], entry["rate_treatment"]) == (400, 0.75, 0.5)


def test_killing_the_site_loses_no_acknowledged_answer(site):
    link, server = publish(site, pair_rows(40), questionnaire_size=40), site.serve()

    def kill(acknowledged):
        server.kill()
        server.wait()
        assert len(acknowledged) <= site.count("annotation_response") < 200
        site.serve()

    keep_answering_through(site, link, kill)


def test_restarting_postgresql_shows_a_retry_and_loses_nothing(new_site, postgres):
    site = new_site(postgres=True)
    link = publish(site, pair_rows(40), questionnaire_size=40)
    site.without_a_worker().serve()

    def crash(acknowledged):
        with postgres.crashed():
            outage = Person(link).open()
            health = httpx.get(f"{site.url}/health").status_code
        assert (outage.status, outage.title, health) == (503, "Please try again", 503)
        assert len(acknowledged) <= site.count("annotation_response") < 200

    keep_answering_through(site, link, crash)


def test_a_full_disk_shows_a_retry_and_no_code_and_loses_nothing(new_site):
    if not hasattr(resource, "prlimit"):
        unavailable("only Linux can limit the file size of a running process")
    site = new_site()
    link, server = publish(site, pair_rows(4), raters=1, ask_comment=False), site.without_a_worker().serve()
    person = Person(link, "p").start().answer(3)

    # Its log is shorter than this, and its next write to the database is past it.
    usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (2**13, resource.RLIM_INFINITY))
    retry = person.submit(**by_text(person.page))
    assert (retry.status, retry.title, retry.code) == (503, "Please try again", None)
    assert site.sql("SELECT answered, finished_at FROM annotation_assignment") == [(3, None)]
    assert "disk I/O error" in server.output()
    assert "/a/…/4/" in server.output()
    assert retry.url.split("/")[-3] not in server.output()

    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, usual)
    assert person.submit().code
    (entry,) = site.results("crowd")["comparisons"]
    assert (entry["n_ratings"], entry["rate_baseline"], entry["rate_treatment"]) == (8, 0.75, 0.5)


def test_annotators_never_notice_what_redis_does(site, redis):
    site.env["CELERY_BROKER_URL"] = redis.url
    link = publish(site, pair_rows(4), raters=4)
    site.serve()
    troubles = [
        lambda: Redis.from_url(redis.url).flushall(),
        lambda: redis.process.send_signal(signal.SIGSTOP),
        redis.stop,
        redis.start,
    ]
    for i, trouble in enumerate(troubles):
        trouble()
        person = Person(link, f"p{i}").start().finish()
        assert (bool(person.page.code), {page.status for page in person.seen}) == (True, {200})
        assert httpx.get(f"{site.url}/health").status_code == 200
    assert site.count("annotation_response") == 16


def test_a_backup_taken_under_load_moves_a_study_from_sqlite_to_a_busy_postgresql(tmp_path, new_site):
    laptop, server = new_site("laptop"), new_site("server", postgres=True)
    publish(server, pair_rows(7), "resident")
    link = publish(laptop, pair_rows(8), questionnaire_size=4, raters=2)
    other = publish(laptop, pair_rows(400), "busy", questionnaire_size=400)
    laptop.without_a_worker().serve()
    for i in range(3):
        Person(link, f"p{i}").start().finish()
    halfway = Person(link, "half", "session").start().answer(2)
    busy, backup = Person(other).start(), laptop.start("backup", tmp_path / "b.zip")
    while backup.poll() is None and busy.page.options:
        busy.answer(1)
    assert backup.wait() == 0, backup.output()

    server.run("restore", tmp_path / "b.zip")
    assert server.results("crowd") == laptop.results("crowd")
    assert server.sql("SELECT SUM(answered) FROM annotation_assignment") == [(server.count("annotation_response"),)]
    assert "exists already" in server.run("restore", tmp_path / "b.zip", ok=False).stderr
    server.without_a_worker().serve()
    moved = Person(link.replace(laptop.url, server.url), "half", "session")
    assert moved.open().texts == halfway.page.texts
    moved.finish()
    assert server.results("crowd")["comparisons"][0]["rate_baseline"] == 0.75
