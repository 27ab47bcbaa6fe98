import csv
from itertools import product

import numpy as np
import pytest
from scipy import stats

from annotation.result import DecisionRule, Estimate, judge
from annotation.stats import paired
from annotation.stats.crossed import gather, variance_of
from annotation.stats.means import YES_NO, mean_difference, system_mean
from tests.support import shared


def ratings_of(**tables):
    """Each table has a row for each pair and a column for each rater; NaN was not rated."""
    return [
        (pair, rater, system, value)
        for system, table in tables.items()
        for (pair, rater), value in np.ndenumerate(np.array(table, dtype=float))
        if not np.isnan(value)
    ]


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        ("PtGen", (-0.0927, -0.1285, -0.0570)),
        ("TConvS2S", (-0.0309, -0.0692, 0.0075)),
        ("TranS2S", (-0.0591, -0.0973, -0.0209)),
    ],
)
def test_it_matches_lmertest_on_xsum(candidate, expected):
    with shared("data/ratings/xsum_factuality.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["is_factual"] != "NULL"]
    ratings = [(row["bbcid"], row["worker_id"], row["system"], row["is_factual"] == "yes") for row in rows]
    estimate = mean_difference(ratings, "BERTS2S", candidate, YES_NO)
    assert (estimate.value, *estimate.interval()) == pytest.approx(expected, abs=0.002)


def test_a_shared_panel_gives_the_two_way_analysis_of_variance():
    rng = np.random.default_rng(0)
    before = rng.normal(50, 20, (12, 4))
    change = rng.normal(0, 5, (12, 1)) + rng.normal(0, 5, 4) + rng.normal(0, 5, (12, 4))
    by_pair, by_rater = change.mean(axis=1, keepdims=True), change.mean(axis=0)
    squares = np.array(
        [
            4 * by_pair.var(ddof=1),
            12 * by_rater.var(ddof=1),
            -((change - by_pair - by_rater + change.mean()) ** 2).sum() / 33,
        ]
    )
    estimate = mean_difference(ratings_of(a=before, b=before + change), "a", "b")
    assert (estimate.value, estimate.se**2) == pytest.approx((change.mean(), squares.sum() / 48))
    assert estimate.df == pytest.approx(squares.sum() ** 2 / (squares**2 / (11, 3, 33)).sum(), rel=0.1)


def test_a_crowd_with_one_rater_a_pair_gives_the_t_test_on_the_raters_means():
    rng = np.random.default_rng(1)
    scores = rng.normal(0, 10, (8, 1)) + rng.normal(0, 5, (8, 25))
    estimate = system_mean([((rater, i), rater, "a", x) for (rater, i), x in np.ndenumerate(scores)], "a")
    expected = stats.ttest_1samp(scores.mean(axis=1), 0).confidence_interval(0.99)
    assert estimate.interval(0.99) == pytest.approx(tuple(expected))


def test_separate_panels_give_welchs_test_on_the_raters_means():
    first, second = [[40, 50, 60] + [np.nan] * 3] * 200, [[np.nan] * 3 + [55, 65, 75]] * 200
    estimate = mean_difference(ratings_of(a=first, b=second), "a", "b")
    expected = stats.ttest_ind([55, 65, 75], [40, 50, 60], equal_var=False).confidence_interval()
    assert estimate.interval() == pytest.approx(tuple(expected))


@pytest.mark.parametrize("seed", range(4))
def test_the_variance_is_right_on_average_in_any_design(seed):
    rng = np.random.default_rng(seed)
    rated = rng.random((2, 30, 6)) < rng.uniform(0.1, 0.9, (2, 1, 6))
    rated[:, np.arange(30), rng.integers(0, 6, 30)] = True
    weights = rated / rated.sum(axis=2, keepdims=True) / 30 * np.array([-1, 1])[:, None, None]
    # The estimate is quadratic in the ratings, so its mean is its sum over the effects, each taken alone at size one.
    effects = [
        np.ones((2, 30, 1)) * (np.arange(6) == rater) * lean
        for rater in range(6)
        for lean in ([[[1]], [[0]]], [[[1]], [[3]]])
    ]
    estimated = sum(
        variance_of(gather(ratings_of_sides(np.where(rated, effect, np.nan)), 2), (-1, 1)).total for effect in effects
    )
    assert estimated == pytest.approx(sum((weights * effect).sum() ** 2 for effect in effects), rel=0.02)


def ratings_of_sides(tables):
    return [(pair, rater, side, x) for (side, pair, rater), x in np.ndenumerate(tables) if not np.isnan(x)]


def test_one_rater_gives_the_paired_t_test_and_says_so():
    first, second = [10, 40, 35, 80, 55], [30, 45, 30, 95, 80]
    estimate = mean_difference(ratings_of(a=np.c_[first], b=np.c_[second]), "a", "b")
    assert estimate.raters == 1
    assert estimate.interval() == pytest.approx(tuple(stats.ttest_rel(second, first).confidence_interval()))


def test_one_rater_saying_yes_or_no_gives_nearly_tangos_and_wilsons_intervals():
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], (59, 16, 6, 80), axis=1)
    ratings = ratings_of(a=np.c_[first], b=np.c_[second])
    assert mean_difference(ratings, "a", "b", YES_NO).interval() == pytest.approx((-0.1240, -0.0054), abs=0.001)
    assert system_mean(ratings, "a", YES_NO).interval() == pytest.approx(paired.wilson_interval(75, 161), abs=0.001)


@pytest.mark.parametrize(
    ("pairs", "verdict"), [(1, "inconclusive"), (2, "inconclusive"), (20, "inconclusive"), (50, "preserved")]
)
def test_without_any_disagreement_a_verdict_still_takes_enough_pairs(pairs, verdict):
    ratings = ratings_of(a=np.ones((pairs, 5)), b=np.ones((pairs, 5)))
    for kind, bounds in (("yes_no", YES_NO), ("scale", (1, 5))):
        found = mean_difference(ratings, "a", "b", bounds)
        assert (
            judge(
                Estimate(found.value, *found.interval() or ()),
                DecisionRule(kind, bounds, 0.1, "share", "no_worse", "high"),
            )
            == verdict
        )


def test_pairs_with_one_side_rated_are_left_out():
    ratings = [(1, "x", "a", 1), (1, "x", "b", 3), (2, "x", "a", 5), (2, "x", "c", 5)]
    estimate = mean_difference(ratings, "a", "b")
    assert (estimate.value, estimate.pairs, estimate.interval()) == (2, 1, None)
    assert mean_difference(ratings, "b", "c") is system_mean(ratings, "d") is None


@pytest.mark.parametrize("bounds", [YES_NO, (1, 5)])
def test_any_small_table_gives_a_sound_interval(bounds):
    rng = np.random.default_rng(2)
    for pairs, raters, keep, _ in product((2, 3, 9), (1, 2, 4), (0.5, 1), range(6)):
        tables = rng.choice(bounds, (2, pairs, raters), p=rng.dirichlet((0.3, 0.3))).astype(float)
        tables[(rng.random(tables.shape) > keep)] = np.nan
        ratings = ratings_of(a=tables[0], b=tables[1])
        estimate = mean_difference(ratings, "a", "b", bounds)
        if not estimate or estimate.pairs < 2:
            continue
        (low, high), span = estimate.interval(), bounds[1] - bounds[0]
        assert -span <= estimate.interval(0.9999)[0] <= low <= estimate.value <= high <= span
        assert low < high
        assert (estimate.one_sided_p(-0.6) < 0.025) == (low > -0.6)
        assert mean_difference(ratings[::-1], "b", "a", bounds).interval() == pytest.approx((-high, -low), abs=1e-6)
        mean = system_mean(ratings, "a", bounds)
        assert bounds[0] <= mean.interval()[0] <= mean.value <= mean.interval()[1] <= bounds[1]
