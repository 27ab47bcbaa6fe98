"""The results are worked out once, and never shown after the study has changed."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.collecting.exclusion import exclude
from annotation.models import Protocol, Response
from annotation.publishing.publication import publish, set_state
from generation.tasks import batches
from generation.tasks.worker import Worker
from tests.factories import fill_seats, make_study, model_study_data, person, published
from ugldstudy.backups.backup import TABLES
from ugldstudy.dashboard.results import report
from ugldstudy.studies.cache import NEVER_CHANGED, NOT_THE_STUDY, cached, stamp_of

pytestmark = pytest.mark.django_db


def test_the_results_are_worked_out_again_after_each_change_and_only_then(admin_client, monkeypatch):
    protocol, reports, study_report = published(raters=2), [], report.study_report
    fill_seats(protocol, 2)
    monkeypatch.setattr(report, "study_report", lambda protocol: reports.append(1) or study_report(protocol))

    def page():
        before, (first, second) = len(reports), (admin_client.get("/studies/pairs/results/").text for _ in range(2))
        assert len(reports) == before + 1
        assert ("What the ratings show" in first) == ("What the ratings show" in second)
        return second

    assert "16 answers from 2 annotators" in page()
    exclude(protocol.annotators.first(), "a test run", "test")
    assert "No pair has all its ratings yet" in page()
    person(protocol, "slow").start().answer(1)
    set_state(protocol, Protocol.State.CLOSED, "test")
    assert "someone is still answering" in page()

    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)  # no row changes
    assert "8 answers from 1 annotator" in page()


def another(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    if isinstance(value, str):
        return value[1:] or "x"
    return [value] if isinstance(value, dict | list) else value + timedelta(microseconds=1)


@pytest.mark.database
def test_any_change_to_any_field_changes_the_stamp_of_that_study_alone(tiny_model):
    study = make_study(model_study_data(tiny_model, max_new_tokens=1) | {"evaluation": {"raters": 1}})
    batches.queue_missing(study)
    Worker().drain()
    fill_seats(publish(study, "test"), 1)
    stamp, changed = stamp_of(study), []
    fill_seats(published(), 1)
    assert stamp_of(study) == stamp
    for label in TABLES.keys() - NOT_THE_STUDY:
        model = apps.get_model(label)
        row = model.objects.filter(**{TABLES[label]: study.pk}).order_by("pk").values().first() or {}
        for name in row.keys() - NEVER_CHANGED.get(label, set()) - {"plan"}:
            if row[name] is None or model._meta.get_field(name).is_relation or name == "id":
                continue
            with transaction.atomic():
                try:
                    model.objects.filter(pk=row["id"]).update(**{name: another(row[name])})
                except IntegrityError:
                    pass  # the database allows no such change
                else:
                    changed.append(stamp_of(study) != stamp or f"{label}.{name}")
                transaction.set_rollback(True)
    assert len(changed) > 60
    assert set(changed) == {True}


def test_what_was_worked_out_during_a_change_is_not_kept():
    protocol = published()
    fill_seats(protocol, 1)
    row = Response.objects.filter(pk=Response.objects.first().pk)
    seconds = row.get().seconds

    def read_after_a_change(_):
        row.update(seconds=-1)
        return row.get().seconds

    assert cached(protocol.study, "seconds", read_after_a_change) == -1
    row.update(seconds=seconds)
    assert cached(protocol.study, "seconds", lambda _: row.get().seconds) == seconds
