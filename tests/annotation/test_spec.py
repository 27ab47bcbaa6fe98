"""Goals, directions, and the plain attention question."""

import pytest

from annotation.analysis.report import study_report
from generation.errors import UserError
from tests.factories import fill_seats, pairs_study, published

pytestmark = pytest.mark.django_db

DESCRIBED = {"name": "natural", "goal": "describe"}


@pytest.mark.parametrize("kind", ["scale", "slider"])
def test_a_described_scale_gets_its_means_and_their_test_and_no_verdict(kind):
    def judge(page):
        return {f"q{q}-{n}": "1" if "Omega" in text else "5" for q in (1, 2) for n, text in enumerate(page.texts, 1)}

    protocol = published(8, raters=2, questions=[{"name": "simple"}, DESCRIBED | {"kind": kind}])
    fill_seats(protocol, 2, judge=judge)
    judged, described = study_report(protocol).as_dict()["comparisons"]
    assert (described["mean_baseline"], described["mean_treatment"]) == (5, 1)
    assert described["p_wilcoxon"] == judged["p_wilcoxon"] < 0.01
    assert (judged["verdict"], judged["goal"]) == ("worse", "better")
    assert (described["verdict"], described["mean_verdict"], described["goal"]) == (None, None, "describe")
    assert ("Worse" in judged["summary"], "Worse" in described["summary"]) == (True, False)


@pytest.mark.parametrize(
    ("evaluation", "message"),
    [
        ({"questions": [{"name": "grammatical", "good": "no"}]}, 'good answer to "grammatical" is yes'),
        ({"questions": [{"name": "preferred", "margin": 5}]}, "as a fraction: 0.05"),
        ({"questions": [{"name": "natural", "goal": "improve"}]}, "goal.*describe"),
        ({"questions": [DESCRIBED], "looks": 2}, "at least one question needs a goal"),
        ({"attention_question": "scale"}, "attention_question.*yes_no"),
    ],
)
def test_what_they_cannot_mean_is_refused(evaluation, message):
    with pytest.raises(UserError, match=message):
        pairs_study(**evaluation)


def test_the_plan_holds_each_questions_goal_and_direction():
    own = {"name": "errors", "text": "Any error?", "good": "low"}
    built_in = [{"name": name} for name in ("grammatical", "simple", "preferred")]
    plan = published(questions=[DESCRIBED, *built_in, own], looks=2).plan
    assert [(question["goal"], question["good"]) for question in plan["questions"]] == [
        ("describe", "high"),
        ("no_worse", "yes"),
        ("better", "high"),
        ("better", "high"),
        ("no_worse", "no"),
    ]
