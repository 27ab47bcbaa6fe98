"""Marking words with a thumb, by keyboard and without JavaScript, in Chromium at 320 px."""

import pytest

from annotation.models import Response
from tests.browsing import assert_accessible, begin, click
from tests.factories import published
from tests.journeys.test_annotator_scales import swipe

TEXT = "The drug was given by mouth to 1,200 people, and few had good effects on Donaudampfschifffahrtsgesellschaften."


def study(text=TEXT, **options):
    rows = [{"baseline": text, "treatment": text}] * 2
    return published(rows, questions=[{"name": "errors"}, {"name": "grammatical"}], **options)


def box(page, name, text=0):
    return page.locator(".marks").nth(text).get_by_role("checkbox", name=name, exact=True)


def word(page, name, text=0):
    return page.locator(".marks").nth(text).get_by_text(name, exact=True)


def ticked(page):
    return [label.strip() for label in page.locator(".marks label:has(:checked)").all_inner_texts()]


def answer_the_rest(page):
    word(page, "Nothing is wrong", 1).tap()
    for radio in page.get_by_label("Yes").all():
        radio.check()


def test_a_thumb_marks_words_and_a_scroll_does_not(phone):
    page = begin(phone(study(), is_mobile=True))
    assert page.locator(".marks .text").first.text_content() == TEXT
    assert_accessible(page)
    assert min(label.bounding_box()["height"] for label in page.locator(".marks label").all()) >= 40
    start = word(page, "people").bounding_box()
    swipe(page, (start["x"] + 10, start["y"] + 8), 0, -120)
    page.wait_for_function("() => scrollY > 0")
    assert ticked(page) == []
    for name in ("Nothing is wrong", "to", "good", "1,200", "1,200"):
        word(page, name).tap()
    assert ticked(page) == ["to", "good"]
    page.reload()
    assert ticked(page) == ["to", "good"]
    assert_accessible(page)

    answer_the_rest(page)
    click(page, "Next")
    assert Response.objects.get().answers["errors"] == ["yes 28:30 57:61", "no"]
    click(page, "Back")
    word(page, "Nothing is wrong").tap()
    page.go_back()  # a correction is sent however its page is left
    page.get_by_role("heading", name="Pair 2").wait_for()
    assert Response.objects.get().answers["errors"] == ["no", "no"]


def test_by_keyboard(phone):
    page = begin(phone(study()))
    box(page, "The").focus()
    for key in ("ArrowRight", "Space", "Tab", "Space", "ArrowLeft", "Space"):
        page.keyboard.press(key)
    assert ticked(page) == ["was"]
    for key in ("ArrowDown", "Space"):
        page.keyboard.press(key)
    assert ticked(page) == ["Nothing is wrong"]


def test_without_javascript_a_contradiction_is_shown_and_nothing_is_lost(phone):
    page = begin(phone(study(), java_script_enabled=False))
    for name in ("drug", "Nothing is wrong"):
        word(page, name).tap()
    answer_the_rest(page)
    click(page, "Next")
    assert (page.get_by_text("but not both").count(), len(ticked(page))) == (1, 3)
    word(page, "Nothing is wrong").tap()
    click(page, "Next")
    assert Response.objects.get().answers["errors"] == ["yes 4:8", "no"]


@pytest.mark.parametrize(
    ("language", "text", "left_to_right"),
    [
        ("zh", "政府昨天通过了法律。", ["政府", "昨天"]),
        ("he", "הממשלה New York אישרה", ["אישרה", "New", "York", "הממשלה"]),
    ],
)
def test_chinese_and_right_to_left_texts_run_as_they_are_written(phone, language, text, left_to_right):
    page = begin(phone(study(text, language=language)))
    places = [word(page, name).bounding_box()["x"] for name in left_to_right]
    assert places == sorted(places)
    word(page, left_to_right[0]).tap()
    assert ticked(page) == left_to_right[:1]
    assert_accessible(page)
