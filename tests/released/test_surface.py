"""The first promise: what a release offered to programs keeps working."""

import inspect
import re
import sys
from importlib import import_module

import pytest

import ugldstudy.settings
from tests.released.recorded import recorded
from tests.support import ROOT, shared
from ugldstudy.celery import app
from ugldstudy.studyfile import StudyFile

SURFACE = recorded("surface.json")


def test_python_names_flags_and_routes(site):
    path = str(shared("released/surface.py"))
    script = f"import os, runpy; os.chdir({str(ROOT)!r}); runpy.run_path({path!r}, run_name='__main__')"
    check = site.start(program=[sys.executable, "-c", script])
    assert check.wait(400) == 0, check.output()
    assert re.search(r"^0 of \d+ broken$", check.output(), re.M)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("generation.leases", "generation.jobs.leases"),
        ("annotation.prolific.api", "annotation.collecting.prolific.api"),
    ],
)
def test_an_old_path_gives_the_very_module(old, new):
    assert import_module(old) is import_module(new)


def test_celerys_task_names():
    app.loader.import_default_modules()
    assert SURFACE["tasks"] == ["generation.tasks.work_queue"]
    assert set(SURFACE["tasks"]) <= set(app.tasks)


def test_settings_and_their_environment_variables():
    assert set(SURFACE["settings"]) <= set(vars(ugldstudy.settings))
    assert set(SURFACE["environment"]) <= set(re.findall(r'env\.\w+\("(\w+)"', inspect.getsource(ugldstudy.settings)))


def sections(schema):
    return schema["$defs"] | {"StudyFile": schema}


def choices(setting):
    return set(re.findall(r"'(\w+)'", " ".join(re.findall(r"'enum': \[(.*?)\]", str(setting)))))


@pytest.mark.parametrize("name", sections(SURFACE["study_file"]))
def test_the_study_files_keys_and_their_choices(name):
    old, new = sections(SURFACE["study_file"])[name], sections(StudyFile.model_json_schema())[name]
    assert set(new.get("required", [])) <= set(old.get("required", []))
    for key, setting in old["properties"].items():
        assert choices(setting) <= choices(new["properties"][key]), key
