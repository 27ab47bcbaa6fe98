"""Which changes a stamp notices."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.db import IntegrityError, transaction

from annotation.design.texts import queue_scoring
from annotation.publishing.publication import publish
from generation.models import Score
from generation.tasks import batches
from generation.tasks.worker import Worker
from tests.factories import fill_seats, make_study, model_study_data, published
from ugldstudy.backups.backup import TABLES
from ugldstudy.studies.stamps import (
    IMPLIED,
    LONG_TABLES,
    NEVER_CHANGED,
    NOT_SHOWN,
    NOT_THE_STUDY,
    stamp_for_pages,
    stamp_of,
)

pytestmark = pytest.mark.django_db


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
    stamp, for_pages, changed, unnoticed = stamp_of(study), stamp_for_pages(study), [], set()
    fill_seats(published(), 1)
    assert (stamp_of(study), stamp_for_pages(study)) == (stamp, for_pages)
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
                    if stamp_for_pages(study) == for_pages and name not in NOT_SHOWN.get(label, ()):
                        unnoticed.add(label)
                transaction.set_rollback(True)
    assert len(changed) > 60
    assert set(changed) == {True}
    assert unnoticed <= IMPLIED | LONG_TABLES.keys()


@pytest.mark.database
def test_pages_notice_what_happens_to_the_long_tables(tiny_model):
    def score_again():
        Score.objects.filter(pk__in=Score.objects.values("pk")[:1]).delete()
        queue_scoring(study)
        Worker().drain()

    study = make_study(model_study_data(tiny_model, max_new_tokens=1))
    batches.queue_missing(study)
    stamps = [stamp_for_pages(study)]
    for change in (
        Worker().drain,
        score_again,
        score_again,
        lambda: study.sources.filter(number=2).update(tuning=True),
        lambda: study.sources.filter(number=1).update(left_out="a table row"),
    ):
        change()
        stamps.append(stamp_for_pages(study))
    assert len(set(stamps)) == len(stamps)
