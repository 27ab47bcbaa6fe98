"""The second promise: what a release stored opens whole, and its unfinished work ends as it would have.

These tests know only commands, pages and exported files, so that they hold whatever becomes of the models.
"""

import csv
import io
import json
import re
import sqlite3
import tomllib
import zipfile
from contextlib import closing

import psycopg
import pytest

from annotation.reporting.tables import UNPRINTED
from tests.released.recorded import (
    SECOND_OPINION,
    Browser,
    finish,
    folder,
    observe,
    plain,
    recorded,
    run_python,
    text_of,
)
from tests.servers import UNDRAWN, altered

pytestmark = [
    pytest.mark.parametrize("format", [1, 2], ids="format-{}".format),
    pytest.mark.parametrize("database", ["sqlite", "postgresql"]),
]

EXPECTED = {1: recorded("expected.json", 1, SECOND_OPINION), 2: recorded("expected.json", 2)}
FIRST_RELEASE = recorded("expected.json", 1)
PARSERS = {
    "csv": lambda text: list(csv.DictReader(io.StringIO(text))),
    "json": json.loads,
    "jsonl": lambda text: [json.loads(line) for line in text.splitlines()],
    "toml": tomllib.loads,
}
PREREGISTERED = ("preregistration.txt", "preregistered.jsonl")
# These differ with the day or the program,
PASSING = {"exported_at", "versions", "sha256"}
# and these too once work has been done: with the machine, or the time that the last person took.
PASSING_AFTER = PASSING | {"device", "minutes", "median_page_seconds", "at"}
REDEFINED = {"summary", "caveat", "measure", "too_few_raters"}
JUDGED = {"difference", "ci_low", "ci_high", "verdict", "conclusion", "mean_verdict"} | {
    prefix + key
    for prefix in ("", "mean_")
    for key in ("p_noninferiority", "p_noninferiority_holm", "preserved_after_holm")
}


def as_corrected(new, old, where, passing):
    """What must still hold of a result, now that its one verdict allows for raters. A recorded look stands."""
    if "comparisons" in old and new.get("pooled"):  # the release judged an extended study's pairs together
        pooled = {(entry["name"], entry["question"]): entry for entry in new["pooled"]}
        new["comparisons"] = [pooled.get((entry["name"], entry["question"]), entry) for entry in new["comparisons"]]
        old = without(old, {"with_excluded"})
    if "cautions" in old:
        return without(old, {"cautions"})
    if "n_texts" in old and "ci_low" in old:
        return no_wider(new, no_wider(new, old, "ci", where), "strength", where)
    if "p_holm" not in old:
        return old
    kept = without(old, REDEFINED)
    own = ("difference", "ci_low", "ci_high")
    if old["kind"] in ("yes_no", "preference"):
        kept |= dict(zip(("rate_difference", "tango_low", "tango_high"), map(old.get, own), strict=True))
    if old["kind"] == "preference":  # it had no use for a margin, and no figure of the votes
        kept = without(kept, {"margin", "share_baseline", "share_treatment", "effective_raters"})
    if not old.get("look"):
        return no_wider(new, without(kept, JUDGED), "mean_ci", where)
    if old["measure"] == "share":
        kept |= {key: old[f"mean_{key}"] for key in own}
    elif passing >= PASSING_AFTER and int(old["look"]) > 1:  # taken since the upgrade
        kept = without(kept, {"ci_low", "ci_high"})
    return kept | {"verdict": old["conclusion"]}


def without(entry, keys):
    return {key: value for key, value in entry.items() if key not in keys}


def no_wider(new, old, interval, where):
    """The degrees of freedom can only have risen. But in the study "pairs" some share a source, which now counts."""
    low, high = f"{interval}_low", f"{interval}_high"
    if old.get(low) not in (None, ""):
        shares_sources = re.match(r"(results )?pairs\b", where)
        within = float(old[low]) - 1e-3 <= float(new[low]) <= float(new[high]) <= float(old[high]) + 1e-3
        assert within or shares_sources, where
        return without(old, {low, high})
    return old


def assert_holds(new, old, where, passing):
    """Every key and column that the release wrote is there, with its value. More may have been added."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), where
        old = as_corrected(new, old, where, passing)
        for key in old.keys() - passing:
            assert_holds(new[key], old[key], f"{where}, {key}", passing)
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for place, (new_item, old_item) in enumerate(zip(new, old, strict=True)):
            assert_holds(new_item, old_item, f"{where}, {place}", passing)
    elif isinstance(old, float) or (isinstance(old, str) and re.fullmatch(r"-?\d+\.\d+(e-\d+)?", old)):
        assert float(new) == pytest.approx(float(old), rel=1e-3, abs=1e-3), where  # processors round differently
    else:
        assert new == old, where


def without_withdrawn(study_file, results):
    """The release's study file brought back the ready-made pairs that its amendments had withdrawn."""
    if withdrawn := "pairs" in study_file and re.findall(r"the texts of (\w+) were withdrawn", results):
        study_file["pairs"]["rows"] = [row for row in study_file["pairs"]["rows"] if row["id"] not in withdrawn]
    return study_file


def with_the_tau_used(study_file, coverage):
    """The release's study file left an automatic tau to be measured again."""
    used = {row["model"]: row["tau"] for row in PARSERS["csv"](coverage) if not row["variant"]}
    for model in study_file.get("models", []):
        model["tau"] = float(used[model["name"]]) if used.get(model["name"]) else model.get("tau", "auto")
    return study_file


def assert_files(new, old, study, passing):
    """Prose and typeset tables need only be there, since their wording may improve."""
    in_the_report = {f"tables/{name}.tex" for name in UNPRINTED}
    assert {name for name in old if "-with-excluded" not in name} - in_the_report <= new.keys(), study
    for name, text in old.items():
        by_attempt = name == "results.csv" and json.loads(new["results.json"])["pooled"]
        if (parse := PARSERS.get(name.rpartition(".")[2])) and not by_attempt:
            timed = {"flags"} if name == "annotators.csv" and "minutes" in passing else set()
            then = parse(text)
            if name == "study.toml":
                then = with_the_tau_used(
                    without_withdrawn(then, old.get("results.json", "")), old.get("coverage.csv", "")
                )
            assert_holds(parse(new[name]), then, f"{study}/{name}", passing | timed)
        if name.endswith(".csv"):
            assert new[name].startswith(text.splitlines()[0].removesuffix(",simulated")), (
                f"{study}/{name}: a column has moved"
            )


def assert_studies(site, expected, passing):
    """Returns what was found."""
    found = observe(site, {name: bool(study["ledger"]) for name, study in expected.items()})
    for name, old in expected.items():
        new = found[name]
        assert_files(new["files"], old["files"], name, passing)
        assert_holds(new["results"], old["results"], f"results {name}", passing)
        assert new["ledger"] == old["ledger"], name
        assert set(old["names"]) <= set(new["names"]), name
        if old["files"].keys() >= set(PREREGISTERED):  # letter for letter, or the checksums would be others
            for file in PREREGISTERED:
                assert new["files"][file] == old["files"][file], f"{name}/{file}"
            for checksum in re.findall(r"\b[0-9a-f]{64}\b", old["files"]["methods.txt"]):
                assert checksum in new["files"]["methods.txt"], name
    return found


def assert_as_in_the_first_release(found, exports):
    for name in found.keys() & {"grid", "survey"}:
        own = {path.partition("/")[2]: text for path, text in exports.items() if path.startswith(f"{name}/")}
        assert_files(found[name]["files"], own, name, PASSING_AFTER)


def assert_shown(browser, pages):
    for address, phrases in pages.items():
        shown = plain(browser.get(address).text)
        for phrase in phrases:
            assert phrase in shown, address


def assert_people_finish(site, format):
    """Each by their old address."""
    for name, address in EXPECTED[format]["addresses"].items():
        seen = finish(site, address, format)
        assert seen == EXPECTED[format]["halfway"][name], name
        if format == 1:
            assert seen == {key: FIRST_RELEASE[key] for key in ("code", "pages")}


def move_to_postgres(site):
    """Gives the site's empty database the tables that the release had there, and the rows of its SQLite file."""
    path = site.home / "db.sqlite3"
    with closing(sqlite3.connect(path)) as old:
        last_migrations = list(dict(old.execute("SELECT app, name FROM django_migrations ORDER BY name")).items())
        imports = "from django.db import connection; from django.db.migrations.executor import MigrationExecutor"
        run_python(site, f"{imports}; MigrationExecutor(connection).migrate({last_migrations})")
        tables = {name for (name,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        with psycopg.connect(site.env["DATABASE_URL"], options="-c timezone=UTC") as new:
            for table in tables - {"django_migrations", "sqlite_sequence"}:  # keys are checked at the commit
                rows = old.execute(f"SELECT * FROM {table}")
                columns = ", ".join(f'"{column[0]}"' for column in rows.description)
                with new.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            for table, last in old.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
                if table != "django_migrations":
                    new.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
    path.unlink()


def test_the_database_is_upgraded_and_its_work_goes_on(new_site, format, database):
    expected = EXPECTED[format]
    site = new_site(postgres=database == "postgresql", migrated=False).without_a_worker()
    site.program = altered(UNDRAWN)
    with zipfile.ZipFile(folder(format) / "home.zip") as archive:
        archive.extractall(site.home)
    if database == "postgresql":
        move_to_postgres(site)
    before = assert_studies(site, expected["before"], PASSING)

    site.run("worker", "--until-empty")
    site.serve()
    browser = Browser(site)
    assert_shown(browser, expected["pages"] | expected["tasks"])
    assert_people_finish(site, format)
    after = assert_studies(site, expected["after"], PASSING_AFTER)

    assert re.search(rf'href="{expected["draft"]}"[^>]*>unfinished<', browser.get("/").text)
    draft = browser.get(expected["draft"]).text
    assert "mine.csv" in draft
    assert 'raters" value="7"' in draft
    (rehearsal,) = (name for name in expected["studies"] if name.endswith("-rehearsal"))
    assert "SIMULATED" in browser.get(f"/studies/{rehearsal}/results/").text
    if format == 1:
        assert_as_in_the_first_release(before, FIRST_RELEASE["exports"])
        assert_as_in_the_first_release(after, FIRST_RELEASE["final_exports"])
    else:
        download = browser.get("/studies/large/export.zip")
        assert download.status_code == 200, "the export that was queued has not been made"
        with zipfile.ZipFile(io.BytesIO(download.content)) as export:
            files = {name: text_of(name, export.read(name)) for name in export.namelist()}
        assert_files(files, expected["queued_export"], "large", PASSING)


def test_the_backup_is_restored_and_its_last_people_finish(new_site, format, database):
    """A backup holds no rehearsal, draft or task."""
    expected = EXPECTED[format]
    site = new_site(postgres=database == "postgresql").without_a_worker()
    site.program = altered(UNDRAWN)
    site.run("restore", folder(format) / "backup.zip")
    saved = {name: study for name, study in expected["before"].items() if not name.endswith("-rehearsal")}
    before = assert_studies(site, saved, PASSING)

    site.serve()
    assert_shown(Browser(site), expected["pages"])
    assert_people_finish(site, format)
    after = assert_studies(site, {name: expected["after"][name] for name in expected["addresses"]}, PASSING_AFTER)
    if format == 1:
        assert_as_in_the_first_release(before, FIRST_RELEASE["exports"])
        assert_as_in_the_first_release(after, FIRST_RELEASE["final_exports"])
