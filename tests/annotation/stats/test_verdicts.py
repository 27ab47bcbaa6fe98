"""The rule of each goal, the claim, and the intervals that allow for raters and sources."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from annotation.result import DecisionRule, Estimate, judge
from annotation.stats.looks import critical_values
from annotation.stats.means import YES_NO, MeanEstimate, majority_difference, mean_difference, system_mean
from annotation.stats.verdicts import claim_of, verdict


@pytest.mark.parametrize(
    ("low", "high", "no_worse", "better"),
    [
        (0.01, 0.05, "preserved", "better"),
        (0, 0.3, "preserved", "inconclusive"),
        (-0.09, 0.1, "preserved", "inconclusive"),
        (-0.09, 0.09, "preserved", "no_gain"),
        (-0.09, -0.01, "preserved", "worse"),
        (-0.1, 0.1, "inconclusive", "inconclusive"),
        (-0.3, -0.01, "worse", "worse"),
        (-0.3, 0, "inconclusive", "no_gain"),
    ],
)
def test_each_goals_rule(low, high, no_worse, better):
    assert (verdict(low, high, 0.1, "no_worse"), verdict(low, high, 0.1, "better")) == (no_worse, better)


@pytest.mark.parametrize(
    ("verdicts", "claim"),
    [
        (["better", "preserved"], "holds"),
        (["better", "inconclusive"], "open"),
        (["preserved", None], "open"),
        (["inconclusive", "worse"], "fails"),
        (["no_gain", "preserved"], "fails"),
        ([], "open"),
    ],
)
def test_the_claim(verdicts, claim):
    assert claim_of(verdicts) == claim


@given(st.floats(-1, 1), st.floats(0, 1), st.sampled_from(["no_worse", "better"]))
def test_the_good_answer_mirrors_the_verdict_and_careless_raters_allow_only_worse(low, width, goal):
    high_is_good = DecisionRule("scale", (1, 5), 0.4, "share", goal, "high")
    change, mirrored = Estimate(low, low, low + width), Estimate(-low, -low - width, -low)
    found = judge(change, high_is_good)
    assert judge(mirrored, high_is_good._replace(good="low")) == found
    assert judge(change, high_is_good, attentive=False) == ("worse" if found == "worse" else "inconclusive")
    assert (
        judge(change, high_is_good._replace(good=None)) is judge(change, high_is_good._replace(goal="describe")) is None
    )


def test_the_majoritys_interval_at_a_design_effect_of_two():
    share = MeanEstimate(0, se=0.03 * 2**0.5, df=8, pairs=300, clusters=300, raters=9, se_of_pairs=0.03)
    assert majority_difference(share, 60, 66).interval() == pytest.approx((-0.1424, 0.1029), abs=5e-5)


@pytest.mark.parametrize(
    ("comparisons", "expected"), [(2, [3.163, 2.797, 2.564, 2.378]), (8, [3.546, 3.225, 3.029, 2.876])]
)
def test_bonferronis_critical_values(comparisons, expected):
    assert critical_values([1, 2, 3, 4], 4, True, comparisons) == pytest.approx(expected, abs=5e-4)


@given(st.integers(2, 12), st.integers(2, 8), st.integers(0, 2**32 - 1))
def test_degrees_of_freedom_never_fall_below_the_raters_or_the_pairs_less_one(pairs, raters, seed):
    answers = np.random.default_rng(seed).integers(0, 2, (pairs, raters, 2))
    ratings = [(*cell, answer) for cell, answer in np.ndenumerate(answers)]
    for found in (mean_difference(ratings, 0, 1, YES_NO), system_mean(ratings, 0, YES_NO)):
        assert min(raters, pairs) - 1 - 1e-6 <= found.df <= pairs - 1


def test_48_yes_of_56_from_raters_who_agree():
    """Seven people each say no to one text of eight. Wilson's interval for independent answers is 74% to 93%."""
    ratings = [(text, rater, "a", float(text != rater)) for text, rater in product(range(8), range(7))]
    low, high = system_mean(ratings, "a", YES_NO).interval()
    assert 0.5 < low < 0.74 < 0.93 < high < 0.98


def test_copies_of_a_pair_add_nothing_when_they_share_its_source():
    changes = np.random.default_rng(0).normal(0, 3, 12)
    copies = list(product(range(12), range(5)))
    ratings = [(pair, "one", system, system * changes[pair[0]]) for pair in copies for system in (0, 1)]
    found = mean_difference(ratings, 0, 1, clusters={pair: pair[0] for pair in copies})
    assert found.interval() == pytest.approx(stats.ttest_1samp(changes, 0).confidence_interval())


def test_each_pair_keeps_its_say_in_clusters_of_any_size():
    ratings = [(pair, "one", system, system * change) for pair, change in enumerate([1, 1, 1, 5]) for system in (0, 1)]
    found = mean_difference(ratings, 0, 1, clusters={0: "a", 1: "a", 2: "a"})
    assert (found.value, found.df) == (2, 1)
