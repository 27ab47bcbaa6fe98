import pytest

from annotation.analysis.report import study_report
from annotation.models import Response
from annotation.paying.roster import build_roster
from annotation.reporting.exports import study_sheets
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


def test_agreement_strictness_and_the_flag_read_every_question(db):
    """All say yes to grammar. One of four also finds an error in every text."""
    error = {"name": "error", "text": "Any error?", "good": "no"}
    protocol = published(6, raters=4, questions=[{"name": "grammatical"}, error])
    for number, answer in enumerate(("no", "no", "no", "yes")):
        form = {"q1-1": "yes", "q1-2": "yes", "q2-1": answer, "q2-2": answer}
        person(protocol, f"p{number}").start().finish(lambda _, form=form: form)
    roster = build_roster(protocol)
    assert ["disagrees" in entry.flags for entry in roster] == [False, False, False, True]
    header, lenient, *_, strict = study_sheets(protocol, study_report(protocol), roster)["annotators"]
    assert header[-2:] == ("agreement", "strictness")
    assert (*lenient[-2:], *strict[-2:]) == pytest.approx((5 / 6, -1 / 6, 1 / 2, 1 / 2))
