"""A look is stored in the export's columns, so they must bring back all that they were given."""

import json
import random
from dataclasses import astuple, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.analysis.columns import from_columns, to_columns
from annotation.analysis.comparisons import analyse_comparisons
from annotation.collecting.ratings import Rating
from annotation.models import Comparison, PageSet
from annotation.questions import rules_of
from annotation.result import AtLook, Difference
from annotation.spec import EvaluationSpec
from annotation.stats.verdicts import MET

SIDES = ("old", "new")
QUESTIONS = {
    "majority": ({"name": "grammatical"}, ["no", "yes"]),
    "share": ({"name": "grammatical"}, ["no", "yes"]),
    "scale": ({"name": "natural"}, list("12345")),
    "described scale": ({"name": "natural", "goal": "describe"}, list("12345")),
    "slider": ({"name": "simple", "kind": "slider", "margin": 7}, [str(n) for n in range(0, 101, 5)]),
    "preference": ({"name": "preferred"}, ["worse", "tie", "better"]),
}


def random_ratings(question, answers, pairs, raters, rng):
    """Each side leans its own way, as far as always giving one answer. A few texts lack a rating."""
    weights = [[rng.random() ** 6 for _ in answers] for _ in SIDES]
    for pair in range(pairs):
        positions = rng.sample([1, 2], 2)
        for rater in range(raters):
            given = [rng.choices(answers, own)[0] for own in weights]
            if choice := question == "preferred":
                given[1] = answers[-1 - answers.index(given[0])]
            for system, position, answer in zip(SIDES, positions, given, strict=True):
                if choice or rng.random() < 0.9:
                    yield Rating("set", f"p{pair}", f"a{rater}", system, position, question, answer)


@pytest.mark.parametrize("kind", QUESTIONS)
@settings(max_examples=25)
@given(st.integers(0, 30), st.integers(1, 4), st.integers(), st.booleans())
def test_a_looks_columns_come_back_as_they_were_stored(kind, pairs, raters, seed, is_last):
    question, answers = QUESTIONS[kind]
    rules = rules_of(EvaluationSpec(questions=[question], measure="share" if kind == "share" else "majority"))
    comparison = Comparison(page_set=PageSet(name="set"), name="new vs old", reference="old", candidate="new")
    ratings = random_ratings(question["name"], answers, pairs, raters, random.Random(seed))
    (result,) = analyse_comparisons(ratings, [comparison], rules, 0.9944, identical={comparison.name: {"p0", "p1"}})
    at_look = replace(  # a look keeps no test against the margin
        result,
        look=AtLook(2, is_last, 60, 2.77, is_last if result.verdict in MET else None),
        difference=Difference(*astuple(result.difference)[:2]),
        mean_difference=Difference(*astuple(result.mean_difference)[:2]) if kind != "preference" else Difference(),
    )

    stored = json.loads(json.dumps(to_columns(at_look), allow_nan=False, sort_keys=True))
    again = from_columns(stored, rules[question["name"]])
    assert to_columns(again) == stored
    assert again == at_look
