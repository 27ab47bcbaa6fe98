"""What a page of texts shows, and what it must not."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.analysis.report import study_report
from annotation.collecting.page_forms import item_page, tidy
from annotation.design.randomisation import Item
from annotation.models import Annotator, Response
from annotation.rehearsal import rehearse
from annotation.reporting.tables import report_tables
from annotation.simulated_people import Crowd
from tests.annotators import always
from tests.factories import person, published

SLIDER = {"name": "simple", "kind": "slider"}
EVERY_KIND = [{"name": "natural"}, {"name": "grammatical"}, SLIDER, {"name": "preferred"}]
INVISIBLE = (
    "\x07\xad\u034f\u061c\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\u2069\u2800\u3164\ufe0f\ufeff\U000e0041"
)
PADDING = st.text(f" \t\r\n\xa0\u3000{INVISIBLE}", max_size=4)


def obedient(page):
    """Does as an attention check says, and otherwise gives the first answer."""
    names = list(dict.fromkeys(re.findall(r'name="(q[\d-]+)"', page.html)))
    values = {"Yes": "yes", "No": "no", "Sentence 1": "1", "Sentence 2": "2"}
    asked = [re.search("“(.*)”", legend) for legend in page.legends]
    return {
        name: values.get(match[1], match[1]) if match else page.options.get(name, ["0"])[0]
        for name, match in zip(names, asked, strict=True)
    }


@given(PADDING, PADDING)
def test_nothing_unseen_stays_around_a_text(before, after):
    assert tidy(f"{before}Perche\u0301  no? \r\nSì.{after}") == "Perché  no?\nSì."


@pytest.mark.parametrize("mark", INVISIBLE)
def test_a_line_loses_what_is_invisible_at_its_ends_and_keeps_its_indentation(mark):
    assert tidy(f"{mark}One{mark}\n {mark}\n{mark}  t{mark}wo 2{mark}") == f"One\n\n  t{mark}wo 2"


@pytest.mark.parametrize(
    "ending",
    [
        "\u2764\ufe0f",  # a red heart
        "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",  # the flag of Wales
        "\u845b\U000e0100",  # a variant of a kanji
        "\u0d05\u0d35\u0d28\u0d4d\u200d",  # Malayalam "avan", with its chillu letter
    ],
)
def test_an_invisible_character_that_shapes_the_last_one_stays(ending):
    assert tidy(f"A {ending}\u200e\u200d ") == f"A {ending}"


@pytest.mark.django_db
def test_pairs_and_checks_have_one_shape_and_no_stray_white_space():
    rows = [{"source": " Source ", "baseline": "Plain", "treatment": " Steered\n"}]
    known = [{"source": "Source\n", "good": "\tPlain ", "bad": "Steered\xa0"}]
    protocol = published(rows, questions=EVERY_KIND, show_source=True, gold=known, practice=known, attention_checks=1)
    visitor = person(protocol, "p").start()
    practice = visitor.page
    visitor.submit(action="continue")
    visitor.answer(3, obedient)
    pages, shapes = [practice, *visitor.seen[-4:-1]], set()
    for page in pages:
        form = page.html[page.html.index("<form") : page.html.index('class="actions"')]
        shapes.add(tuple(re.findall(r'<(?!input type="hidden")[^>]*>', form)))
    assert len(shapes) == 1
    attention = "This page checks that you are reading the questions."
    assert {text for page in pages for text in page.texts} == {"Source", "Plain", "Steered", attention}
    assert Annotator.objects.get().exclusion == ""


@pytest.mark.django_db
@pytest.mark.parametrize(("slip", "passed"), [(10, True), (11, False)])
def test_an_attention_check_forgives_a_thumb_but_not_a_guess(slip, passed):
    def nearly(page):
        return {name: abs(int(value) - slip) for name, value in obedient(page).items()}

    person(published(1, questions=[SLIDER], attention_checks=1), "p").start().answer(2, nearly)
    assert Response.objects.get(page=None).passed is passed


@pytest.mark.django_db
@pytest.mark.parametrize("point", ["1", "5"])
def test_one_button_throughout_fails_an_attention_check(point):
    person(published(1, questions=[{"name": "natural"}], attention_checks=1), "p").start().answer(2, always(point))
    assert Response.objects.get(page=None).passed is False


@pytest.mark.django_db
def test_an_attention_page_can_ask_for_a_yes_and_a_no_in_place_of_the_studys_questions():
    protocol = published(1, questions=EVERY_KIND, show_source=True, attention_checks=1, attention_question="yes_no")
    page = item_page(protocol, Item("attention", 0, [1, 0]))
    assert (page.source, [re.findall("“(.*)”", field.legend) for field in page.fields()]) == ("", [["No"], ["Yes"]])

    for name, judge in (("careful", obedient), ("careless", always("yes"))):
        visitor = person(protocol, name).start().answer(1, obedient)
        assert visitor.page.options == {"q1-1": ["yes", "no"], "q1-2": ["yes", "no"]}
        visitor.answer(1, judge)
    assert list(Annotator.objects.values_list("exclusion", flat=True)) == ["", "failed 1 of 1 attention checks"]


@pytest.mark.django_db
def test_a_slider_has_no_preset_and_its_scores_follow_their_text():
    def judge(page):
        omega = 1 if page.texts[0].startswith("Omega") else 2
        return {f"q1-{omega}": "070", f"q1-{3 - omega}": "0"}

    protocol = published(4, raters=1, questions=[SLIDER])
    visitor = person(protocol).start()
    assert visitor.page.legends[0] == "How easy is sentence 1 to understand?"
    assert "0 = very hard" in visitor.page.html
    assert re.findall(r'name="q1-\d"[^>]*value="(.*?)"', visitor.page.html) == ["", ""]
    for bad in ("", "101", "-1", "7.5", "seven"):
        assert "Give a whole number from 0 to 100" in visitor.submit(**{"q1-1": "5", "q1-2": bad}).html
    assert not Response.objects.exists()
    visitor.answer(4, judge)
    report = study_report(protocol)
    assert [(result.reference_mean, result.candidate_mean) for result in report.results] == [(0, 70)]
    assert "70.00" in str(report_tables(report)["sliders"].rows)


@pytest.mark.django_db
@pytest.mark.parametrize("asked", [None, "yes_no"])
def test_careful_simulated_raters_pass_the_checks_of_every_kind(asked):
    study = published(2, raters=2, questions=EVERY_KIND, attention_checks=2, attention_question=asked).study
    rehearse(study, Crowd(careless=0, dropouts=0), "test")
    assert list(Response.objects.filter(page=None).values_list("passed", flat=True)) == [True] * 4
