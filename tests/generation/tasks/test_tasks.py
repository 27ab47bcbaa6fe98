import re
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from generation.errors import UserError
from generation.models import Study, Task, Text
from generation.tasks import batches, leases
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Worker, run_here
from tests.factories import make_study, model_study_data, pairs_study
from tests.support import ROOT
from ugldstudy.management.progress_bar import wait_for_task

pytestmark = pytest.mark.django_db

FIND_KINDS = """
import django, os
os.environ["DJANGO_SETTINGS_MODULE"] = "ugldstudy.settings"
django.setup()
from generation.tasks.kinds import kind_named
print(*(kind_named(name).name for name in {names}))
"""


@task_kind("retitle")
def retitle(run, title, trouble=""):
    run.progress(1, 2, "halfway")
    if trouble == "cancel":
        Task.objects.cancel()
    elif trouble:
        raise {"mistake": UserError, "bug": ZeroDivisionError}[trouble]("Oh dear.")
    with run.storing():
        Study.objects.filter(pk=run.study.pk).update(title=title)
    return {"was": run.study.title}


@task_kind("count-texts")
def count_texts(run):
    return Text.objects.count()


def test_a_fresh_process_finds_every_kind_of_task(site, settings):
    modules = {
        name: ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for package in ("generation", "annotation", "ugldstudy")
        for path in (ROOT / package).rglob("*.py")
        for name in re.findall(r'@task_kind\(\s*"([^"]+)"', path.read_text(encoding="utf-8"))
    }
    assert set(modules.values()) == set(settings.TASK_MODULES)
    site.program = [sys.executable, "-c", FIND_KINDS.format(names=list(modules))]
    assert site.run().stdout.split() == list(modules)


def test_asking_twice_gives_one_task_and_a_worker_keeps_its_result():
    study = pairs_study()
    first, again, other = (retitle.queue(study, title=title) for title in ("a", "a", "b"))
    assert first == again != other
    Worker().poll(0, until_empty=True)
    assert list(retitle.tasks(study).values_list("state", "note", "result")) == [
        ("done", "halfway", {"was": "pairs"}),
        ("done", "halfway", {"was": "a"}),
    ]


@pytest.mark.parametrize(
    ("trouble", "attempts", "message"),
    [("cancel", 1, "cancelled"), ("mistake", 1, "^Oh dear.$"), ("bug", 3, "ZeroDivisionError: Oh dear.")],
)
def test_a_task_that_is_cancelled_or_fails_stores_nothing_and_says_why(trouble, attempts, message, monkeypatch):
    monkeypatch.setattr("ugldstudy.management.progress_bar.REDRAW_SECONDS", 0.01)
    with pytest.raises(UserError, match=message):
        wait_for_task(retitle.queue(pairs_study(), title="new", trouble=trouble))
    assert (Study.objects.get().title, Task.objects.get().attempts) == ("pairs", attempts)


def test_a_task_outlives_a_worker_that_dies_and_one_that_stops():
    task, stopped = retitle.queue(pairs_study(), title="new"), Worker()
    leases.claim(Task.objects.all())
    assert not stopped.run_next(Task.objects.all())
    Task.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    stopped.stopping.set()
    stopped.run_next(Task.objects.all())
    assert (Study.objects.get().title, Task.objects.get().state) == ("pairs", "queued")
    run_here(task)
    assert (Study.objects.get().title, task.state) == ("new", "done")


def test_a_task_without_a_model_does_not_wait_for_a_batch_of_texts(tiny_model, monkeypatch):
    study, store = make_study(model_study_data(tiny_model, max_new_tokens=2)), batches._store
    batches.queue_missing(study)

    def store_and_ask(run, texts):
        store(run, texts)
        if not count_texts.tasks(None).exists():
            count_texts.queue(None)

    monkeypatch.setattr(batches, "STORE_EVERY_SECONDS", 0)
    monkeypatch.setattr(batches, "_store", store_and_ask)
    Worker().drain()
    assert count_texts.tasks(None).get().result < Text.objects.count() == 18
