"""A rehearsal finds what was planted."""

import json
import re

import pytest

from tests.factories import pairs_study
from tests.filling import send

pytestmark = pytest.mark.django_db
ERROR = {"name": "error", "text": "Any error?", "good": "no"}


def test_it_finds_each_questions_truth_and_the_careless(run):
    questions = [{"name": "simple"}, {"name": "grammatical"}, ERROR]
    pairs_study(100, gold=None, measure="share", raters=1, questionnaire_size=5, margin=0.2, questions=questions)
    truths = [word for truth in ("simple=0.2:0.9", "grammatical=1:1", "error=0.9:0.3") for word in ("--truth", truth)]
    report = json.loads(run("rehearse", "pairs", "--json", "--careless", 0.3, "--noise", 0.02, *truths))
    assert [entry["verdict"] for entry in report["comparisons"]] == ["better", "preserved", "worse"]
    assert report["claims"][0]["claim"] == "fails"
    assert report["planted"][2] == "error: 90% of the reference's texts are good, and 30% of each candidate's."
    finished, planted, caught, wronged, _ = map(int, re.findall(r"\d+", report["planted"][3]))
    assert (planted >= 4, caught >= planted - 1, wronged) == (True, True, 0)
    assert report["attention"] == {"finished": finished, "passed": finished - caught}


def test_a_crowd_that_never_reads_gets_no_verdict_and_does_not_go_on_for_ever(run):
    pairs_study(8, gold=None, raters=3, margin=0.9)
    report = json.loads(run("rehearse", "pairs", "--json", "--careless", 1))
    assert (report["claims"][0]["claim"], report["attention"]["finished"] <= 20) == ("open", True)
    assert "paused itself 2 times" in report["planted"][-1]


@pytest.mark.parametrize(
    ("truth", "message"),
    [("gramatical=1:0", "grammatical"), ("grammatical=80", "meaning=0.8:0.6"), ("grammatical=1:2", "between")],
)
def test_a_truth_that_cannot_be_planted(told, truth, message):
    pairs_study()
    assert message in told("rehearse", "pairs", "--truth", truth, ok=False)


def test_the_page_plants_a_truth_for_one_question_and_remembers_it(admin_client):
    pairs_study(raters=1, questions=[{"name": "grammatical"}, ERROR])
    results = send(admin_client, admin_client.get("/studies/pairs/rehearse/"), error__1="0.1")
    assert "error: 75% of the reference&#x27;s texts are good, and 10%" in results.text
    assert 'name="error-1" value="0.1"' in admin_client.get("/studies/pairs/rehearse/").text
