"""Restoring and deleting happen bit by bit, and yet nobody can see half a study."""

import json
import zipfile

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection

from annotation import size
from annotation.analysis.report import study_report
from annotation.models import Protocol
from annotation.rehearsal import rehearse
from annotation.removal import delete_study
from annotation.simulated_people import Crowd
from generation import bulk
from generation.errors import UserError
from generation.models import Study
from generation.tasks.worker import Worker
from tests.factories import fill_seats, pairs_study, person, published
from tests.servers import altered
from tests.support import ROOT
from ugldstudy.backups import loader
from ugldstudy.backups.backup import TABLES, back_up
from ugldstudy.backups.restore import restore
from ugldstudy.studies.cleanup import queue_cleanup

pytestmark = pytest.mark.django_db(transaction=True)

KILLED_AT_THE_ANSWERS = """
from ugldstudy.backups import loader
load = loader._Loader.load
def load_or_die(self, model, rows):
    os._exit(9) if model.__name__ == "Response" else load(self, model, rows)
loader._Loader.load = load_or_die
"""


def stored():
    return {label: count for label in TABLES if (count := apps.get_model(label)._base_manager.count())}


@pytest.fixture
def moved(tmp_path):
    """A study that was backed up and deleted: the file, an annotator in the middle of it, and its report."""
    protocol = published(raters=2, owner=User.objects.create_user("ada"))
    fill_seats(protocol, 1)
    halfway = person(protocol, "half").start().answer(2)
    back_up(tmp_path / "b.zip")
    report = study_report(protocol).as_dict()
    delete_study(protocol.study)
    User.objects.all().delete()
    assert stored() == {}
    return tmp_path / "b.zip", halfway, report


def test_nothing_of_a_study_can_be_reached_until_all_of_it_is_restored(moved, monkeypatch):
    (backup, halfway, report), seen = moved, []
    page = halfway.page

    def look_after_each(rows):
        for batch in bulk.in_turns(rows):
            yield batch
            queue_cleanup()
            if connection.vendor == "sqlite":  # on PostgreSQL one session may take its own lock twice
                Worker().drain()
            addresses = halfway.open().status, halfway.open(page.url).status
            seen.append((connection.in_atomic_block, Study.objects.count(), User.objects.count(), *addresses))

    monkeypatch.setattr(loader, "in_turns", look_after_each)
    assert restore(backup) == ["pairs"]
    assert len(seen) > 8
    assert set(seen) == {(False, 0, 0, 404, 404)}
    assert study_report(Protocol.objects.get(study__members__user__username="ada")).as_dict() == report
    assert halfway.open(page.url).texts == page.texts
    assert halfway.finish().page.code


@pytest.mark.parametrize("table", ["annotation.Response", "ugldstudy.Member"])
def test_a_backup_that_is_damaged_near_its_end_leaves_nothing(moved, tmp_path, table):
    with zipfile.ZipFile(moved[0]) as whole, zipfile.ZipFile(tmp_path / "cut.zip", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -9 if name == f"{table}.jsonl" else None])
    with pytest.raises(UserError, match="Nothing was restored"):
        restore(tmp_path / "cut.zip")
    assert stored() == {}


def without_a_table(files):
    del files["generation.Output.jsonl"]


def with_a_dangling_key(files):
    first, _, rest = files["annotation.Response.jsonl"].partition("\n")
    files["annotation.Response.jsonl"] = json.dumps(json.loads(first) | {"assignment_id": 10**6}) + "\n" + rest


def of_an_unknown_format(files):
    files["backup.json"] = json.dumps(json.loads(files["backup.json"]) | {"format": 0})


@pytest.mark.parametrize("damage", [without_a_table, with_a_dangling_key, of_an_unknown_format])
def test_a_damaged_backup_of_an_earlier_format_leaves_nothing(tmp_path, settings, damage):
    with zipfile.ZipFile(ROOT / "tests/released/format-2/backup.zip") as whole:
        files = {name: whole.read(name).decode() for name in whole.namelist()}
    damage(files)
    with zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name, content in files.items():
            damaged.writestr(name, content)
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    with pytest.raises(UserError, match=r"^damaged\.zip is not a whole ugldstudy backup\. Nothing was restored\.$"):
        restore(tmp_path / "damaged.zip")
    assert stored() == {}
    assert list(settings.HOME.iterdir()) == []


def test_ctrl_c_leaves_nothing(moved, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(loader._Loader, "reveal", interrupt)
    with pytest.raises(KeyboardInterrupt):
        restore(moved[0])
    assert stored() == {}


def test_what_a_killed_restore_leaves_is_never_seen_and_is_cleared_away(site):
    backup = ROOT / "tests/released/format-1/backup.zip"

    def killed():
        assert site.start("restore", backup, program=altered(KILLED_AT_THE_ANSWERS)).wait(60) == 9
        assert site.count("annotation_page")
        assert "survey" not in site.run("list").stdout

    killed()
    site.run("shell", "-c", "from ugldstudy.studies.cleanup import *; queue_cleanup()")
    site.run("worker", "--until-empty")
    assert [site.count(table) for table in ("generation_study", "annotation_page", "auth_user")] == [0, 0, 0]
    killed()
    assert "survey" in site.run("restore", backup).stdout
    assert not site.count("generation_study WHERE hidden")


def test_a_large_study_is_gone_at_once_and_a_worker_deletes_its_rows(admin_client, monkeypatch):
    other = published(name="other")
    fill_seats(other, 1)
    before, protocol = stored(), published()
    visitor = person(protocol, "p").start().answer(1)
    rehearse(protocol.study, Crowd(), "test")
    monkeypatch.setattr(size, "SMALL_ROWS", 0)
    admin_client.post("/studies/pairs/delete/", {"name": "pairs"})
    assert [study.name for study in Study.objects.all()] == ["other"]
    assert (visitor.answer(1).page.status, visitor.open().status) == (404, 404)
    assert stored()["generation.Study"] == 3
    delete_study(published().study)  # the name is free
    Worker().drain()
    assert stored() == before


def standing():
    return {user.username: (user.is_active, user.is_superuser) for user in User.objects.all()}


def test_a_deleted_account_comes_back_deactivated_unless_the_site_has_none(told, client, tmp_path):
    protocol = published(owner=User.objects.create_superuser("ada", password="her old one"))
    User.objects.create_user("bo")
    back_up(tmp_path / "b.zip")
    delete_study(protocol.study)
    User.objects.get(username="ada").delete()

    assert "added deactivated: ada." in told("restore", tmp_path / "b.zip")
    assert standing() == {"ada": (False, False), "bo": (True, False)}
    assert client.post("/login/", {"username": "ada", "password": "her old one"}).status_code == 200

    delete_study(Study.objects.get())
    User.objects.all().delete()
    assert "deactivated" not in told("restore", tmp_path / "b.zip")
    assert standing() == {"ada": (True, True), "bo": (True, False)}
    assert client.post("/login/", {"username": "ada", "password": "her old one"}).status_code == 302


@pytest.mark.parametrize(
    ("backed_up", "owners"), [(["Ed"], ["ed"]), (["Ed", "ed"], ["Ed", "ed"]), (["Ed", "ED"], ["ed", "ED"])]
)
def test_accounts_are_matched_in_any_case_but_two_never_become_one(tmp_path, backed_up, owners):
    studies = [pairs_study(name=f"s{n}", owner=User.objects.create_user(name)) for n, name in enumerate(backed_up)]
    back_up(tmp_path / "b.zip")
    for study in studies:
        delete_study(study)
    User.objects.all().delete()
    User.objects.create_user("ed")
    restore(tmp_path / "b.zip")
    assert list(Study.objects.order_by("name").values_list("members__user__username", flat=True)) == owners


def test_one_study_is_restored_beside_those_that_are_live(told, tmp_path):
    backup = tmp_path / "b.zip"
    live, lost = (published(name=name, raters=1, owner=User.objects.create_user(name)) for name in ("live", "lost"))
    for protocol in (live, lost):
        fill_seats(protocol, 1)
    before, report = stored(), study_report(lost).as_dict()
    User.objects.create_user("outsider")
    back_up(backup)
    delete_study(lost.study)
    User.objects.exclude(username="live").delete()

    assert told("restore", backup, ok=False).endswith("add: --study lost")
    assert told("restore", backup, "--study", "last", ok=False).endswith('no study named "last". It holds live, lost.')
    assert "Restored: lost" in told("restore", backup, "--study", "lost")
    assert stored() == before
    assert study_report(Protocol.objects.get(study__members__user__username="lost")).as_dict() == report
    assert "another data folder" in told("restore", backup, "--study", "lost", ok=False)


def test_the_studies_of_an_earlier_format_can_be_restored_one_by_one():
    backup = ROOT / "tests/released/format-1/backup.zip"
    first, *others = restore(backup)
    whole = stored()
    delete_study(Study.objects.get(name=first))
    assert others
    assert restore(backup, [first]) == [first]
    assert stored() == whole
