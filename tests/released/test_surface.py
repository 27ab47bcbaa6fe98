"""The first promise: what a release's manual showed keeps working."""

import inspect
import re
import sys

import pytest

import ugldstudy.settings
from tests.released.recorded import recorded
from tests.support import ROOT, shared
from ugldstudy.studies.study_file import StudyFile

SURFACE = recorded("surface.json")


def test_documented_python_names_flags_and_routes(site):
    path = str(shared("released/surface.py"))
    script = f"import os, runpy; os.chdir({str(ROOT)!r}); runpy.run_path({path!r}, run_name='__main__')"
    check = site.start(program=[sys.executable, "-c", script])
    assert check.wait(400) == 0, check.output()
    assert re.search(r"^0 of \d+ broken$", check.output(), re.M)


def test_environment_variables():
    released = {*SURFACE["environment"], "UGLDSTUDY_SCORING_MODEL"}  # which the second release added
    assert released <= set(re.findall(r'env\.\w+\("(\w+)"', inspect.getsource(ugldstudy.settings)))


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
