"""The questionnaire in Chromium, on a narrow phone."""

import pytest
from playwright.sync_api import expect

from annotation.models import Response
from annotation.publishing.publication import publish
from tests.browsing import PHONE, assert_accessible, click
from tests.factories import make_study, published, systems_data


@pytest.fixture
def page(browser, live_server, settings):
    settings.PUBLIC_URL = live_server.url
    with browser.new_context(viewport=PHONE) as context:
        yield context.new_page()


def start(page, protocol):
    page.goto(f"{protocol.link}?PROLIFIC_PID=p")
    click(page, "I agree")
    click(page, "Continue")


def test_every_page_is_accessible_and_works_by_keyboard_alone(page):
    rows = [
        {"source": "Originale", "baseline": "Precipitevolissimevolmente" * 3 + "\nseconda riga", "treatment": "Breve"}
    ]
    protocol = published(
        rows,
        language="it",
        show_source=True,
        questions=[{"name": "grammatical"}, {"name": "natural", "points": 7}, {"name": "preferred"}],
        practice=[{"source": "o", "good": "bene", "bad": "male"}],
        comprehension={
            "question": "Che cosa valuti?",
            "options": ["La grammatica", "La verità"],
            "answer": "La grammatica",
        },
        contact="studio@example.org",
    )
    page.goto(f"{protocol.link}?PROLIFIC_PID=p")
    for keys in (["Tab"], ["Tab"], "14251", ["Tab"], "1", "27113", ["Tab", "Tab"]):
        assert_accessible(page)
        for key in keys:
            page.keyboard.press(key)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    assert_accessible(page)
    assert page.inner_text("#code") == protocol.spec.platform.completion_code
    assert Response.objects.get().answers == {
        "grammatical": ["no", "yes"],
        "natural": ["7", "1"],
        "preferred": ["tie", "tie"],
    }


def test_a_scale_is_one_row_or_one_column_and_each_point_fits_a_finger(page):
    scale = {"kind": "scale", "text": "?", "good": "high"}
    questions = [scale | {"name": f"s{points}", "points": points} for points in (5, 7, 9)]
    start(page, published(questions=questions))
    for width, rows in ((1000, [1, 1, 1]), (412, [1, 1, 9]), (320, [1, 7, 9])):
        page.set_viewport_size(PHONE | {"width": width})
        for group, expected in zip(page.locator("fieldset").all(), rows, strict=False):
            boxes = group.locator("label").evaluate_all("labels => labels.map(l => l.getBoundingClientRect().toJSON())")
            assert len({round(box["y"]) for box in boxes}) == expected
            assert min(min(box["width"], box["height"]) for box in boxes) >= 44
    assert_accessible(page)


def test_a_dropped_connection_or_a_reload_loses_no_choice(page):
    start(page, published())
    page.keyboard.type("21")
    page.context.set_offline(True)
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("alert")).to_contain_text("your choices are kept")
    assert_accessible(page)
    page.context.set_offline(False)
    page.reload()
    click(page, "Next")
    assert page.inner_text("h1") == "Pair 2 of 4"
    assert Response.objects.get().answers == {"grammatical": ["no", "yes"]}


def test_a_cold_page_is_light_and_breaks_no_policy(page, browser):
    start(page, published())
    with browser.new_context() as context:
        cold, responses, complaints = context.new_page(), [], []
        cold.on("response", lambda response: responses.append(response))
        cold.on("console", lambda message: complaints.append(message.text))
        cold.goto(page.url, wait_until="networkidle")
        assert len(responses) <= 4
        assert sum(len(response.body()) for response in responses) < 50_000
        assert "default-src 'none'" in responses[0].headers["content-security-policy"]
        assert complaints == []


def test_a_slider_starts_unset_and_works_by_finger_keyboard_and_number(page):
    start(page, published(questions=[{"name": "simple", "kind": "slider"}]))
    first, second = page.get_by_role("slider").all()
    expect(first).to_have_attribute("aria-valuetext", "Not answered yet")
    first.click()  # in the very middle, which a range does not count as a change
    click(page, "Next")
    expect(page.get_by_role("alert").get_by_role("link")).to_have_text("How easy is sentence 2 to understand?")
    assert_accessible(page)
    for key in ("End", "ArrowLeft"):
        second.press(key)
    page.reload()
    assert [box.input_value() for box in page.get_by_role("spinbutton").all()] == ["50", "99"]
    page.get_by_role("spinbutton").first.fill("7")
    assert first.input_value() == "7"
    click(page, "Next")
    assert Response.objects.get().answers == {"simple": ["7", "99"]}


def test_five_texts_right_to_left_keep_their_original_in_view(page):
    text = "Python لغة برمجة سهلة التعلم يستخدمها كثير من الباحثين في معالجة النصوص"
    data = systems_data(
        1,
        layout="together",
        show_source=True,
        ask_note=True,
        questions=[{"name": "meaning", "text": "هل يحافظ النص {n} على معنى الأصل؟", "good": "yes"}],
        wording={
            "next": "التالي",
            "yes": "نعم",
            "no": "لا",
            "source_label": "الأصل",
            "progress": "{number} من {total}",
        },
    )
    systems = [{"name": f"s{n}", "texts": [f"{text} {n}."]} for n in range(5)]
    start(page, publish(make_study(data | {"language": "ar", "sources": {"texts": [text]}, "systems": systems}), "t"))
    yes, no = (page.get_by_label(label, exact=True) for label in ("نعم", "لا"))
    assert yes.first.bounding_box()["x"] > no.first.bounding_box()["x"]
    assert page.locator(".text").last.evaluate("text => getComputedStyle(text).direction") == "rtl"
    for radio in yes.all():
        radio.check()
    expect(page.locator(".source .text")).to_be_in_viewport(ratio=1)
    page.get_by_role("textbox").press_sequentially("2 خطأ")  # a digit here is no shortcut
    assert_accessible(page)
    page.reload()
    click(page, "Finish")
    assert Response.objects.values_list("answers", "note").get() == ({"meaning": ["yes"] * 5}, "2 خطأ")
