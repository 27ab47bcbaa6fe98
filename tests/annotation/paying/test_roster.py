import pytest

from annotation.models import Response
from annotation.paying.roster import build_roster
from tests.annotators import always, by_text
from tests.factories import person, published

pytestmark = pytest.mark.django_db


def test_the_roster_of_a_few_people_is_their_part_of_everyones():
    protocol = published(12, raters=4, questionnaire_size=6, attention_checks=1)
    for number, judge in enumerate([by_text] * 6 + [always("yes"), contrary]):
        person(protocol, f"p{number}").start().finish(judge)
    Response.objects.update(seconds=30)
    Response.objects.filter(assignment__annotator__number=1).update(seconds=9)
    everyone = build_roster(protocol)
    assert {"fast", "disagrees"} <= {flag for entry in everyone for flag in entry.flags}
    assert [build_roster(protocol, [entry.annotator])[0] for entry in everyone] == everyone


def contrary(page):
    answers = by_text(page)
    return answers if "select “" in page.legends[0] else {k: "no" if v == "yes" else "yes" for k, v in answers.items()}
