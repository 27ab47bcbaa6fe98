"""States that the second release could store, but that its recording lacks. Each is made from that recording by SQL."""

import subprocess
import sys
import zipfile

import pytest

from tests.released.recorded import folder
from tests.servers import UNDRAWN, altered

KEPT_GOALS = {("yes", "no_worse"), ("high", "no_worse"), ("high", "describe")}
PAIRS = "(SELECT id FROM generation_study WHERE name = 'pairs')"
SHOWN = f"""
    SELECT text.text, shown.words FROM annotation_pagetext shown
    JOIN generation_text text ON text.id = shown.text_id
    JOIN generation_system system ON system.id = text.system_id WHERE system.study_id = {PAIRS} AND shown.slot = 0
"""


@pytest.fixture
def released(new_site):
    site = new_site(migrated=False)
    with zipfile.ZipFile(folder(2) / "home.zip") as archive:
        archive.extractall(site.home)
    return site


def test_studies_that_were_half_deleted_do_not_stop_the_upgrade(released):
    released.sql("UPDATE generation_study SET hidden = 1, rehearsal_of_id = NULL WHERE name = 'systems-rehearsal'")
    released.sql("UPDATE generation_study SET hidden = 1 WHERE name = 'extended'")
    released.sql(
        "DELETE FROM generation_importedtext WHERE source_id IN (SELECT id FROM generation_source WHERE study_id = "
        "(SELECT id FROM generation_study WHERE name = 'extended'))"
    )
    listed = released.run("list").stdout
    assert ("together" in listed, "rehearsal" in listed, "extended" in listed) == (True, False, False)


@pytest.mark.parametrize("trim", ['["quotes"]', "[]"])
def test_a_trimmed_page_finds_its_pair_or_else_keeps_its_own_words(released, trim):
    released.sql("DROP TRIGGER annotation_protocol_frozen")
    released.sql(
        f"UPDATE annotation_protocol SET plan = json_set(plan, '$.trim', json('{trim}')) WHERE study_id = {PAIRS}"
    )
    released.sql(f"""UPDATE annotation_importedpair SET baseline = '"' || baseline || '"' WHERE study_id = {PAIRS}""")
    pages = released.count(
        "annotation_pair WHERE questionnaire_id IN (SELECT q.id FROM annotation_questionnaire q "
        f"JOIN annotation_protocol p ON p.id = q.protocol_id WHERE p.study_id = {PAIRS})"
    )
    released.run("list")
    shown = released.sql(SHOWN)
    assert len(shown) == pages > 0
    assert all(raw == (words if trim == "[]" else f'"{words}"') for raw, words in shown)


def test_a_converted_rehearsals_pages_open(released):
    """It has imported systems of its own, whose sources are those of the study that it copies."""
    assert "Trimming by system" in released.run("clean", "systems-rehearsal").stdout


@pytest.mark.parametrize("name", ["pairs", "extended", "together"])
def test_an_upgraded_studys_export_recomputes_and_owns_the_correction(released, name):
    """The first two were extended after their figures were seen, and the last two have recorded looks."""
    released.program = altered(UNDRAWN)
    released.run("export", name, "--out", "out")
    check = subprocess.run([sys.executable, released.home / "out/recompute.py"], capture_output=True, text=True)
    assert check.returncode == 0, check.stderr
    report = released.results(name)
    assert bool(report["pooled"]) == (name != "together")
    assert {(entry["good"], entry["goal"]) for entry in report["comparisons"]} <= KEPT_GOALS
    assert "an upgrade corrected the analysis" in (released.home / "out/methods.txt").read_text(encoding="utf-8")
