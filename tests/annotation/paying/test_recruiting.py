"""Keeping a study on Prolific in step with ours, against the stand-in. The live service is never called."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection

from annotation.collecting.exclusion import exclude, restore
from annotation.collecting.progress import Progress
from annotation.models import Annotator, Protocol
from annotation.paying.prolific import actions, syncing
from generation.errors import UserError
from tests.annotation.reading import pay_lists
from tests.annotators import always
from tests.factories import fill_seats, person, published
from tests.prolific import Platform, submission, submissions

pytestmark = pytest.mark.django_db
PAGE = "/studies/pairs/collect/"


def stored():
    return Protocol.objects.get(study__name="pairs")


@pytest.fixture
def drafted(prolific, settings):
    """Publishes a study here, drafts it on the stand-in, and returns that one's participants' side."""

    def draft(*arguments, **evaluation):
        protocol, local = published(*arguments, pay={"minutes": 20}, **evaluation), settings.PUBLIC_URL
        settings.PUBLIC_URL = "https://study.example"  # only written into the draft
        key = actions.create_draft(protocol, "test")
        settings.PUBLIC_URL = local
        return Platform(prolific, key)

    return draft


def recruit(platform, most=99, **options):
    for _ in range(most):
        if not (row := platform.send_someone()):
            break
        platform.hand_in(row, person(stored(), row["participant_id"], row["id"]).start().finish(**options).page.code)
    syncing.sync_open_studies()


def writes(prolific, part):
    return [body for path, body in prolific.calls if body and re.search(part, path)]


def test_two_waves_and_a_replacement_with_nothing_pasted(drafted, prolific, admin_client):
    def press(action, **form):
        return html.unescape(admin_client.post(f"{PAGE}prolific/", {"action": action, **form}, follow=True).text)

    platform = drafted(8, raters=1, looks=2, questionnaire_size=2)
    recruit(platform, judge=always("yes"))
    quote = Progress(stored().study).next_wave().quote
    assert "takes 2 more places" in admin_client.post(f"{PAGE}next-wave/", {"quote": quote}, follow=True).text
    assert "Add 2 places for £8.40?" in press("places")
    assert "Added 2 more places" in press("add-places", total="4")
    assert "none was added" in press("add-places", total="4")

    recruit(platform, most=1, judge=always("yes"))
    exclude(Annotator.objects.last(), "careless", "test")
    assert "changed since. It now takes 1 more place" in press("add-places", total="4")
    press("add-places", total="5")
    recruit(platform, judge=always("yes"))
    assert writes(prolific, r"studies/\w+/$") == [{"total_available_places": 4}, {"total_available_places": 5}]
    assert not Progress(stored().study).interim
    assert "That is £15.00, or about £22.70 with fees" in (asked := press("review"))
    assert "Approved 5" in press("approve", person=re.search('name="person" value="(.*?)"', asked)[1])


def test_pausing_and_closing_here_stop_the_recruiting_there(drafted, run, told):
    platform = drafted()
    for action, status in (("pause", "PAUSED"), ("resume", "ACTIVE"), ("close", "PAUSED"), ("resume", "ACTIVE")):
        run("collect", "pairs", action)
        assert platform.study["status"] == status
    platform.study["status"] = "PAUSED"  # by the researcher, there
    assert "recruits nobody" in told("prolific", "pairs", "sync")
    assert platform.study["status"] == "PAUSED"
    run("prolific", "pairs", "start")
    assert platform.study["status"] == "ACTIVE"


def test_unearned_submissions_are_shown_and_a_return_restarts_a_full_study(drafted, prolific, run):
    platform = drafted(raters=3)
    recruit(platform, most=1)
    for code in ("NOCODE", stored().spec.platform.return_code):
        platform.hand_in(platform.send_someone(), code)
    listed = " ".join(run("prolific", "pairs", "returns").split())
    assert ("has no finished work here" in listed, "asks for a return" in listed) == (True, True)
    assert (listed.count("2026-01-22"), writes(prolific, "request-return")) == (2, [])
    for _ in range(2):
        run("prolific", "pairs", "returns", "--yes")
    assert [bool(row.get("return_requested")) for row in prolific.submissions] == [False, True, True]
    assert len(writes(prolific, "request-return")) == 2
    platform.take_back(prolific.submissions[1])
    syncing.sync_open_studies()
    assert platform.study["status"] == "ACTIVE"


def test_a_bonus_that_prolific_has_paid_is_not_listed_again(drafted, prolific, run):
    drafted()
    fill_seats(stored(), 2)
    prolific.submissions = submissions(rater0="TIMED-OUT", rater1="TIMED-OUT")
    prolific.bonuses = {"s-rater0": [200, 100], "s-rater1": [100]}
    assert run("prolific", "pairs", "bonus-list").split() == ["rater1,2.00"]
    assert pay_lists(stored())[1] == ["rater1,2.00"]


def test_whom_prolific_does_not_know_does_not_count_unless_restored(drafted, prolific):
    def left_out():
        return list(Annotator.objects.exclude(exclusion="").values_list("number", flat=True))

    platform = drafted()
    recruit(platform, most=1)
    for pid, session in (("f" * 24, "0abc123def4"), ("typed", None), (None, None)):
        person(stored(), pid, session).start().finish()
    assert left_out() == [2], "a preview is known at once"
    syncing.sync(stored())
    assert (left_out(), Progress(stored().study).counts.finished) == ([2, 3, 4], 1)
    restore(Annotator.objects.get(number=4), "test")
    prolific.submissions.append(submission("typed", "AWAITING REVIEW"))
    syncing.sync(stored())
    assert left_out() == [2]


@pytest.mark.django_db(transaction=True)
def test_two_clicks_approve_once_and_add_places_once(drafted, prolific):
    recruit(drafted(raters=2))
    exclude(Annotator.objects.last(), "careless", "test")
    prolific.seconds_to_write, people = 0.2, [row["participant_id"] for row in prolific.submissions]

    def click(action, argument):
        with suppress(UserError):
            action(stored(), argument, "test")
        connection.close()

    for action, argument in ((actions.approve, people), (actions.add_places, 3)):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(click, [action] * 2, [argument] * 2))
    assert (len(writes(prolific, "bulk-approve")), len(writes(prolific, r"studies/\w+/$"))) == (1, 1)


@pytest.mark.parametrize(("language", "choices"), [("zh", ["13", "81"]), ("fil", ["69"])])
def test_a_draft_pays_for_whole_minutes_and_leaves_out_an_earlier_study(prolific, public, run, language, choices):
    actions.link(published(name="pilot"), "abc", "test")
    pay = {"minutes": 4.5, "hourly": 6}
    published(8, language=language, raters=2, questionnaire_size=2, questionnaires_per_annotator=3, pay=pay)
    prolific.workspaces = {f"w{number}": "GBP" for number in range(45)}
    run("prolific", "pairs", "draft", "p-w44", "--without", "pilot")
    draft = prolific.studies[stored().prolific_id]
    assert (draft["estimated_completion_time"], draft["reward"], draft["total_available_places"]) == (5, 50, 3)
    assert [own["selected_values"] for own in draft["filters"]] == [choices, ["abc"]]
