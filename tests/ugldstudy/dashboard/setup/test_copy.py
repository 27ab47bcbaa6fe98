"""A copy, and study.toml, show annotators nothing that the study keeps from them, and pay by codes of their own."""

import tomllib

import pytest
import tomli_w

from annotation.collecting.amendments import withdraw_texts
from annotation.design.cleaning import leave_out
from annotation.design.draft import draft_study
from annotation.design.ready_made import stored_pairs
from annotation.models import Page
from annotation.publishing.publication import publish
from generation.errors import UserError
from generation.models import Study
from tests.factories import fill_seats, make_study, pairs_study, published, systems_data, systems_study
from tests.filling import send
from ugldstudy.studies.snapshot import snapshot

pytestmark = pytest.mark.django_db
PROLIFIC = "https://app.prolific.com/submissions/complete?cc="


def copied(client, study):
    send(client, client.post("/new/", {"copy": study.name}, follow=True), action="create")
    return Study.objects.get(name=f"{study.name}-copy")


def recreated(client, study):
    return make_study(tomllib.loads(client.get(f"/studies/{study.name}/study.toml").text) | {"name": "again"})


def shown(study):
    return sorted(page.source_text for page in draft_study(study).pages)


@pytest.mark.parametrize(
    ("platform", "start"),
    [
        ({"completion_code": "OLD1", "return_url": f"{PROLIFIC}OLD1"}, PROLIFIC),
        ({"return_url": f"{PROLIFIC}OLD1"}, PROLIFIC),
        ({"completion_code": "done", "return_url": "https://done.example/done"}, "https://done.example/"),
    ],
)
def test_a_copy_links_back_with_the_code_that_it_shows(admin_client, platform, start):
    (annotator,) = fill_seats(publish(copied(admin_client, pairs_study(platform=platform)), "test"), 1)
    assert annotator.page.code not in ("OLD1", "done")
    assert f'href="{start}{annotator.page.code}"' in annotator.page.html


@pytest.mark.parametrize("repeat", [copied, recreated])
def test_sources_stay_left_out_withdrawn_or_kept_for_tuning(admin_client, repeat):
    study = systems_study(6, pairs=4, layout="together")
    leave_out(study, 1, 'a "table" row', "test")
    study.sources.filter(number=2).update(tuning=True)
    withdraw_texts(publish(study, "test"), Page.objects.get(source__number=3), "names a patient", "test")
    again = repeat(admin_client, study)
    assert shown(again) == ["Source text 3", "Source text 4", "Source text 5"]
    assert list(again.sources.filter(number__lte=3).values_list("left_out", "tuning")) == [
        ('a "table" row', False),
        ("", True),
        ("withdrawn: names a patient", False),
    ]
    assert "Sources kept from the annotators: 2 left out, 1 used to find settings" in again.readings


def test_a_recreated_study_draws_the_same_sources(admin_client):
    study = systems_study(30, pairs=10, layout="together")
    leave_out(study, draft_study(study).pages[0].source.number, "unfit", "test")
    assert shown(recreated(admin_client, study)) == shown(study)


@pytest.mark.parametrize("repeat", [copied, recreated])
@pytest.mark.parametrize("source", [True, False])
def test_a_withdrawn_ready_made_pair_is_gone_from_every_comparison(admin_client, repeat, source):
    rows = [
        {"comparison": name, "source": f"Source {n}" * source, "baseline": f"old {n}", "treatment": f"{name} {n}"}
        for name in ("soft", "strong")
        for n in range(3)
    ]
    protocol = published(rows, pairs=3)
    withdraw_texts(protocol, Page.objects.filter(source__number=1).get(), "offensive", "test")
    again = repeat(admin_client, protocol.study)
    assert [row["treatment"] for row in stored_pairs(again)] == ["soft 1", "soft 2", "strong 1", "strong 2"]


def test_a_study_with_nothing_left_cannot_be_copied(admin_client):
    protocol = published(1)
    withdraw_texts(protocol, Page.objects.get(), "offensive", "test")
    assert "nothing to copy" in admin_client.post("/new/", {"copy": "pairs"}, follow=True).text


def test_a_text_to_leave_out_that_is_no_source_is_reported_and_one_source_must_stay():
    data = systems_data(2)
    data["sources"]["left_out"] = {"source  TEXT 0": "unfit", "Sauce text 1": "unfit"}
    study = make_study(data)
    assert set(shown(study)) == {"Source text 1"}
    assert any(reading.startswith("Warning") and "Sauce text 1" in reading for reading in study.readings)
    data["sources"]["tuning"] = ["Source text 1"]
    with pytest.raises(UserError, match="annotators would see none"):
        make_study(data | {"name": "other"})


def test_an_update_does_not_pretend_to_leave_a_source_out(told, tmp_path):
    study, file = systems_study(3), tmp_path / "study.toml"
    data = snapshot(study)
    data["sources"]["left_out"] = {"Source text 1": "unfit"}
    file.write_text(tomli_w.dumps(data))
    assert "clean systems --leave-out 2" in told("create", file, "--update", ok=False)
    leave_out(study, 2, "unfit", "test")
    assert "Updated" in told("create", file, "--update")
