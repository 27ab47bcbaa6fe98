"""Sliders and scales under a finger and a mouse, in Chromium."""

import pytest

from annotation.models import Response
from tests.browsing import PHONE, begin, click
from tests.factories import published

SLIDERS = [{"name": name, "kind": "slider"} for name in ("simple", "natural")]


def scores(page):
    return [box.input_value() for box in page.get_by_role("spinbutton").all()]


def point(slider, share):
    """Where the thumb's centre lies for that share of the range. The thumb is 28 px wide."""
    box = slider.bounding_box()
    return box["x"] + 14 + share * (box["width"] - 28), box["y"] + box["height"] / 2


def swipe(page, start, right, down):
    session, (x, y) = page.context.new_cdp_session(page), start
    for step in range(11):
        finger = {"x": x + right * step / 10, "y": y + down * step / 10}
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize(("before", "share", "right"), [("17", 0.83, 0), ("17", 0.17, 40), ("", 0.83, -20)])
def test_a_scroll_that_starts_on_a_slider_leaves_its_score(phone, before, share, right):
    page = begin(phone(published(questions=SLIDERS), is_mobile=True))
    page.get_by_role("spinbutton").first.fill(before)
    slider = page.get_by_role("slider").first
    swipe(page, point(slider, share), right, -150)
    page.wait_for_function("() => scrollY > 0")
    assert (scores(page)[0], slider.input_value()) == (before, before or "50")


def test_a_finger_chooses_by_a_tap_or_a_drag(phone):
    page = begin(phone(published(1, questions=SLIDERS[:1]), is_mobile=True))
    first, second = page.get_by_role("slider").all()
    for share, score in ((0.5, "50"), (0.83, "83"), (0, "0"), (1, "100")):
        page.touchscreen.tap(*point(first, share))
        assert scores(page) == [score, ""]
    second.scroll_into_view_if_needed()
    swipe(page, point(second, 0.2), point(second, 0.7)[0] - point(second, 0.2)[0], 12)
    assert scores(page) == ["100", "70"]
    click(page, "Finish")
    assert Response.objects.get().answers == {"simple": ["100", "70"]}


def test_a_mouse_drags_a_slider(phone):
    page = begin(phone(published(questions=SLIDERS[:1])))
    slider = page.get_by_role("slider").first
    page.mouse.move(*point(slider, 0.2))
    assert scores(page)[0] == ""
    page.mouse.down()
    page.mouse.move(*point(slider, 0.6), steps=3)
    assert scores(page)[0] == "60"
    page.mouse.up()
    page.mouse.move(*point(slider, 0.9))
    assert scores(page)[0] == "60"


@pytest.mark.parametrize("script", [True, False])
def test_the_wheel_scrolls_the_page_and_leaves_a_typed_score(phone, script):
    page = begin(phone(published(questions=SLIDERS), java_script_enabled=script))
    if script:  # as a browser's extension may, which has Chromium hand the wheel to the box
        page.evaluate("addEventListener('wheel', () => {}, { passive: false })")
    box = page.get_by_role("spinbutton").first
    box.click()
    page.keyboard.type("17")
    top = box.bounding_box()["y"]
    page.mouse.wheel(0, 100)
    scrolled = any(box.bounding_box()["y"] < top for _ in range(200))
    assert (scrolled, box.input_value()) == (True, "17")


@pytest.mark.parametrize("low", ["awful", ""])
def test_a_scales_labels_lie_at_its_ends(phone, low):
    scale = {"kind": "scale", "text": "?", "good": "high", "low": low, "high": "superb"}
    page = begin(phone(published(questions=[scale | {"name": f"s{n}", "points": n} for n in (3, 5, 6, 7, 8, 9)])))
    words = "label => { const r = new Range(); r.selectNodeContents(label); return r.getBoundingClientRect().toJSON() }"
    for width in (320, 360, 412, 1000):
        page.set_viewport_size(PHONE | {"width": width})
        for group in page.locator("fieldset").all()[:6]:
            points = group.locator("label").evaluate_all("all => all.map(l => l.getBoundingClientRect().toJSON())")
            for text, end in [("superb", points[-1]), *([(low, points[0])] if low else [])]:
                label, case = group.get_by_text(text).evaluate(words), (width, len(points), text)
                assert max(label["left"], end["left"]) < min(label["right"], end["right"]), case
                assert max(label["top"] - end["bottom"], end["top"] - label["bottom"]) < 20, case
