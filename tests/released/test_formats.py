"""What keeps stored studies as they are while the product changes."""

import json
import zipfile
from contextlib import contextmanager

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import IntegrityError, transaction
from django.db.models import F

import annotation.spec
import generation.spec
from annotation.design.evaluation import evaluation_of
from annotation.models import Amendment, Comparison, Look, Page, PageSet, PageText, Protocol, Questionnaire, Wave
from annotation.publishing.publication import publish
from annotation.spec import EvaluationSpec, PairSpec, PairsSpec, Pay, Question
from generation.models import Study
from generation.spec import (
    GenerationSpec,
    LexiconSpec,
    ModelSpec,
    ScoringSpec,
    Section,
    SourcesSpec,
    StrengthSpec,
    SystemSpec,
)
from tests.factories import make_study, model_study_data, pair_rows, published, systems_study
from tests.released.recorded import folder
from ugldstudy.backups.backup import TABLES

SECTIONS = {
    section
    for module in (generation.spec, annotation.spec)
    for section in vars(module).values()
    if isinstance(section, type) and Section in section.__bases__
}
STORED = {
    "sources": SourcesSpec,
    "lexicon": LexiconSpec,
    "models": ModelSpec,
    "generation": GenerationSpec,
    "pairs": PairsSpec,
    "scoring": ScoringSpec,
    "evaluation": EvaluationSpec,
}
# Texts given in the file are not kept among the settings.
IN_TABLES = {SourcesSpec: {"texts", "left_out", "tuning"}, PairsSpec: {"rows"}}
NESTED = {
    "questions": [{"name": "grammatical"}, {"name": "natural"}],
    "practice": [{"good": "It works.", "bad": "It work."}],
    "gold": [{"good": "They left.", "bad": "They leaved."}],
    "comprehension": {"question": "What do you judge?", "options": ["Grammar", "Truth"], "answer": "Grammar"},
}
# What each of a published study's records may still change. Any other column must be frozen by a trigger.
CHANGING = {
    Protocol: {
        "study",
        "token",
        "version",
        "correction",
        "state",
        "arrivals",
        "prolific_id",
        "busy_since",
        "on_prolific",
        "synced_at",
        "sync_error",
        "turned_away_at",
        "published_at",
        "erased_ids",
    },
    PageSet: {"sources_drawn"},
    Comparison: set(),
    Questionnaire: {"counts_short"},
    Page: {"withdrawn_by"},
    PageText: set(),
    Amendment: set(),
    Wave: set(),
    Look: set(),
}
NOT_BACKED_UP = {
    "generation.Task",
    "ugldstudy.RatingsUpload",
    "generation.WorkerStatus",
    "ugldstudy.Computed",
    "ugldstudy.ExportPart",
    "ugldstudy.Setup",
    "ugldstudy.Upload",
}


def assert_whole(read, stored):
    """Every setting that was `read`, at any depth, is in what was `stored`. Returns the kinds of section met."""
    if isinstance(read, Section):
        kind = type(read)
        values = {field.alias or name: getattr(read, name) for name, field in kind.model_fields.items()}
        assert stored.keys() == values.keys() - IN_TABLES.get(kind, set()), kind.__name__
        return {kind} | assert_whole(values, stored)
    if isinstance(read, dict):
        return set().union(*(assert_whole(read[key], stored[key]) for key in stored))
    if isinstance(read, list):
        return set().union(*(assert_whole(*both) for both in zip(read, stored, strict=True)))
    assert read == stored
    return set()


def assert_whole_study(spec):
    assert spec.keys() >= {"evaluation", "scoring"}
    met = set()
    for name, stored in spec.items():
        for section in stored if name == "models" else [stored]:
            # Validating would ask for the texts, and these two have no section inside them.
            build = STORED[name].model_construct if STORED[name] in IN_TABLES else STORED[name]
            met |= assert_whole(build(**section), section)
    return met


def assert_whole_plan(plan):
    assert_whole(EvaluationSpec(**plan), plan)


def grid_study():
    data = model_study_data("owner/model", custom_strengths={"gentle": {"alpha": 0.1}})
    data["generation"]["editions"] = {"old": {"tokens": "first"}}
    chosen = {"model": "m", "task": "paraphrase", "decoding": "nucleus", "variant": "renorm", "strength": "soft"}
    return make_study(data | {"evaluation": {"comparisons": [chosen]}})


def test_a_new_study_and_its_plan_hold_every_setting(db):
    bare = make_study({"name": "bare", "pairs": {"rows": pair_rows(2)}})
    grid, systems = grid_study(), systems_study(4, **NESTED)
    for study in (bare, systems):
        publish(study, "test")
    met = set().union(*(assert_whole_study(study.spec) for study in Study.objects.all()))
    assert met == SECTIONS - {SystemSpec, PairSpec}  # those two become rows
    for protocol in Protocol.objects.all():
        assert_whole_plan(protocol.plan)
    grid.refresh_from_db()
    assert grid.spec["generation"]["custom_strengths"]["gentle"] == {
        "alpha": 0.1,
        "lambda": None,
        "s": 0.3,
        "tau": None,
    }


@pytest.mark.parametrize("format", [1, 2], ids="format-{}".format)
def test_an_upgraded_study_and_its_plan_hold_every_setting(new_site, format):
    """If this fails for a new setting, add a migration that writes into stored studies what they meant by it."""
    site = new_site(migrated=False)
    with zipfile.ZipFile(folder(format) / "home.zip") as archive:
        archive.extractall(site.home)
    site.run("list")
    specs, plans = site.sql("SELECT spec FROM generation_study"), site.sql("SELECT plan FROM annotation_protocol")
    assert len(specs) >= len(plans) > 1
    for (spec,) in specs:
        assert_whole_study(json.loads(spec))
    for (plan,) in plans:
        assert_whole_plan(json.loads(plan))


@contextmanager
def other_defaults():
    changes = {
        Question: {"points": 7},
        Pay: {"hourly": 20},
        StrengthSpec: {"tau": 2},
        ModelSpec: {"revision": "next"},
        ScoringSpec: {"model": "an/encoder"},
        GenerationSpec: {"top_p": 0.5},
        EvaluationSpec: {"allowed_gold_failures": 0, "raters": 1},
    }  # the inner ones first

    def rebuild():
        for section in changes:
            section.model_rebuild(force=True)

    try:
        with pytest.MonkeyPatch.context() as patch:
            for section, defaults in changes.items():
                for name, value in defaults.items():
                    patch.setattr(section.model_fields[name], "default", value)
            rebuild()
            yield
    finally:
        rebuild()


def test_a_new_default_changes_no_stored_study_and_no_plan(db):
    published(**NESTED)
    grid_study()

    def read():
        grid = Study.objects.get(name="tiny")
        sections = [Protocol.objects.get().spec, evaluation_of(grid), grid.generation, grid.scoring, *grid.model_specs]
        return [section.model_dump() for section in sections]

    before = read()
    with other_defaults():
        new = EvaluationSpec(pay={}, **NESTED)
        assert (new.allowed_gold_failures, new.raters, new.pay.hourly, new.questions[1].points) == (0, 1, 20, 7)
        assert GenerationSpec(custom_strengths={"own": {"alpha": 0.1}}).own_tau("own") == 2
        assert read() == before
    assert (before[0]["allowed_gold_failures"], before[1]["raters"]) == (None, 5)


def test_the_models_need_no_further_migration(db):
    call_command("makemigrations", "--check", "--dry-run")


@pytest.mark.parametrize("model", CHANGING)
def test_the_database_refuses_to_change_a_published_study(db, model):
    protocol = published()
    protocol.amendments.create(number=1, subject="contact", results_visible=False)
    protocol.waves.create(number=2, comparisons=[])
    protocol.looks.create(number=1, wave=1, complete=True, results=[], going_on={}, counted=[])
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
