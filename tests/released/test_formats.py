"""What keeps stored studies as they are while the product changes."""

import pytest
from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import F

import annotation.spec
import generation.spec
from annotation.design.evaluation import evaluation_of
from annotation.models import Amendment, Comparison, Look, Pair, Protocol, Questionnaire, Wave
from annotation.spec import EvaluationSpec
from generation.spec import Section
from tests.factories import make_study, pair_rows, published
from tests.released.recorded import recorded
from ugldstudy.backups.backup import TABLES

SECTIONS = {
    section
    for module in (generation.spec, annotation.spec)
    for section in vars(module).values()
    if isinstance(section, type) and Section in section.__bases__
}
# What each of a published study's records may still change. Any other column must be frozen by a trigger.
CHANGING = {
    Protocol: {
        "study",
        "token",
        "version",
        "state",
        "arrivals",
        "prolific_id",
        "drafting_since",
        "synced_at",
        "sync_error",
        "turned_away_at",
        "published_at",
    },
    Comparison: {"condition", "sources_drawn"},
    Questionnaire: set(),
    Pair: {"withdrawn_by"},
    Amendment: set(),
    Wave: set(),
    Look: set(),
}
NOT_BACKED_UP = {
    "generation.Task",
    "ugldstudy.RatingsUpload",
    "generation.Job",
    "generation.WorkerStatus",
    "ugldstudy.Computed",
    "ugldstudy.ExportPart",
    "ugldstudy.Setup",
    "ugldstudy.Upload",
}


@pytest.mark.parametrize("section", sorted(SECTIONS, key=str), ids=lambda section: section.__name__)
def test_every_default_is_recorded_and_those_of_the_release_stand(section):
    """If this fails, add the new setting or the new default to its package's defaults.json."""
    today = section.model_json_schema()["properties"]
    optional = {key: setting["default"] for key, setting in today.items() if "default" in setting}
    if section is EvaluationSpec:  # the defaults of its own sections stand under their names
        assert EvaluationSpec.stored({}, formats.FORMAT) == EvaluationSpec()
        optional |= {"questions": [{"name": "grammatical"}], "pay": {}, "platform": {}}
    assert formats.defaults_in(formats.FORMAT, section) == optional
    assert formats.defaults_in(1, section).keys() == optional.keys()

    released = recorded("surface.json")["study_file"]["$defs"].get(section.__name__, {}).get("properties", {})
    for key in (optional.keys() & released.keys()) - {"questions", "pay", "platform"}:
        assert formats.defaults_in(1, section)[key] == released[key]["default"]


def test_a_new_default_changes_no_stored_study(db, monkeypatch):
    protocol = published()
    draft = make_study({"name": "draft", "pairs": {"rows": pair_rows(2)}})
    with monkeypatch.context() as patch:
        patch.setattr(EvaluationSpec.model_fields["allowed_gold_failures"], "default", 0)
        patch.setattr(EvaluationSpec.model_fields["raters"], "default", 1)
        EvaluationSpec.model_rebuild(force=True)
        new = EvaluationSpec()
        plan, unpublished = Protocol.objects.get(pk=protocol.pk).spec, evaluation_of(draft)
    EvaluationSpec.model_rebuild(force=True)
    assert (new.allowed_gold_failures, new.raters) == (0, 1)
    assert (plan.allowed_gold_failures, unpublished.raters) == (None, 5)


@pytest.mark.parametrize("model", CHANGING)
def test_the_database_refuses_to_change_a_published_study(db, model):
    protocol = published()
    protocol.amendments.create(number=1, subject="contact", results_visible=False)
    protocol.waves.create(number=2, contrasts=[])
    protocol.looks.create(number=1, wave=1, complete=True, results=[], counted=[])
    for field in model._meta.fields:
        if not field.primary_key and field.name not in CHANGING[model]:
            with pytest.raises(IntegrityError, match="a published study cannot change"), transaction.atomic():
                model.objects.update(**{field.name: F(field.name)})


def test_a_backup_covers_every_model_with_parents_first():
    ours = [
        model for app in ("generation", "annotation", "ugldstudy") for model in apps.get_app_config(app).get_models()
    ]
    assert {model._meta.label for model in ours} - NOT_BACKED_UP == TABLES.keys() - {"auth.User"}
    order = list(TABLES)
    for place, label in enumerate(order):
        parents = [field.related_model._meta.label for field in apps.get_model(label)._meta.fields if field.is_relation]
        assert set(parents) <= set(order[: place + 1]), label
