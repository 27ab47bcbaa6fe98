import hashlib
import json

import pytest

from annotation.collecting.amendments import find_page, withdraw_texts
from annotation.design.cleaning import leave_out
from annotation.design.display_names import set_names
from annotation.models import Protocol, Seat
from annotation.publishing.publication import preregistration_of
from generation.models import Study, Text
from tests.factories import make_study, pairs_study, systems_data
from tests.publishing import press_publish
from ugldstudy.exports.files import export_study
from ugldstudy.studies.snapshot import settings_of
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study

pytestmark = pytest.mark.django_db

PAGE = "/studies/pairs/publish/"
SECRETS = {
    "platform": {"completion_code": "SECRET-CODE", "return_url": "https://x.invalid/?t=SECRET"},
    "gold": [{"good": "SECRET good", "bad": "SECRET bad"}],
}


def files_of(name):
    return {file.name: b"".join(file.chunks) for file in export_study(Study.objects.get(name=name))}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def change_a_text():
    Text.objects.filter(system__name="treatment", source__number=1).update(text="Another text")


def test_what_was_offered_is_what_is_frozen_and_cited(run, tmp_path, undrawn):
    systems = [{"name": name, "texts": [f"{name} text {i}." for i in range(8)]} for name in ("old", "new", "human")]
    design = {"layout": "together", "pairs": 6, "raters": 1, "overlap": 2, "measure": "share"}
    study = make_study(
        {"name": "s", "sources": {"texts": [f"Source {i}." for i in range(8)]}, "systems": systems}
        | {"evaluation": design | SECRETS}
    )
    checksum = run("publish", "s", "--preregistration", tmp_path / "plan.txt").strip()
    offered = (tmp_path / "plan.txt").read_bytes()
    assert (sha256(offered), b"SECRET" in offered, Protocol.objects.exists()) == (checksum, False, False)
    assert files_of("s")["preregistration.txt"] == offered

    set_names(study, {"system": {"new": "Ours"}}, "test")
    run("publish", "s")
    run("collect", "s", "extend", "--pairs", 2, "--reason", "more")
    protocol = Protocol.objects.get()
    withdraw_texts(protocol, find_page(protocol, "p001"), "rude", "test")

    files = files_of("s")
    assert files["preregistration.txt"] == offered
    assert sha256(files["preregistered.jsonl"]).encode() in offered
    assert len(files["preregistered.jsonl"].splitlines()) == 1 + 6
    assert json.loads(files["results.json"])["preregistration_sha256"] == checksum
    for name in ("report.html", "methods.txt", "datasheet.txt"):
        assert checksum.encode() in files[name]
    assert checksum in run("results", "s")


def test_the_text_changes_with_the_plan_the_texts_and_the_checks_but_not_with_the_codes():
    def text(change=lambda: None, **evaluation):
        study = pairs_study(**evaluation)
        change()
        drafted = preregistration_of(study)
        study.delete()
        return drafted

    assert text() == text(platform=SECRETS["platform"])
    others = [{"margin": 0.11}, {"wording": {"next": "On"}}, {"change": change_a_text}]
    others += [{"gold": [{"good": "a", "bad": bad}]} for bad in "bc"]
    assert len({text(), *(text(**other) for other in others)}) == 6


def test_the_command_stops_at_a_plan_that_changed_after_it_was_written(run, told, tmp_path):
    pairs_study()
    run("publish", "pairs", "--preregistration", tmp_path / "plan.txt")
    change_a_text()
    assert "no longer the one that was downloaded" in told("publish", "pairs", ok=False)
    assert "is not this plan" in told("publish", "pairs", "--preregistration", tmp_path / "plan.txt", ok=False)
    assert not Protocol.objects.exists()
    run("publish", "pairs", "--plan-changed")
    assert Protocol.objects.get().preregistration.encode() != (tmp_path / "plan.txt").read_bytes()


def test_a_plan_that_only_came_with_an_export_gives_a_warning(told):
    pairs_study()
    files_of("pairs")
    change_a_text()
    assert "no longer the one that was exported" in told("publish", "pairs")
    assert Protocol.objects.exists()


def change_the_design(**evaluation):
    study = Study.objects.get()
    update_study(study, check_study_file(settings_of(study) | {"evaluation": {"gold": []} | evaluation}), "test")


def test_the_page_stops_publishing_until_the_new_plan_is_downloaded(admin_client):
    pairs_study()
    first = admin_client.post(PAGE, {"preregistration": ""}).content
    assert sha256(first) in admin_client.get(PAGE).text
    change_the_design(raters=3)
    refused = press_publish(admin_client, admin_client.get(PAGE)).text
    assert ("Nothing was published" in refused, 'name="plan_changed"' in refused) == (True, True)
    second = admin_client.post(PAGE, {"preregistration": ""}).content
    press_publish(admin_client, admin_client.get(PAGE))
    assert Protocol.objects.get().preregistration.encode() == second != first
    assert admin_client.post(PAGE, {"preregistration": ""}).content == second


@pytest.mark.parametrize(
    ("change", "seats"),
    [
        (lambda: change_the_design(raters=5, questionnaire_size=2), 20),  # 2 comparisons, 2 questionnaires, 5 raters
        (lambda: change_the_design(raters=1, pay={"hourly": 20}), 2),
        (lambda: leave_out(Study.objects.get(), 1, "a table row", "test"), 2),
    ],
    ids=["seats", "pay", "texts"],
)
def test_a_stale_tab_publishes_nothing_and_shows_the_new_figures(admin_client, change, seats):
    make_study(systems_data(4, raters=1) | {"name": "pairs"})
    stale = admin_client.get(PAGE)
    assert "2 annotators for about" in stale.text
    change()
    admin_client.post(PAGE, {"plan_changed": "on"})  # a form that names no plan
    fresh = press_publish(admin_client, stale, plan_changed="on")
    assert not Protocol.objects.exists()
    assert "changed after this page was opened" in fresh.text
    assert f"{seats} annotators for about" in fresh.text
    press_publish(admin_client, fresh)
    assert Seat.objects.count() == seats
