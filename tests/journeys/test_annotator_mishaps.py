"""Back, reload, double taps and a lost network, in Chromium on a narrow phone."""

import pytest
from playwright.sync_api import expect

from annotation.analysis.report import study_report
from annotation.models import Annotator, Response
from tests.browsing import choose, click, shown
from tests.factories import published

COMPREHENSION = {"question": "What do you judge?", "options": ["Truth", "Grammar"], "answer": "Grammar"}


def go_on_the_hard_way(page):
    """A reload, a try without a network, one whose reply is lost, and a double tap."""
    before, button = shown(page), page.locator("button.primary")
    page.reload()
    assert shown(page) == before
    page.context.set_offline(True)
    button.click()
    expect(page.locator("#failure")).to_be_visible()
    page.context.set_offline(False)
    page.route("**", lambda route: (route.fetch(max_redirects=0), route.abort()), times=1)
    button.click()
    expect(page.locator("#failure")).to_be_visible()
    assert shown(page) == before
    with page.expect_navigation():
        button.evaluate("button => { button.click(); button.click(); }")


def test_every_kind_of_page_survives_every_mishap(phone):
    protocol = published(1, raters=1, practice=[{"good": "Fine", "bad": "BAD"}], comprehension=COMPREHENSION)
    page, titles = phone(protocol), []
    for label in (None, None, "Yes", None, "Truth", "Grammar", "No"):
        titles.append(page.inner_text("h1"))
        if label:
            choose(page, label)
        go_on_the_hard_way(page)
        page.go_back()
        assert page.locator("body.annotator").count(), titles
        page.go_forward()
    assert titles == [
        "Before you start",
        "Instructions",
        *["Practice 1 of 1"] * 2,
        *["One question about the instructions"] * 2,
        "Pair 1 of 1",
    ]
    page.get_by_role("textbox").fill("Two\nlines")
    go_on_the_hard_way(page)
    for step in (page.reload, page.go_back, page.go_back, page.go_forward):
        step()
        assert page.inner_text("#code") == protocol.spec.platform.completion_code
    annotator = Annotator.objects.get()
    assert (annotator.comment, annotator.comprehension_failures) == ("Two\nlines", 1)
    assert [rating.answer for rating in study_report(protocol).ratings] == ["no", "no"]


def test_what_is_shown_is_stored_or_marked_unsaved(phone):
    page = phone(published())
    click(page, "I agree")
    click(page, "Continue")
    for _ in range(2):
        choose(page, "Yes")
        click(page, "Next")
    click(page, "Back")
    mark = page.get_by_text("Not saved yet")
    assert (shown(page), mark.is_visible()) == (["yes", "yes"], False)
    choose(page, "No")
    page.locator("footer").scroll_into_view_if_needed()
    expect(mark).to_be_in_viewport()
    click(page, "Back")
    click(page, "Next")
    assert (page.inner_text("h1"), shown(page), mark.is_visible()) == ("Pair 2 of 4", ["no", "no"], False)
    assert Response.objects.get(number=2).answers == {"grammatical": ["no", "no"]}

    click(page, "Next")
    page.go_back()
    assert (shown(page), mark.is_visible()) == (["no", "no"], False)
    page.keyboard.type("12")  # the keys work on an answered page too
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert Response.objects.get(number=2).answers == {"grammatical": ["yes", "no"]}


@pytest.mark.parametrize("script", [True, False])
def test_a_half_answered_page_complains_in_its_own_language_and_back_still_works(phone, script):
    page = phone(published(language="it", practice=[{"good": "bene", "bad": "male"}]), java_script_enabled=script)
    click(page, "Accetto")
    click(page, "Continua")
    page.get_by_label("No").first.check()
    click(page, "Avanti")
    expect(page.get_by_role("alert")).to_contain_text("Rispondi a tutte le domande")
    page.get_by_label("Sì").last.check()
    click(page, "Avanti")
    expect(page.get_by_role("status")).to_contain_text("Esatto")
    click(page, "Continua")
    for _ in range(3):
        page.go_back()
        assert page.locator("body.annotator").count()
