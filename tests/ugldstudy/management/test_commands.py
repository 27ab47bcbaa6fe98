import io
import json
import re
import subprocess
import sys

import pytest
from django.contrib.auth.models import User
from rich.console import Console

from annotation.analysis.report import file_report
from annotation.ratings_files import follow_recipe
from annotation.ratings_files.recipe import Recipe
from annotation.reporting.tables import report_tables
from generation.errors import UserError
from generation.inputs.files.inputs import open_file
from generation.models import Study
from generation.presentation.terminal import print_table
from tests.factories import fill_seats, person, published
from tests.servers import UNDRAWN, altered
from tests.support import ROOT, shared
from ugldstudy.cli import COMMANDS


def test_the_three_ways_in_are_one_program(first_run):
    site, outputs = first_run, set()
    for site.program in (
        [sys.executable, "-m", "ugldstudy"],
        [sys.executable, ROOT / "manage.py"],
        [f"{sys.prefix}/bin/ugldstudy"],
    ):
        outputs.add(site.run("inspect", "sources", ROOT / "ugldstudy/demo/sentences.txt").stdout)
    assert outputs == {(ROOT / "ugldstudy/demo/sentences.txt").read_text()}


def test_help_lists_every_command(site):
    names = {path.stem for path in (ROOT / "ugldstudy/management/commands").glob("[!_]*.py")}
    assert names == {name for group in COMMANDS.values() for name in group}
    assert set(re.findall(r"^  (\w+) ", site.run("--help").stdout, re.M)) == names


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["generate", "nothing"], {}, 'no study named "nothing"'),
        (["create", "nothing.toml"], {}, "cannot be read"),
        (["generate", "x"], {"UGLDSTUDY_URL": "example.org"}, "Give a scheme"),
        (["generate", "x"], {"DATABASE_URL": "postgres://u:secret@%2Fnowhere/d"}, "database cannot be used"),
        (["generate", "x"], {"UGLDSTUDY_HOME": "/dev/null/x"}, "Set UGLDSTUDY_HOME"),
    ],
)
def test_a_mistake_is_one_line_and_a_failing_status(site, arguments, env, message):
    site.env |= env
    done = site.run(*arguments, ok=False)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert message in done.stderr
    assert "secret" not in done.stderr


def test_accents_survive_a_locale_that_is_not_utf_8(site):
    site.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    site.program = altered(UNDRAWN)
    site.publish(shared("studies/own-pairs.toml"))
    site.run("export", "own-pairs", "--out", "out")
    assert "La città è attraversata" in (site.home / "out/pairs.csv").read_text(encoding="utf-8")
    assert "perché" in site.run("inspect", "lexicon", shared("data/wild/snowball_italian_stop_latin1.txt")).stdout


def test_analyze_and_power(run):
    assert re.search(
        r"qwen-continue-soft +50 +0.19 +0.15 +66 +62 +0.832",
        run("analyze", shared("data/ratings/table5_constructed.csv")),
    )
    power = json.loads(run("power", "--pairs", 50, "--discordant", 0.44, "--drop", 0.1, "--comparisons", 8, "--json"))
    assert (round(power["power"], 2), power["annotators"]) == (0.13, 80)
    for wrong in (["--drop", 0.5], ["--discordant", "nan"], ["--pairs", 0], ["--raters", 0]):
        with pytest.raises(UserError):
            run("power", *wrong)


def test_managing_a_study_from_the_terminal(db, run, tmp_path):
    protocol = published(raters=2)
    fill_seats(protocol, 2)
    assert json.loads(run("power", "--pilot", "pairs", "--json"))["discordant"] == 0.25
    assert run("prolific", "pairs", "approve-list").split() == ["rater0", "rater1"]
    assert protocol.spec.platform.completion_code in run("prolific", "pairs")
    assert "1 of 2 seats are finished" in run("collect", "pairs", "exclude", "rater0", "--reason", "asked to")
    assert re.search("a001 +excluded +owed", run("collect", "pairs"))
    assert "(interim)" in run("results", "pairs")
    person(protocol, "idle").start()
    assert "0 in use and 1 free" in run("collect", "pairs", "free", "a003")
    assert "is closed" in run("collect", "pairs", "close")
    run("export", "pairs", "--private", "--out", tmp_path)
    assert "rater1" in (tmp_path / "private.csv").read_text()


def test_checking_listing_and_deleting_studies(db, run):
    assert "Nothing was stored" in run("create", shared("studies/own-pairs.toml"), "--check")
    fill_seats(published(), 1)
    assert re.findall(r"(?m)^(\S+) +Collect +1 of 5 seats", run("list")) == ["pairs"]
    with pytest.raises(UserError, match="4 pages of answers"):
        run("delete", "pairs")
    run("delete", "pairs", "--yes")
    assert not Study.objects.exists()


def test_a_restored_administrator_does_not_take_over_a_site_that_has_one(transactional_db, run, tmp_path):
    User.objects.create_superuser("laptop")
    run("backup", tmp_path / "b.zip")
    User.objects.update(username="server")
    run("restore", tmp_path / "b.zip")
    assert dict(User.objects.values_list("username", "is_superuser")) == {"server": True, "laptop": False}


def test_a_narrow_terminal_breaks_no_name_or_figure():
    file = open_file(shared("data/ratings/table5_constructed.csv"))
    report = file_report("t", follow_recipe([file], Recipe()), Recipe())
    for table in report_tables(report).values():
        console = Console(file=io.StringIO(), width=80)
        print_table(table, console)
        assert [cell.text for row in table.rows for cell in row if cell.text not in console.file.getvalue()] == []


def test_the_site_loads_neither_torch_nor_transformers(site):
    script = (
        "import sys, ugldstudy.wsgi, ugldstudy.urls, ugldstudy.server.embedded;"
        "print({'torch', 'transformers'} & set(sys.modules), 'ugldstudy.dashboard.texts.generate' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=site.env, text=True).strip() == "set() True"


def test_the_deployment_checks_are_clean_under_https_and_no_migration_is_missing(new_site):
    site = new_site(migrated=False)
    site.env["UGLDSTUDY_URL"] = "https://study.example.org"
    assert "no issues (0 silenced)" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
    assert "No changes" in site.run("makemigrations", "--check", "--dry-run").stdout
