"""A small rehearsal is done at once, and a large one by a worker."""

import re
import sys
from dataclasses import asdict

import pytest
from django.core.signals import got_request_exception
from django.db import OperationalError

from annotation import rehearsal
from annotation.collecting import responses
from annotation.models import PageText, Response
from annotation.simulated_people import Crowd, SimulatedPeople
from generation.models import Study, Task, Text
from generation.tasks import worker
from generation.tasks.worker import Worker
from tests.factories import pairs_study, systems_study
from ugldstudy.studies.cleanup import queue_cleanup

pytestmark = pytest.mark.django_db
PAGE, RESULTS = "/studies/pairs/rehearse/", "/studies/pairs-rehearsal/results/"
CROWD = asdict(Crowd(dropouts=0))


def after_each_person(monkeypatch, action):
    take_part = SimulatedPeople._take_part
    monkeypatch.setattr(SimulatedPeople, "_take_part", lambda *given: (take_part(*given), action())[0])


def test_a_small_one_needs_no_worker_and_does_not_listen_to_the_sites_other_requests(admin_client, monkeypatch):
    """Django's test client does, and raises as its own any exception that they meet."""
    pairs_study()
    listeners, save_page = set(), responses.save_page

    def count_and_save(*arguments):
        listeners.add(len(got_request_exception.receivers))
        return save_page(*arguments)

    monkeypatch.setattr(responses, "save_page", count_and_save)
    before = len(got_request_exception.receivers)
    assert admin_client.post(PAGE, CROWD).url == RESULTS
    assert (Response.objects.count(), listeners) == (20, {before + 1})  # the one is this test's own client


def test_a_large_one_shows_its_progress_and_leads_to_its_results(admin_client, monkeypatch):
    pairs_study()
    monkeypatch.setattr("annotation.size.SMALL_ROWS", 199)  # its twenty pages alone count as 200
    monkeypatch.setattr(worker, "PROGRESS_EVERY_SECONDS", 0)
    replaced = admin_client.post(PAGE, CROWD | {"seed": 1}).url
    (watching,) = {admin_client.post(PAGE, CROWD).url for _ in range(2)}
    assert "No worker is running" in admin_client.get(watching).text
    shown = []
    after_each_person(monkeypatch, lambda: shown.extend(re.findall(r"(\d) of 5 seats", admin_client.get(PAGE).text)))
    Worker().drain()
    assert shown == list("012345")
    assert list(Task.objects.values_list("state", flat=True)) == ["cancelled", "done"]
    assert admin_client.get(watching).url == RESULTS
    assert RESULTS in admin_client.get(replaced).text


def test_one_that_is_cancelled_or_fails_leaves_no_copy(admin_client, monkeypatch, caplog):
    pairs_study()
    monkeypatch.setattr(worker, "PROGRESS_EVERY_SECONDS", 0)
    monkeypatch.setattr("annotation.size.SMALL_ROWS", 0)
    with monkeypatch.context() as patch:
        after_each_person(patch, lambda: admin_client.post(PAGE, {"action": "cancel"}))
        watching = admin_client.post(PAGE, CROWD).url
        Worker().drain()
    assert "was cancelled" in admin_client.get(watching).text
    assert (Study.with_hidden.count(), Response.objects.count()) == (1, 0)
    assert "failed" not in caplog.text

    def full_disk(*_):
        raise OperationalError

    monkeypatch.setattr(responses, "save_page", full_disk)
    watching = admin_client.post(PAGE, CROWD).url
    Worker().drain()
    assert "answered a simulated annotator with 503" in admin_client.get(watching).text
    assert Study.with_hidden.count() == 1


@pytest.mark.parametrize("ending", ["cancel", Task.State.CANCELLED, Task.State.FAILED])
def test_the_copy_that_a_dead_worker_left_goes_once_nobody_will_finish_it(admin_client, monkeypatch, ending):
    study = pairs_study()
    with monkeypatch.context() as patch:  # a killed process runs no handler
        patch.setattr(rehearsal, "delete_study", lambda _: None)
        after_each_person(patch, sys.exit)
        task = rehearsal.queue_rehearsal(study, Crowd(dropouts=0), "test")
        with pytest.raises(SystemExit):
            Worker().drain()
    queue_cleanup()
    assert (Study.objects.count(), Response.objects.count()) == (2, 4)  # another worker may yet take over
    if ending == "cancel":
        admin_client.post(PAGE, {"action": "cancel"})
    else:
        Task.objects.filter(pk=task.pk).update(state=ending)
        queue_cleanup()
    assert (Study.with_hidden.get(), Response.objects.count()) == (study, 0)


def test_cancelling_one_that_never_began_keeps_the_earlier_one(admin_client):
    study = pairs_study()
    admin_client.post(PAGE, CROWD)
    rehearsal.queue_rehearsal(study, Crowd(seed=1), "test")
    admin_client.post(PAGE, {"action": "cancel"})
    assert "SIMULATED" in admin_client.get(RESULTS).text


def test_removing_a_system_takes_the_rehearsal_that_shows_it_away(admin_client):
    study = systems_study(4, raters=1, systems=["plain", "steered", "human"])

    def rehearsed_systems():
        admin_client.post("/studies/systems/rehearse/", CROWD)
        return set(PageText.objects.values_list("text__system__study", "text__system__name"))

    def remove(name):
        return admin_client.post("/studies/systems/systems/", {"remove": name}, follow=True)

    assert rehearsed_systems() == {(study.pk, name) for name in ("plain", "steered", "human")}
    assert remove("human").status_code == 200
    assert [system.name for system in study.systems.all()] == ["plain", "steered"]
    assert (Study.with_hidden.get(), Text.objects.count(), Response.objects.count()) == (study, 8, 0)
    assert admin_client.get("/studies/systems-rehearsal/results/").status_code == 404

    assert rehearsed_systems() == {(study.pk, "plain"), (study.pk, "steered")}
    assert "Change what it compares first" in remove("steered").text
    assert "SIMULATED" in admin_client.get("/studies/systems-rehearsal/results/").text  # a refusal deletes nothing
