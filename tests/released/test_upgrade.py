"""The second promise: what the release stored opens whole, and its unfinished work ends as it would have."""

import csv
import io
import json
import re
import tomllib
import zipfile

import httpx
import pytest

from tests.annotators import Page, Person
from tests.released.record import PASSWORD, exports, judge, shown
from tests.released.recorded import FOLDER, recorded
from tests.servers import UNDRAWN, altered

EXPECTED = recorded("expected.json")
PARSERS = {
    "csv": lambda text: list(csv.DictReader(io.StringIO(text))),
    "json": json.loads,
    "jsonl": lambda text: [json.loads(line) for line in text.splitlines()],
    "toml": tomllib.loads,
}
# These differ with the day, the machine or the time that the last person took.
PASSING = {"exported_at", "versions", "sha256", "device", "minutes", "median_page_seconds", "flags"}


def assert_holds(new, old, where):
    """Every key and column that the release wrote is there, with its value. More may have been added."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), where
        for key in old.keys() - PASSING:
            assert_holds(new[key], old[key], f"{where}, {key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for new_item, old_item in zip(new, old, strict=True):
            assert_holds(new_item, old_item, where)
    elif isinstance(old, float) or (isinstance(old, str) and re.fullmatch(r"-?\d+\.\d+(e-\d+)?", old)):
        assert float(new) == pytest.approx(float(old), rel=1e-3, abs=1e-3), where  # processors round differently
    else:
        assert new == old, where


def assert_exports(site, expected):
    found = exports(site)
    assert expected.keys() <= found.keys()
    for name, text in expected.items():
        if parse := PARSERS.get(name.rpartition(".")[2]):
            assert_holds(parse(found[name]), parse(text), name)
        if name.endswith(".csv"):
            assert found[name].startswith(text.partition("\n")[0]), f"{name}: a column has moved"


def finish_by_the_old_address(site):
    person = Person(site.url + EXPECTED["address"])
    person.open()
    assert person.finish(judge).page.code == EXPECTED["code"]
    assert [shown(page) for page in person.seen if page.options] == EXPECTED["pages"]


def logged_in(site):
    browser = httpx.Client(base_url=site.url, follow_redirects=True)
    form = Page("", browser.get("/login/").text, 200).hidden | {"username": "administrator", "password": PASSWORD}
    assert "Log out administrator" in browser.post("/login/", data=form).text
    return browser


def test_the_data_folder_is_upgraded_and_its_work_goes_on(new_site):
    site = new_site(migrated=False).without_a_worker()
    with zipfile.ZipFile(FOLDER / "home.zip") as archive:
        archive.extractall(site.home)
    assert_exports(site, EXPECTED["exports"])
    site.program = altered(UNDRAWN)

    site.run("worker", "--until-empty")
    site.serve()
    finish_by_the_old_address(site)
    assert_exports(site, EXPECTED["final_exports"])

    browser = logged_in(site)
    (draft,) = re.findall(r'href="(/new/\d+/)"[^>]*>unfinished<', browser.get("/").text)
    assert "mine.csv" in browser.get(draft).text
    assert re.search(r'raters" value="7"', browser.get(draft).text)
    ((trial,),) = site.sql("SELECT id FROM generation_task WHERE kind = 'trial'")
    assert "Entropy and gate" in browser.get(f"/studies/grid/try/{trial}/").text
    assert "SIMULATED" in browser.get("/studies/survey-rehearsal/results/").text


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_backup_is_restored_and_its_last_person_finishes(new_site, database):
    site = new_site(postgres=database == "postgresql").without_a_worker()
    site.program = altered(UNDRAWN)
    site.run("restore", FOLDER / "backup.zip")
    site.serve()
    finish_by_the_old_address(site)
    grid = {name: text for name, text in EXPECTED["exports"].items() if name.startswith("grid/")}
    assert_exports(site, EXPECTED["final_exports"] | grid)
    assert site.sql("SELECT variant, ugld_variant, control FROM generation_condition ORDER BY id") == [
        ("", "", ""),
        ("renorm", "renorm", ""),
        ("renorm-ungated", "renorm", "ungated"),
        ("prompt", "", "prompt"),
    ]
    assert "colleague" in logged_in(site).get("/studies/survey/people/").text
