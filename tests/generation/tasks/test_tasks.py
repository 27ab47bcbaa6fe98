from datetime import timedelta

import pytest
from django.utils import timezone

from generation.errors import UserError
from generation.models import Errand, Output, Study
from generation.tasks import batches, leases, queue, worker
from generation.tasks.worker import Worker
from tests.factories import make_study, model_study_data, pairs_study
from ugldstudy.management.progress_bar import wait_for_errand

pytestmark = pytest.mark.django_db


def retitle(run, title, trouble=""):
    run.progress(1, 2, "halfway")
    if trouble == "cancel":
        queue.cancel(Errand.objects.all())
    elif trouble:
        raise {"mistake": UserError, "bug": ZeroDivisionError}[trouble]("Oh dear.")
    with run.storing():
        Study.objects.filter(pk=run.study.pk).update(title=title)
    return {"was": run.study.title}


def count_texts(run):
    return Output.objects.count()


def test_asking_twice_gives_one_errand_and_a_worker_keeps_its_result():
    study = pairs_study()
    first, again, other = (queue.queue(retitle, study, title=title) for title in ("a", "a", "b"))
    assert first == again != other
    Worker().poll(0, until_empty=True)
    assert list(queue.errands_of(retitle, study).values_list("state", "note", "result")) == [
        ("done", "halfway", {"was": "pairs"}),
        ("done", "halfway", {"was": "a"}),
    ]


@pytest.mark.parametrize(
    ("trouble", "attempts", "message"),
    [("cancel", 1, "cancelled"), ("mistake", 1, "^Oh dear.$"), ("bug", 3, "ZeroDivisionError: Oh dear.")],
)
def test_an_errand_that_is_cancelled_or_fails_stores_nothing_and_says_why(trouble, attempts, message, monkeypatch):
    monkeypatch.setattr("ugldstudy.management.progress_bar.REDRAW_SECONDS", 0.01)
    with pytest.raises(UserError, match=message):
        wait_for_errand(queue.queue(retitle, pairs_study(), title="new", trouble=trouble))
    assert (Study.objects.get().title, Errand.objects.get().attempts) == ("pairs", attempts)


def test_an_errand_outlives_a_worker_that_dies_and_one_that_stops():
    errand, stopped = queue.queue(retitle, pairs_study(), title="new"), Worker()
    leases.claim_errand(Errand.objects.all())
    assert not stopped.run_next(Errand.objects.all())
    Errand.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    stopped.stopping.set()
    stopped.run_next(Errand.objects.all())
    assert (Study.objects.get().title, Errand.objects.get().state) == ("pairs", "queued")
    queue.run_here(errand)
    assert (Study.objects.get().title, errand.state) == ("new", "done")


def test_an_errand_without_a_model_does_not_wait_for_a_batch_of_texts(tiny_model, monkeypatch):
    study, store = make_study(model_study_data(tiny_model, max_new_tokens=2)), leases.store
    batches.queue_missing(study)

    def store_and_ask(job, outputs):
        store(job, outputs)
        if not Errand.objects.exists():
            queue.queue(count_texts, None)

    monkeypatch.setattr(worker, "STORE_EVERY_SECONDS", 0)
    monkeypatch.setattr(leases, "store", store_and_ask)
    Worker().drain()
    assert Errand.objects.get().result < Output.objects.count() == 18
