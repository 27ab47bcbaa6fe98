"""The sparing variant in a study, and changing `protect` or `tokens` once there are texts."""

import json
import tomllib

import pytest

from annotation.design.comparisons import comparisons_in, page_sets_of
from generation.errors import UserError
from generation.models import Condition, Study, Text
from tests.factories import make_study, model_study_data
from tests.filling import errors, send
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def data(tiny_model):
    return model_study_data(tiny_model, strengths=["strong"], tau=0)


def update(data, tokens="pieces", **generation):
    changed = data | {"generation": data["generation"] | generation, "lexicon": data["lexicon"] | {"tokens": tokens}}
    return update_study(Study.objects.get(name="tiny"), check_study_file(changed), "test")


def written(name="tiny"):
    texts = Text.objects.filter(system__study__name=name).order_by("source__number")
    conditions = Condition.objects.filter(model__study__name=name)
    return {
        c.variant: list(texts.filter(system=c.system).values_list("trace__token_ids", flat=True)) for c in conditions
    }


def rated():
    return [c.candidate_system.condition.variant for c in comparisons_in(page_sets_of(Study.objects.get(name="tiny")))]


def test_a_change_adds_conditions_which_are_rated_and_changing_back_adds_none(data, run, undrawn, tmp_path):
    make_study(data)
    run("generate", "tiny")
    first = written()
    for _ in range(2):
        update(data, "whole", protect=["bridge", "quay"])
    assert (written(), rated()) == ({"": first[""], "renorm-v1": first["renorm"], "renorm": []}, ["renorm"])
    run("generate", "tiny")
    second = written()
    assert second["renorm"] != first["renorm"]

    run("export", "tiny", "--out", tmp_path)
    assert "protect bridge, quay" in (tmp_path / "methods.txt").read_text(encoding="utf-8")
    tokens = json.loads((tmp_path / "edition_tokens.json").read_text())["m"]
    assert set(tokens["whole"]) < set(tokens["pieces"])
    make_study(tomllib.loads((tmp_path / "study.toml").read_text()) | {"name": "again", "models": data["models"]})
    run("generate", "again")
    assert written("again") == second

    update(data)
    assert written() == {"": first[""], "renorm": first["renorm"], "renorm-v2": second["renorm"]}
    with pytest.raises(UserError, match="has texts already"):
        update(data, editions={"v2": {"tokens": "first"}})


def test_without_texts_a_change_replaces(data, run):
    make_study(data)
    update(data, "whole", protect=["bridge"])
    run("generate", "tiny")
    assert (set(written()), Study.objects.get().language_models.get().token_policy) == ({"", "renorm"}, "whole")
    update(data, "whole", protect=["quay"])
    assert update(data, "whole", protect=["bridge"]).generation.editions == {}
    assert set(map(len, written().values())) == {6}


def test_in_a_published_study_the_names_stay_with_the_rated_texts(data, run):
    make_study(data)
    run("generate", "tiny")
    run("publish", "tiny")
    first = written()
    for _ in range(2):
        study = update(data, protect=["bridge"])
    assert (written(), rated()) == (first | {"renorm-v2": []}, ["renorm"])
    assert (study.generation.protect, study.editions["v2"].protect) == ([], ["bridge"])


def test_the_form_adds_an_edition(data, run, admin_client):
    make_study(data)
    run("generate", "tiny")
    page = admin_client.get("/studies/tiny/settings/")
    for _ in range(2):
        assert "are saved" in send(admin_client, page, generation__protect="quay, bridge", lexicon__tokens="first").text
    assert {name: (own.tokens, own.protect) for name, own in Study.objects.get().editions.items()} == {
        "": ("first", ["bridge", "quay"]),
        "v1": ("pieces", []),
    }
    page = send(admin_client, admin_client.get("/studies/tiny/settings/"), generation__protect="x" * 101)
    assert "at most 100" in errors(page)["generation-protect"][0]


def test_sparing_is_rated_beside_the_papers_variant_and_called_ours(data, run, undrawn, tmp_path):
    data["generation"] |= {"variants": ["sparing", "uniform", "renorm"], "paired_sampling": True}
    make_study(data | {"sources": {"texts": ["The boat left Kraków in 1961.", "It sank."]}})
    run("generate", "tiny")
    assert (rated(), written()["sparing"] != written()["renorm"]) == (["renorm", "sparing"], True)
    run("export", "tiny", "--out", tmp_path)
    assert "ugldstudy's, and not Papucci et al.'s" in " ".join((tmp_path / "methods.txt").read_text("utf-8").split())
    outputs = map(json.loads, (tmp_path / "outputs.jsonl").read_text().splitlines())
    assert [o["settings"]["names_and_numbers"] for o in outputs if o["variant"] == "sparing"] == [
        ["1961", "Kraków"],
        [],
    ]
