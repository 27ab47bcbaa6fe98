from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from generation.models import Task
from generation.tasks import batches, leases
from tests.factories import make_study, model_study_data


def queue(monkeypatch, sources_in_a_task):
    monkeypatch.setattr(batches, "BATCH_SOURCES", sources_in_a_task)
    batches.queue_missing(make_study(model_study_data("owner/model")))


def expire():
    Task.objects.filter(state="running").update(lease_until=timezone.now() - timedelta(seconds=1))


def test_each_task_goes_to_one_of_many_claimants(transactional_db, monkeypatch):
    def claim(_):
        task = leases.claim(Task.objects.all())
        connection.close()
        return task

    queue(monkeypatch, 1)
    with ThreadPoolExecutor(12) as pool:
        claimed = [task.pk for task in pool.map(claim, range(12)) if task]
    assert sorted(claimed) == sorted(Task.objects.values_list("pk", flat=True))


def test_a_lease_that_went_to_another_worker_can_change_nothing(db, monkeypatch):
    queue(monkeypatch, 6)
    stale = leases.claim(Task.objects.all())
    assert leases.claim(Task.objects.all()) is None
    expire()
    fresh = leases.claim(Task.objects.all())
    for change in (leases.renew, leases.finish, leases.release):
        with pytest.raises(leases.LeaseLost):
            change(stale)
    leases.finish(fresh)
    assert Task.objects.get().state == "done"


def test_only_deaths_count_towards_giving_up(db, monkeypatch):
    queue(monkeypatch, 6)
    for _ in range(5):
        leases.release(leases.claim(Task.objects.all()))
    for _ in range(3):
        assert leases.claim(Task.objects.all())
        expire()
    assert leases.claim(Task.objects.all()) is None
    assert "died on this 3 times" in Task.objects.get(state="failed").error
