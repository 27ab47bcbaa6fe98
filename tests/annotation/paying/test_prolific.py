"""Against a stand-in server written from Prolific's documentation. The live service is never called."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import IntegrityError, connection
from django.db.models import F
from django.urls import reverse

from annotation.analysis.report import study_report
from annotation.models import Annotator, Assignment, Protocol
from annotation.paying import personal_data
from annotation.paying.prolific import actions, api, lists, syncing
from annotation.paying.roster import build_roster
from annotation.planning.cost import cost_of
from annotation.publishing.publication import set_state
from annotation.removal import delete_study, hide_study
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from tests.annotation.reading import pay_lists
from tests.factories import fill_seats, person, published
from tests.prolific import TOKEN, submissions
from ugldstudy.backups.backup import back_up
from ugldstudy.backups.restore import restore
from ugldstudy.models import Member

pytestmark = pytest.mark.django_db


def linked(**evaluation):
    protocol = published(**evaluation)
    actions.link(protocol, "abc", "test")
    return protocol


def test_a_draft_has_the_right_places_codes_pay_and_filter(prolific, public):
    protocol = published(6, language="it", questionnaire_size=3, pay={"minutes": 20, "hourly": 7.5})
    key = actions.create_draft(protocol, "test")
    draft, platform = prolific.studies[key], protocol.spec.platform
    assert (Protocol.objects.get().prolific_id, draft["project"]) == (key, "p-lab")
    assert (draft["total_available_places"], draft["reward"], draft["estimated_completion_time"]) == (10, 250, 20)
    assert draft["filters"] == [{"filter_id": "first-language", "selected_values": ["33"]}]
    assert (
        draft["external_study_url"]
        == protocol.link + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert {code["code"]: code["actions"][0]["action"] for code in draft["completion_codes"]} == {
        platform.completion_code: "MANUALLY_REVIEW",
        platform.no_consent_code: "REQUEST_RETURN",
        platform.return_code: "REQUEST_RETURN",
    }
    assert cost_of(protocol).total == pytest.approx(25 + 25 * 0.428 * 1.2)
    with pytest.raises(UserError, match="already has"):
        actions.create_draft(protocol, "test")


def test_syncing_frees_the_seats_of_those_who_left_through_paging_and_trouble(prolific):
    protocol = linked()
    for pid in ("returned", "timed", "active", "odd"):
        person(protocol, pid).start()
    person(protocol, "late").start().finish()
    strangers = submissions(**{f"x{i}": "RETURNED" for i in range(150)})
    prolific.submissions = strangers + submissions(
        returned="RETURNED", timed="TIMED-OUT", active="ACTIVE", odd="PROCESSING", late="TIMED-OUT"
    )
    prolific.troubles = [429, 502, "slow"]
    syncing.sync_open_studies()
    assert {a.annotator.platform_id for a in Assignment.objects.filter(holds_seat=True)} == {"active", "odd", "late"}
    assert pay_lists(protocol)[1] == [f"late,{cost_of(protocol).reward / 100:.2f}"]


def test_only_confirmed_finished_and_waiting_submissions_are_approved(prolific):
    protocol = linked()
    fill_seats(protocol, 3)
    person(protocol, "quitter").start()
    waiting = "AWAITING REVIEW"
    prolific.submissions = submissions(
        rater0=waiting, rater1=waiting, rater2="APPROVED", quitter=waiting, stranger=waiting
    )
    assert set(actions.awaiting_approval(protocol).people) == {"rater0", "rater1"}
    assert not any(body for _, body in prolific.calls)
    assert actions.approve(protocol, ["rater0", "quitter", "stranger"], "test") == 1
    assert [call for call in prolific.calls if call[1]] == [
        ("submissions/bulk-approve/", {"submission_ids": ["s-rater0"]})
    ]
    assert actions.approve(protocol, ["rater0"], "test") == 0, "though Prolific still shows it as waiting"


@pytest.mark.parametrize(
    ("troubles", "calls", "message"),
    [
        (["slow"], 1, "may have carried out"),
        ([503], 1, "may have carried out"),
        ([429] * 4, 4, "Try again"),
        ([400], 1, "status 400"),
    ],
)
def test_a_write_is_never_repeated_blindly_and_the_token_never_shows(prolific, caplog, troubles, calls, message):
    caplog.set_level("DEBUG")
    prolific.troubles = troubles
    with pytest.raises(UserError, match=message) as error:
        api.call("POST", "studies/", {})
    assert len(prolific.calls) == calls
    assert TOKEN not in str(error.value) + caplog.text


def test_a_wrong_or_missing_token_is_explained(prolific, public, settings):
    for token, message in (("wrong", "refused the API token"), ("", "needs a Prolific API token")):
        settings.PROLIFIC_TOKEN = token
        with pytest.raises(UserError, match=message):
            actions.create_draft(published(name=f"s{token}"), "test")


def test_a_median_time_past_the_estimate_is_topped_up():
    protocol = published(pay={"minutes": 10, "hourly": 6})
    fill_seats(protocol, 2)
    assert pay_lists(protocol)[1] == []
    Assignment.objects.update(started_at=F("finished_at") - timedelta(minutes=15))
    assert pay_lists(protocol)[1] == ["rater0,0.50", "rater1,0.50"]


def test_demographics_are_read_by_name_and_ids_can_be_erased():
    protocol = published()
    fill_seats(protocol, 1)
    person(protocol, "gone").start()
    content = (
        "Submission id,Participant id,Status,Fluent languages,Age,Language\n"
        's1,rater0,APPROVED,"Italian, English",31,Italian\n'
        "s2,gone,RETURNED,,CONSENT_REVOKED,DATA_EXPIRED\ns3,other,RETURNED,,1,x\n"
    )
    assert "2 of the 3" in personal_data.import_demographics(protocol, InputFile("d.csv", content.encode()), "test")
    assert [a.demographics for a in Annotator.objects.all()] == [
        {"Age": "31", "Language": "Italian", "Fluent languages": "Italian, English"},
        {},
    ]
    assert Assignment.objects.filter(holds_seat=True).count() == 1

    with pytest.raises(UserError, match="Close the study"):
        personal_data.erase_platform_ids(protocol, "test")
    set_state(protocol, Protocol.State.CLOSED, "test")
    assert personal_data.erase_platform_ids(protocol, "test") == 2
    assert set(Annotator.objects.values_list("platform_id", "session_id")) == {("", "")}


@pytest.mark.parametrize("past_the_end", [404, 400, "empty", "again"])
def test_every_page_is_read_without_links_however_the_list_ends(prolific, past_the_end):
    prolific.largest_page, prolific.past_the_end = 2, past_the_end
    prolific.submissions = submissions(**dict.fromkeys("abcde", "ACTIVE"))
    assert [row.participant_id for row in api.submissions("abc")] == list("abcde")


def test_the_sync_survives_any_reply_and_shows_when_it_last_succeeded(prolific, client, monkeypatch):
    protocol = linked()
    person(protocol, "p").start()
    prolific.submissions = submissions(p="ACTIVE")
    syncing.sync_open_studies()
    succeeded = Protocol.objects.get().synced_at
    rows = [None], [{"id": 1}], [{"id": "s", "participant_id": ["p"], "status": "ACTIVE"}]
    for reply in ({}, [], "text", None, b"<html>", b"\xff", {"results": None}, *({"results": row} for row in rows)):
        Protocol.objects.update(sync_error="")
        prolific.replies["submissions/"] = reply
        syncing.sync_open_studies()
        assert (Protocol.objects.get().synced_at, Annotator.objects.get().platform_status) == (succeeded, "ACTIVE")
        assert "Prolific" in Protocol.objects.get().sync_error
    monkeypatch.setattr(api, "submissions", lambda _: 1 / 0)
    syncing.sync_open_studies()
    client.force_login(User.objects.create_superuser("ada"))
    html = client.get("/studies/pairs/collect/prolific/").text
    assert f"{succeeded:%Y, %H:%M} UTC" in html
    assert "The latest sync failed. It failed with ZeroDivisionError" in html


def test_a_closed_study_is_synced_until_its_submissions_are_settled(prolific):
    protocol = linked()
    fill_seats(protocol, 1)
    set_state(protocol, Protocol.State.CLOSED, "test")
    prolific.submissions = submissions(rater0="APPROVED")
    syncing.sync_open_studies()
    prolific.calls.clear()
    syncing.sync_open_studies()
    assert (build_roster(protocol)[0].line.state, prolific.calls) == ("paid", [])


def test_someone_whom_prolific_did_not_send_is_marked_and_left_out_once_agreed(prolific, run):
    protocol = linked(raters=3)
    for pid, session in (("real", None), ("preview", None), ("borrowed", "f" * 24)):
        person(protocol, pid, session).start().finish()
    prolific.submissions = submissions(real="AWAITING REVIEW", borrowed="APPROVED")
    syncing.sync(protocol)
    roster = build_roster(protocol)
    assert [(entry.standing, entry.line.state, "not from Prolific" in entry.flags) for entry in roster] == [
        ("counted", "owed", False),
        *[("counted", "your decision", True)] * 2,
    ]
    assert pay_lists(protocol) == (["real"], [])
    assert "a002 preview" in run("prolific", "pairs", "leave-out")
    assert not Annotator.objects.exclude(exclusion="").exists()
    run("prolific", "pairs", "leave-out", "--yes")
    assert [(entry.standing, entry.line.state) for entry in build_roster(protocol)[1:]] == [
        ("excluded", "nothing owed")
    ] * 2
    set_state(protocol, Protocol.State.CLOSED, "test")
    assert study_report(protocol).with_excluded == []


def test_a_link_is_checked_and_can_be_corrected(prolific):
    protocol = published(pay={"minutes": 20})
    fill_seats(protocol, 1)
    with pytest.raises(UserError, match="has no study typo"):
        actions.link(protocol, "typo", "test")
    assert Protocol.objects.get().prolific_id == ""
    prolific.studies["wrong"] = {"id": "wrong", "external_study_url": "https://other.example", "reward": 100}
    prolific.studies["right"] = {"id": "right", "external_study_url": lists.study_url(protocol), "reward": 300}
    assert len(actions.link(protocol, "wrong", "test")) == 2
    syncing.sync(protocol)
    assert build_roster(protocol)[0].line.state == "your decision"
    assert (actions.link(protocol, "right", "test"), build_roster(protocol)[0].line.state) == ([], "owed")
    actions.unlink(protocol, "test")
    assert Protocol.objects.get().prolific_id == ""


def test_a_draft_needs_a_public_link_and_a_project_in_the_right_currency(prolific, settings):
    consent = "# Consent\n\nRead **short** texts & see [us](https://lab.example) <b>now</b>.\n\nThe rest."
    protocol = published(pay={"currency": "USD"}, consent=consent)
    prolific.workspaces["abroad"] = "USD"
    with pytest.raises(UserError, match="this computer only"):
        actions.create_draft(protocol, "test")
    settings.PUBLIC_URL = "https://study.example"
    for project, message in (("", "p-lab .*p-abroad"), ("p-lab", "pays in USD, but the workspace “Lab” pays in GBP")):
        with pytest.raises(UserError, match=message):
            actions.create_draft(protocol, "test", project)
    assert list(prolific.studies) == ["abc"]
    draft = prolific.studies[actions.create_draft(protocol, "test", "Project of abroad")]
    assert draft["project"] == "p-abroad"
    assert draft["description"] == "<p>Read <strong>short</strong> texts &amp; see us &lt;b&gt;now&lt;/b&gt;.</p>"


@pytest.mark.django_db(transaction=True)
def test_a_double_click_makes_one_draft(prolific, public):
    published()
    prolific.seconds_to_write = 0.1

    def click(protocol):
        with suppress(UserError):
            actions.create_draft(protocol, "test")
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(click, [Protocol.objects.get() for _ in range(3)]))
    assert list(prolific.studies) == ["abc", Protocol.objects.get().prolific_id]


def test_demographics_come_from_the_submission_that_the_person_arrived_with():
    protocol = published()
    for pid, session in (("known", "s1"), ("unknown", None), ("newer", "s9")):
        person(protocol, pid, session).start()
    content = (
        "Submission id,Participant id,Status,Age\n"
        "s1,known,ACTIVE,31\ns2,known,RETURNED,CONSENT_REVOKED\n"
        "s3,unknown,AWAITING REVIEW,40\ns4,unknown,RETURNED,CONSENT_REVOKED\ns5,newer,RETURNED,50\n"
    )
    personal_data.import_demographics(protocol, InputFile("d.csv", content.encode()), "test")
    assert [(a.platform_status, a.demographics["Age"]) for a in Annotator.objects.all()] == [
        ("ACTIVE", "31"),
        ("AWAITING REVIEW", "40"),
        ("", "50"),
    ]
    assert Assignment.objects.filter(holds_seat=True).count() == 3


def test_from_draft_to_approval_in_the_dashboard(prolific, settings, client):
    protocol = published(1)
    fill_seats(protocol, 2)
    settings.PUBLIC_URL = "https://study.example"
    client.force_login(User.objects.create_superuser("ada"))

    def press(action, **form):
        return client.post("/studies/pairs/collect/prolific/", {"action": action, **form}, follow=True).text

    assert '<option value="p-lab">Lab: Project of lab' in press("choose-project")
    assert "No sync has succeeded yet" in press("draft", project="p-lab")
    assert "already has the Prolific study" in press("draft", project="p-lab")
    prolific.submissions = submissions(rater0="AWAITING REVIEW", rater1="AWAITING REVIEW")
    assert 'name="person" value="rater0 rater1"' in press("review")
    assert "Approved 2 submissions" in press("approve", person="rater0 rater1")
    assert "Nothing is owed" in press("sync")
    assert "Link to it" in press("unlink")


def test_only_an_account_that_is_allowed_reaches_prolific(prolific, settings, client, admin_client):
    protocol = linked()
    fill_seats(protocol, 1)
    settings.PUBLIC_URL = "https://study.example"
    prolific.submissions, page = submissions(rater0="AWAITING REVIEW"), "/studies/pairs/collect/prolific/"
    editor = User.objects.create_user("ed")
    Member.objects.create(study=protocol.study, user=editor, role=Member.Role.OWNER)
    client.force_login(editor)

    def press(action):
        return client.post(page, {"action": action, "id": "abc", "person": "rater0", "lines": "1:0:0"}, follow=True)

    def administer(action):
        return admin_client.post(reverse("account", args=[editor.pk]), {"action": action}, follow=True).text

    def assert_refused():
        prolific.calls.clear()
        for action in ("link", "unlink", "choose-project", "draft", "sync", "review", "approve"):
            assert press(action).status_code == 403, action
        html = client.get(page).text
        assert (prolific.calls, Protocol.objects.get().prolific_id) == ([], "abc")
        assert ("ask an administrator" in html, "Sync now" in html) == (True, False)

    assert_refused()
    assert "Decided to pay a001" in press("pay").text, "the ledger needs no token"
    assert "may use it" in administer("allow-token")
    assert "Approved 1 submission" in press("approve").text
    assert "Let this account use the token" in administer("forbid-token")
    assert_refused()


def test_a_prolific_study_has_one_link(prolific):
    first, second = linked(), published(name="second")
    prolific.studies["ABC"] = prolific.studies["abc"]
    for spelling in ("abc", "ABC"):
        with pytest.raises(UserError, match="Another study on this site is linked"):
            actions.link(second, spelling, "test")
    assert (second.prolific_id, Protocol.objects.get(prolific_id="abc")) == ("", first)
    actions.link(first, "abc", "test")
    hide_study(first.study)
    actions.link(second, "abc", "test")
    with pytest.raises(IntegrityError):
        Protocol.objects.update(prolific_id="abc")


@pytest.mark.django_db(transaction=True)
def test_a_restore_does_not_give_a_prolific_study_a_second_link(prolific, tmp_path):
    first = linked()
    back_up(tmp_path / "first.zip")
    delete_study(first.study)
    second = published(name="second")
    actions.link(second, "abc", "test")
    with pytest.raises(UserError, match='and so is "second" here'):
        restore(tmp_path / "first.zip")
    actions.unlink(second, "test")
    assert restore(tmp_path / "first.zip") == ["pairs"]
    assert Protocol.objects.get(prolific_id="abc").study.name == "pairs"
