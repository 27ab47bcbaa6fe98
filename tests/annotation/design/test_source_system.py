"""The sources as a system."""

import tomllib

import pytest

from annotation.analysis.report import study_report
from annotation.publishing.publication import publish
from generation.models import Study
from tests.annotation.reading import words_in
from tests.annotation.waves import fill
from tests.factories import make_study, systems_data, systems_study
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study

pytestmark = pytest.mark.django_db


def test_it_is_rated_exported_and_recreated(run, tmp_path, undrawn):
    fill(protocol := publish(systems_study(4, systems=["source", "steered"], raters=1), "test"))
    assert all(source == words for source, words in words_in(0))
    (result,) = study_report(protocol).results
    assert (result.reference, result.levels) == ("source", (1, 0.5))
    run("export", "systems", "--out", tmp_path)
    assert "source (the sources themselves)" in (tmp_path / "methods.txt").read_text(encoding="utf-8")
    again = make_study(tomllib.loads((tmp_path / "study.toml").read_text(encoding="utf-8")) | {"name": "again"})
    assert [system.name for system in again.systems.filter(is_source=True)] == ["source"]


def test_it_exists_only_while_the_evaluation_names_it():
    study, counts = systems_study(4), []
    for evaluation in ({"contrasts": [["source", "human"]]}, {}):
        update_study(study, check_study_file(systems_data(4, **evaluation)), "test")
        counts.append(Study.objects.get().systems.count())
    assert counts == [4, 3]


def test_an_imported_system_of_that_name_goes_first():
    data = systems_data(4, systems=["source", "human"])
    data["systems"][0]["name"] = "source"
    publish(make_study(data), "test")
    assert all(words.startswith("Alpha") for _, words in words_in(0))
