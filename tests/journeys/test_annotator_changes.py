"""What was last seen chosen on a page is what the report holds, in Chromium on a phone with a slow network."""

from datetime import timedelta

import pytest
from django.db.models import F
from playwright.sync_api import expect

from annotation.analysis.report import study_report
from annotation.models import Annotator, Assignment, Response
from tests.browsing import assert_accessible, begin, choose, click, shown
from tests.factories import published

SAVED = "All your answers are saved"


def study(pairs, **options):
    return published(pairs, **{"raters": 1, "ask_comment": False} | options)


def slow_down(page):
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", conditions)


def hold(page):
    """Keeps the next request under way. Returns a function that waits for it and gives its route."""
    held = []
    page.route("**", lambda route: route.fallback() if held else held.append(route))

    def arrived():
        assert any(page.title() and held for _ in range(1000))  # Playwright calls the handler only during a call
        return held[0]

    return arrived


def answer(page, *labels):
    for label in labels:
        choose(page, label)
        with page.expect_navigation():
            page.locator("button.primary").tap()


def correcting(page):
    """The first page is stored as Yes, and now shows No."""
    answer(begin(page), "Yes")
    page.go_back()
    choose(page, "No")
    return page


def ratings_when_told_saved(page, protocol):
    expect(page.get_by_text(SAVED)).to_be_visible(timeout=15_000)
    return sorted(rating.answer for rating in study_report(protocol).ratings)


@pytest.mark.parametrize("taps_again", [True, False])
def test_an_answer_changed_while_the_page_is_being_sent_is_stored(phone, taps_again):
    protocol = study(1)
    page = begin(phone(protocol))
    choose(page, "Yes")
    arrived = hold(page)
    page.locator("button.primary").tap()
    sending = arrived()
    choose(page, "No")
    if taps_again:
        page.locator("button.primary").tap()
    sending.continue_()
    assert ratings_when_told_saved(page, protocol) == ["no", "no"]


def test_an_answer_changed_while_the_next_page_is_loading_is_stored(phone):
    protocol = study(1)
    page = begin(phone(protocol))
    choose(page, "Yes")
    slow_down(page)
    # Playwright would wait for the new page before it tapped.
    page.evaluate("""navigation.addEventListener("navigate", () => setTimeout(() => {
        for (const radio of document.querySelectorAll("[value=no]")) radio.click();
    }))""")
    page.locator("button.primary").tap()
    assert ratings_when_told_saved(page, protocol) == ["no", "no"]


def test_a_comment_that_grows_while_it_is_being_sent_is_stored_whole(phone):
    page = begin(phone(study(1, ask_comment=True)))
    answer(page, "Yes")
    page.get_by_role("textbox").fill("One")
    click(page, "Back")  # which must not hand the comment in
    click(page, "Finish")
    arrived = hold(page)
    page.locator("button.primary").tap()
    sending = arrived()
    page.get_by_role("textbox").press("End")
    page.keyboard.type(" more")
    sending.continue_()
    expect(page.get_by_text(SAVED)).to_be_visible()
    assert Annotator.objects.get().comment == "One more"


@pytest.mark.parametrize("answered", [1, 2])
def test_a_correction_left_by_forward_is_stored(phone, answered):
    protocol = study(2)
    page = begin(phone(protocol))
    answer(page, *["Yes"] * answered)
    slow_down(page)
    page.go_back()
    choose(page, "No")
    page.go_forward()
    if answered == 1:
        expect(page.get_by_role("heading", name="Pair 2 of 2")).to_be_visible()
        answer(page, "Yes")
    assert ratings_when_told_saved(page, protocol) == ["no", "no", "yes", "yes"]


def test_a_correction_is_sent_when_its_tab_is_closed(phone):
    page = correcting(phone(study(2)))
    context, address = page.context, page.url
    page.close(run_before_unload=True)
    other = context.new_page()
    for _ in range(50):
        other.goto(address)
        if shown(other) == ["no", "no"]:
            break
    assert Response.objects.get().answers == {"grammatical": ["no", "no"]}


def test_nothing_is_called_saved_until_a_correction_has_got_through(phone):
    protocol = study(1)
    page = correcting(phone(protocol))
    page.context.route("**/1/", lambda route: route.abort())
    page.go_forward()
    expect(page.get_by_role("alert")).to_contain_text("The connection failed")
    expect(page.get_by_text(SAVED)).to_be_hidden()
    assert_accessible(page)
    page.context.unroute("**/1/")
    page.get_by_role("button", name="Try again").tap()
    assert ratings_when_told_saved(page, protocol) == ["no", "no"]


def test_a_correction_that_is_taken_back_after_a_lost_reply_is_taken_back(phone):
    protocol = study(1)
    page = correcting(phone(protocol))
    page.route("**", lambda route: (route.fetch(max_redirects=0), route.abort()), times=1)
    page.locator("button.primary").tap()
    expect(page.get_by_role("alert")).to_contain_text("could not confirm")
    choose(page, "Yes")
    page.go_forward()
    assert ratings_when_told_saved(page, protocol) == ["yes", "yes"]


@pytest.mark.parametrize("score", ["30", ""])
def test_a_correction_left_too_late_is_said_to_be_unsaved(phone, score):
    page = begin(phone(study(1, questions=[{"name": "simple", "kind": "slider"}])))
    for box in page.get_by_role("spinbutton").all():
        box.fill("20")
    click(page, "Finish")
    page.go_back()
    Assignment.objects.update(finished_at=F("finished_at") - timedelta(minutes=11))
    page.get_by_role("spinbutton").first.fill(score)
    page.go_forward(wait_until="commit")
    expect(page.get_by_role("alert")).to_contain_text("your last change was not saved")
    expect(page.get_by_text(SAVED)).to_be_hidden()
    expect(page.locator("#code")).to_be_visible()
    assert Response.objects.get().answers == {"simple": ["20", "20"]}


def test_half_a_correction_leads_back_to_its_page(phone):
    page = begin(phone(study(1, questions=[{"name": "simple", "kind": "slider"}])))
    for box in page.get_by_role("spinbutton").all():
        box.fill("20")
    click(page, "Finish")
    page.go_back()
    page.get_by_role("spinbutton").first.fill("")
    page.go_forward(wait_until="commit")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    assert [box.input_value() for box in page.get_by_role("spinbutton").all()] == ["", "20"]


def test_half_a_new_page_is_kept_but_does_not_bar_the_way_back(phone):
    page = begin(phone(study(2)))
    answer(page, "Yes")
    page.get_by_label("No").first.check()
    click(page, "Finish")
    click(page, "Back")
    click(page, "Next")
    assert (page.inner_text("h1"), shown(page), Response.objects.count()) == ("Pair 2 of 2", ["no"], 1)


def test_without_a_script_a_stored_page_says_how_to_save_a_change(phone):
    page = begin(phone(study(2), java_script_enabled=False))
    assert "is saved only" not in page.inner_text("main")
    answer(page, "Yes")
    click(page, "Back")
    assert "A change is saved only when you press the button" in page.inner_text("main")


def test_only_a_page_of_answers_speaks_of_saving_when_the_connection_fails(phone):
    page = begin(phone(study(1)))
    answer(page, "Yes")
    failed = "The connection failed. Please check it and try again."
    page.context.set_offline(True)
    page.get_by_role("link", name="Return to Prolific").tap()
    expect(page.get_by_role("alert")).to_have_text(failed)
    page.context.set_offline(False)

    click(page, "Withdraw")
    page.route("**", lambda route: (route.fetch(max_redirects=0), route.abort()), times=1)
    page.get_by_role("button", name="Delete my data").tap()
    expect(page.get_by_role("alert")).to_have_text(failed)
    assert not Annotator.objects.exists()
    click(page, "Delete my data")
    assert page.inner_text("h1") == "Your data has been deleted"


@pytest.mark.parametrize(
    ("options", "script"),
    [
        ({"practice": [{"good": "Fine", "bad": "BAD"}]}, True),
        ({"practice": [{"good": "Fine", "bad": "BAD"}]}, False),
        ({"comprehension": {"question": "Which?", "options": ["this", "that"], "answer": "this"}}, False),
        ({}, True),
    ],
)
def test_reloading_an_incomplete_page_sends_nothing(phone, options, script):
    page = begin(phone(study(1, **options), java_script_enabled=script))
    if "comprehension" not in options:
        page.get_by_label("No").first.check()
    chosen = shown(page)
    with page.expect_navigation():
        page.locator("button.primary").tap()
    expect(page.get_by_text("Choose an answer.")).to_be_visible()
    assert (page.reload().request.method, shown(page)) == ("GET", chosen)
