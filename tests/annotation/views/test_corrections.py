"""The end of a questionnaire: late corrections, the comment, and a second set."""

from datetime import timedelta

import pytest
from django.db.models import F

from annotation.models import Annotator, Assignment, Response
from tests.annotators import always
from tests.factories import person, published

pytestmark = pytest.mark.django_db

YES, NO = ({"grammatical": [answer] * 2} for answer in ("yes", "no"))


def stored():
    return list(Response.objects.order_by("assignment", "number").values_list("answers", flat=True))


@pytest.mark.parametrize("ask_comment", [True, False])
def test_the_last_pair_can_be_corrected(ask_comment):
    visitor = person(published(2, ask_comment=ask_comment), "p").start().answer(2, always("yes"))
    end, finished_at = visitor.page, Assignment.objects.get().finished_at
    (back,) = [link for link in end.links if link.endswith("/2/")]
    assert visitor.open(back).checked == {"q1-1": "yes", "q1-2": "yes"}
    assert visitor.answer(1, always("no")).page.url == end.url
    assert (stored(), Assignment.objects.get().finished_at) == ([YES, NO], finished_at)


@pytest.mark.parametrize("closed_by", ["time", "comment"])
def test_a_change_that_comes_too_late_is_said_to_be_unsaved(closed_by):
    visitor = person(published(1), "p").start()
    tab = visitor.page
    visitor.answer(1, always("yes"))
    if closed_by == "time":
        Assignment.objects.update(finished_at=F("finished_at") - timedelta(minutes=11))
    else:
        visitor.submit()
    assert not visitor.open(tab.url).options
    assert "not saved" not in visitor.submit(tab, **always("yes")(tab)).html.split('id="failure"')[0]
    assert "your last change was not saved" in visitor.submit(tab, **always("no")(tab)).html
    assert stored() == [YES]


def test_a_comment_from_a_tab_left_open_is_kept():
    visitor = person(published(1), "p").start().answer(1)
    tab = visitor.page
    for comment in ("", "One more thing", ""):
        assert visitor.submit(tab, comment=comment).code
    assert Annotator.objects.get().comment == "One more thing"


def test_someone_halfway_through_a_second_set_is_told_and_keeps_their_code():
    protocol = published(4, questionnaire_size=2, raters=1, questionnaires_per_annotator=2)
    visitor = person(protocol, "p").start().finish(always("yes"))
    first_end = visitor.page
    visitor.submit()
    halfway = visitor.answer(1, always("yes")).page
    assert any(first_end.url.endswith(link) for link in halfway.links)

    back_by_the_link = visitor.open()
    assert "You have begun another set, and saved 1 of its 2 pages" in back_by_the_link.html
    assert "All your answers are saved" not in back_by_the_link.html
    assert back_by_the_link.code == first_end.code
    assert visitor.open(back_by_the_link.links[0]).url == halfway.url
    visitor.answer(1, always("yes")).submit(halfway, **always("no")(halfway))
    assert stored() == [YES, YES, YES, NO]
    assert "There is no other set for you" in visitor.submit(first_end).html


def test_a_corrected_check_is_judged_again_both_ways():
    visitor = person(published(1, attention_checks=1, raters=1), "p").start().answer(1)
    check = visitor.page
    visitor.answer(1, always("yes"))
    assert Annotator.objects.get().exclusion == "failed 1 of 1 attention checks"
    visitor.open(check.url)
    visitor.answer(1)
    assert (Annotator.objects.get().exclusion, Assignment.objects.get().counted) == ("", True)
    visitor.submit(check, **always("no")(check))
    assert not Assignment.objects.get().counted
