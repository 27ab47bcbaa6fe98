"""Marking words, as the server sees it."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.collecting.page_forms import tidy
from annotation.collecting.ratings import collect_ratings
from annotation.design.draft import draft_study
from annotation.models import Annotator, Response
from annotation.planning.cost import cost_of_draft
from annotation.questions.marks import MarksField
from annotation.wording import LANGUAGES, catalogue
from tests.factories import pairs_study, person, published

pytestmark = pytest.mark.django_db

ERRORS = [{"name": "errors"}]
DECOMPOSED = unicodedata.normalize("NFD", "\u200eÈ 👩‍👩‍👧 l'acqua <b>più</b> fredda.")


def nothing(page):
    return dict.fromkeys(page.options, "none")


def test_marks_count_in_the_stored_text_and_the_page_shows_it_tidied():
    protocol = published([{"baseline": DECOMPOSED, "treatment": DECOMPOSED}], questions=ERRORS, raters=1)
    rater = person(protocol, "p").start()
    assert rater.page.options["q1-1"] == ["1", "2", "3", "4", "5", "6", "none"]
    assert not any(text in rater.page.html for text in ("\u200e", "\u0300", "<b>"))
    rater.submit(**{"q1-1": ["4", "2"], "q1-2": "none"})
    marked, clean = collect_ratings(protocol).counted
    assert [DECOMPOSED[start:end] for start, end in marked.marks] == ["l'acqua", "piu\u0300"]
    assert (marked.answer, clean.answer, clean.marks) == ("yes", "no", ())


@pytest.mark.parametrize("sent", [[], ["none", "1"], ["99"], ["0:5"]])
def test_an_untouched_or_contradictory_text_is_no_answer(sent):
    rater = person(published(questions=ERRORS), "p").start()
    rater.submit(**{"q1-1": sent, "q1-2": ["1"]})
    assert ("but not both" in rater.page.html, rater.page.checked["q1-2"], Response.objects.count()) == (True, ["1"], 0)


def test_going_back_shows_the_marks_and_a_correction_replaces_them(admin_client):
    rater = person(published(questions=[{"name": "grammatical"}, *ERRORS]), "p").start()
    first, others = rater.page, {"q1-1": "yes", "q1-2": "no", "q2-2": "none"}
    rater.submit(**others, **{"q2-1": ["1", "2"]})
    assert rater.open(first.url).checked == others | {"q2-1": ["1", "2"], "q2-2": ["none"]}
    rater.submit(**others, **{"q2-1": ["1"]})
    assert Response.objects.get().answers["errors"] == ["yes 0:5", "no"]
    assert "errors: yes “" in admin_client.get("/studies/pairs/collect/1/").text


@pytest.mark.parametrize(("reads", "excluded"), [(True, False), (False, True)])
def test_gold_pairs_catch_whoever_finds_nothing_wrong(reads, excluded):
    protocol = published(questions=ERRORS, gold=None)
    damaged = {pair.bad for pair in protocol.gold}

    def judge(page):
        """A careful reader may find one word wrong in a sound text."""
        return {f"q1-{n}": ["1", "2", "3"] if text in damaged else ["1"] for n, text in enumerate(page.texts, 1)}

    assert person(protocol, "p").start().finish(judge if reads else nothing).page.code
    assert bool(Annotator.objects.get().exclusion) == excluded


def test_practice_gives_feedback_and_an_attention_check_names_its_answers():
    practice = [{"good": "It works.", "bad": "It work."}]
    rater = person(published(1, questions=ERRORS, practice=practice, attention_checks=1), "p").start()
    bad = rater.page.texts.index("It work.") + 1
    assert "Not quite" in rater.submit(**nothing(rater.page)).html
    assert "That is right" in rater.open(f"{rater.page.url.partition('?')[0]}?q1-{bad}=2&q1-{3 - bad}=none").html
    rater.submit()
    rater.finish(
        lambda p: {name: "1" if "“This”" in told else "none" for name, told in zip(p.options, p.legends, strict=True)}
    )
    assert list(Response.objects.filter(page=None).values_list("passed", flat=True)) == [True]


def test_marking_is_paid_as_a_second_reading():
    rows = [{"baseline": "word " * 30, "treatment": "term " * 30}] * 10
    studies = (pairs_study(rows, name, questions=[{"name": name}]) for name in ("grammatical", "errors"))
    plain, marking = (cost_of_draft(draft_study(study)).minutes for study in studies)
    assert marking - plain == 10 * 60 * 0.5 / 60


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_question_is_built_in(language):
    page = person(published(language=language, questions=ERRORS), "p").start().page
    assert page.legends[0] == catalogue(language)["errors_question"].replace("{n}", "1")


@given(st.text("ae\u0301 \n'-.1\u200b\u200d\ufe0f\u3164\u00ad中文が\u3099\u1100\u1161שׁ👩\u2126", max_size=14))
def test_any_text_is_shown_whole_between_its_boxes(text):
    field = MarksField("q", "", [("none", "")])
    field.show_text(text, tidy(text))
    assert "".join(gap + word for gap, _, word, _ in field.running_text) + field.gaps[-1] == tidy(text)
