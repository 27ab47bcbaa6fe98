"""The manual's commands, settings and file names are the product's."""

import re
import shlex
import shutil
import tomllib

import pytest
from django.core.management import call_command

from annotation.spec import EvaluationSpec, PairsSpec
from generation.spec import GenerationSpec, LexiconSpec, ModelSpec, SourcesSpec, SystemSpec
from tests.support import ROOT
from ugldstudy.studies.study_file import check_study_file

PAGES = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}


def blocks(language, *pages):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.S)]


def test_its_commands_run_as_written(transactional_db, tiny_model, tmp_path, monkeypatch):
    """In a copy of the demo's folder, with a tiny model in place of the real one."""
    study_file = shutil.copytree(ROOT / "ugldstudy/demo", tmp_path / "ugldstudy/demo") / "demo.toml"
    study_file.write_text(re.sub(r"HuggingFaceTB/[\w-]+", str(tiny_model), study_file.read_text()))
    monkeypatch.chdir(tmp_path)
    pages = ["running-a-study", *sorted(PAGES.keys() - {"running-a-study"})]
    lines = [line for block in blocks("sh", *pages) for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("ugldstudy ")]
    for command in commands:
        if command[0] not in ("serve", "worker"):  # they never end, and have tests of their own
            call_command(*command)
    assert {"my-export", "my-export.zip", "studies.zip"} <= {path.name for path in tmp_path.iterdir()}


def test_its_python_runs_as_written(capsys):
    for block in blocks("python", *PAGES):
        exec(block, {})
    assert len(capsys.readouterr().out.split()) > 5


def test_its_study_files_load():
    whole, *parts = map(tomllib.loads, blocks("toml", "study-file", "prolific"))
    for part in parts:
        assert check_study_file(whole | part).evaluation != EvaluationSpec()


@pytest.mark.parametrize(
    ("heading", "section"),
    [
        ("[sources]", SourcesSpec),
        ("[lexicon]", LexiconSpec),
        ("[[models]]", ModelSpec),
        ("[generation]", GenerationSpec),
        ("[[systems]]", SystemSpec),
        ("[pairs]", PairsSpec),
        ("[evaluation]", EvaluationSpec),
    ],
)
def test_it_names_every_setting_under_its_own_heading(heading, section):
    text = PAGES["study-file"].split(f"\n## `{heading}`\n")[1].split("\n## ")[0]
    text = re.sub(r"(?m)^(\| .*? \|).*", r"\1", text)  # a mention in another key's row is not enough
    named = re.findall(r"`(\w+)(?:`| = )", text) + re.findall(r"(?m)^(?:\[+\w+\.)?(\w+)(?: = |\])", text)
    assert section.model_fields.keys() - set(named) == set()


def test_the_files_that_it_names_exist():
    names = re.findall(r"`([\w/]+\.py)`", " ".join(PAGES.values()))
    tops = ("ugldstudy", "annotation", "generation", "tests", "benchmarks")
    sources = [path.as_posix() for top in tops for path in (ROOT / top).rglob("*.py")]
    assert len(names) > 20
    assert [name for name in names if not any(path.endswith(f"/{name}") for path in sources)] == []


def test_its_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\.md\)", readme)) == PAGES.keys()
