"""Real workers that die, freeze and lose their broker. Afterwards every text exists exactly once."""

import re
import shutil
import signal

import pytest
import tomli_w
from redis import Redis

from tests.factories import model_study_data
from tests.servers import altered, wait_for

TEXTS = 600
# A worker whose decode loop is slowed, so that there is time to interfere, and can be made to die.
SLOWED = """
import os, time
from generation.decoding import forking, loop
loop.MAX_ROWS["cpu"] = 16
extend = forking.extend
def slowly(rows, *rest):
    time.sleep(0.03)
    if os.environ.get("UGLDSTUDY_TEST_POISON") and any(len(row.request.prompt) > 1000 for row in rows):
        os._exit(9)
    extend(rows, *rest)
forking.extend = slowly
"""
# As with CUDA, a process in which the device has failed fails on every later step. The file says how many are to fail.
DEVICE_FAILS = """
from pathlib import Path
from generation.decoding import forking
extend, left = forking.extend, Path("faults")
def failing(*arguments, lost=[]):
    if not lost and left.read_text():
        lost.append(left.write_text(left.read_text()[1:]))
    if lost:
        raise RuntimeError("CUDA error: an illegal memory access was encountered")
    extend(*arguments)
forking.extend = failing
"""


@pytest.fixture
def study(site, tiny_model):
    def create(sources=None, changes=None, **generation):
        data = model_study_data(tiny_model, **generation) | (changes or {})
        data["sources"] = {"texts": sources or [f"Sentence {i}." for i in range(TEXTS // 3)]}
        (site.home / "s.toml").write_text(tomli_w.dumps(data))
        site.run("create", "s.toml", "--no-model-check")

    site.env |= {"UGLDSTUDY_LEASE_SECONDS": "2", "UGLDSTUDY_SWEEP_SECONDS": "0.5"}
    return create


def slow(site, *arguments):
    return site.start(*arguments, program=altered(SLOWED))


def queue(site):
    site.run("shell", "-c", "from generation.tasks.batches import *; list(map(queue_missing, Study.objects.all()))")


def written(site):
    return site.count("generation_text")


def assert_each_text_once(site, count=TEXTS):
    wait_for(lambda: not site.count("generation_task WHERE state <> 'done'"))
    cells = site.count("(SELECT DISTINCT system_id, source_id, run FROM generation_text) AS cells")
    assert written(site) == cells == site.count("generation_trace") == count


def test_ctrl_c_kill_and_a_frozen_worker_lose_and_double_nothing(site, study):
    study()
    for interruption, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        before, process = written(site), slow(site, "generate", "tiny")
        wait_for(lambda before=before: written(site) > before)
        process.send_signal(interruption)
        assert process.wait(60) == status
        assert "Traceback" not in process.output()
        assert interruption == signal.SIGKILL or not site.count("generation_task WHERE state = 'running'")

    before, sleeper = written(site), slow(site, "worker", "--until-empty")
    wait_for(lambda: written(site) > before)
    while True:  # frozen between two writes, or it would hold the database's lock for ever
        sleeper.send_signal(signal.SIGSTOP)
        if site.is_unlocked("generation_task"):
            break
        sleeper.send_signal(signal.SIGCONT)
    assert written(site) < TEXTS
    site.run("generate", "tiny")
    finished = site.sql("SELECT id, text FROM generation_text ORDER BY id")
    sleeper.send_signal(signal.SIGCONT)
    assert sleeper.wait(60) == 0
    assert site.sql("SELECT id, text FROM generation_text ORDER BY id") == finished
    assert_each_text_once(site)


def test_a_message_alone_starts_a_celery_worker(site, study, redis):
    site.env |= {"CELERY_BROKER_URL": redis.url, "UGLDSTUDY_SWEEP_SECONDS": "3600"}
    study(["One.", "Two."], tau="auto")
    worker = site.start("worker")
    wait_for(lambda: site.count("generation_workerstatus"))
    site.run("generate", "tiny")
    assert (written(site), worker.output().count("Loading /")) == (6, 1)


def test_two_celery_workers_share_a_queue_whatever_redis_does(site, study, redis):
    """Loading torch, like each task, outlasts the lease; and every wake-up is delivered sixteen times."""
    site.env["CELERY_BROKER_URL"] = redis.url
    study(tau="auto")
    redis.stop()
    generate = site.start("generate", "tiny")
    wait_for(lambda: "broker did not answer" in generate.output())
    workers = [slow(site, "worker") for _ in range(2)]
    wait_for(lambda: written(site))

    redis.start()
    redis.process.send_signal(signal.SIGSTOP)
    second = site.start("generate", "tiny")
    wait_for(lambda: "broker did not answer" in second.output())
    redis.process.send_signal(signal.SIGCONT)
    third = site.start("generate", "tiny")
    Redis.from_url(redis.url).flushall()

    assert [process.wait(120) for process in (generate, second, third)] == [0, 0, 0]
    assert_each_text_once(site)
    assert site.sql("SELECT MAX(attempts), COUNT(*) FROM generation_task") == [(1, 8)]
    assert [worker.output().count("Loading /") for worker in workers] == [1, 1]
    for worker in workers:
        worker.terminate()
        worker.wait(60)
    assert not site.count("generation_workerstatus")


def test_two_workers_keep_to_one_model_as_long_as_it_has_work(site, study, tiny_model, tmp_path):
    """In the queue, the models take turns."""
    other = shutil.copytree(tiny_model, tmp_path / "other")
    models = [{"name": name, "id": str(folder), "tau": 1.0} for name, folder in (("a", tiny_model), ("b", other))]
    for name in ("first", "second"):
        study([f"Sentence {i}." for i in range(65)], {"name": name, "models": models}, max_new_tokens=3)
    queue(site)
    workers = [slow(site, "worker", "--until-empty") for _ in range(2)]
    assert [worker.wait(120) for worker in workers] == [0, 0]
    assert_each_text_once(site, 2 * 2 * 3 * 65)
    for worker in workers:
        loads = re.findall(r"Loading (\S+)", worker.output())
        assert 0 < len(loads) == len(set(loads))


def test_a_worker_carries_on_after_postgresql_crashes(site, study, postgres, migrated_postgres):
    site.env["DATABASE_URL"] = postgres.new_database(migrated_postgres)
    study([f"Sentence {i}." for i in range(70)])
    queue(site)
    worker = slow(site, "worker", "--until-empty")
    wait_for(lambda: written(site))
    with postgres.crashed():
        wait_for(lambda: worker.poll() is not None or worker.output().count("cannot be reached") > 1)
    assert worker.wait(120) == 0, worker.output()
    assert "attempt 2" in worker.output()
    assert_each_text_once(site, 210)


def test_a_batch_that_kills_its_worker_fails_alone(site, study):
    site.env["UGLDSTUDY_TEST_POISON"] = "1"
    study(["x " * 600, *(f"Sentence {i}." for i in range(65))], strengths=["soft"], max_new_tokens=1)
    runs = [slow(site, "generate", "tiny")]
    while runs[-1].wait(120) == 9:
        assert len(runs) < 6
        runs.append(slow(site, "worker", "--until-empty"))
    assert site.sql("SELECT state FROM generation_task ORDER BY id") == [("failed",), ("done",)]
    assert "died on this 3 times" in site.sql("SELECT error FROM generation_task ORDER BY id")[0][0]
    assert written(site) >= 4


def with_faults(site, count, *arguments):
    (site.home / "faults").write_text("x" * count)
    site.forks = False  # a restart takes the interpreter's own arguments
    return site.start(*arguments, program=altered(DEVICE_FAILS))


def test_a_celery_worker_whose_device_fails_hands_its_work_back_and_starts_again(site, study, redis):
    site.env["CELERY_BROKER_URL"] = redis.url
    study([f"Sentence {i}." for i in range(65)], max_new_tokens=1)
    queue(site)
    worker = with_faults(site, 1, "worker")
    assert_each_text_once(site, 3 * 65)
    assert (worker.poll(), worker.output().count("starting again"), worker.output().count("Loading /")) == (None, 1, 2)


def test_generate_starts_again_when_the_device_fails_but_not_for_ever(site, study):
    study(["One.", "Two."], max_new_tokens=1)
    generate = with_faults(site, 4, "generate", "tiny")
    assert (generate.wait(200), generate.output().count("starting again")) == (1, 2)
    assert "The GPU failed 3 times on one task" in generate.output()
    assert with_faults(site, 0, "generate", "tiny").wait(200) == 0
    assert_each_text_once(site, 6)
