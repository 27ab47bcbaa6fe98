from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from generation.models import Job
from generation.tasks import batches, leases
from tests.factories import make_study, model_study_data


def queue(monkeypatch, sources_in_a_job):
    monkeypatch.setattr(batches, "JOB_SOURCES", sources_in_a_job)
    batches.queue_missing(make_study(model_study_data("owner/model")))


def expire():
    Job.objects.filter(state="running").update(lease_until=timezone.now() - timedelta(seconds=1))


def test_each_job_goes_to_one_of_many_claimants(transactional_db, monkeypatch):
    def claim(_):
        job = leases.claim(Job.objects.all())
        connection.close()
        return job

    queue(monkeypatch, 1)
    with ThreadPoolExecutor(12) as pool:
        claimed = [job.pk for job in pool.map(claim, range(12)) if job]
    assert sorted(claimed) == sorted(Job.objects.values_list("pk", flat=True))


def test_a_lease_that_went_to_another_worker_can_change_nothing(db, monkeypatch):
    queue(monkeypatch, 6)
    stale = leases.claim(Job.objects.all())
    assert leases.claim(Job.objects.all()) is None
    expire()
    fresh = leases.claim(Job.objects.all())
    for change in (leases.renew, leases.finish, leases.release, lambda job: leases.store(job, [])):
        with pytest.raises(leases.LeaseLost):
            change(stale)
    leases.finish(fresh)
    assert Job.objects.get().state == "done"


def test_only_deaths_count_towards_giving_up(db, monkeypatch):
    queue(monkeypatch, 6)
    for _ in range(5):
        leases.release(leases.claim(Job.objects.all()))
    for _ in range(3):
        assert leases.claim(Job.objects.all())
        expire()
    assert leases.claim(Job.objects.all()) is None
    assert "died on this batch 3 times" in Job.objects.get(state="failed").error
