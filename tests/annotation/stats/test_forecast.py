from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

from annotation.stats import paired
from annotation.stats.forecast import Aim, Design, forecast
from annotation.stats.means import mean_difference
from annotation.stats.variation import TYPICAL, Variation, Votes, measure_variation
from benchmarks import raters, studies


def test_one_look_with_a_rater_for_each_pair_has_the_power_of_the_t_test():
    chances = forecast(Design(100, 1, 1), (Aim(Variation(0, 0, 4), margin=0.5, change=0),))
    assert chances.holds == pytest.approx(stats.nct.sf(stats.t.ppf(0.975, 99), 99, 2.5), abs=0.03)


def test_three_looks_use_what_rpact_says():
    """The largest size is 4.5% above the fixed one, of which 82% is used on average."""
    fixed = 6000 / 1.045
    margin = stats.norm.ppf([0.975, 0.8]).sum() / np.sqrt(fixed)
    chances = forecast(Design(6000, 1, 1, looks=3), (Aim(Variation(0, 0, 1), margin, change=0),))
    assert chances.holds == pytest.approx(0.8, abs=0.015)
    assert 2000 * sum(chances.waves) / fixed == pytest.approx(0.85, abs=0.04)


def test_the_forecast_matches_whole_studies_under_the_real_analysis():
    design = Design(300, 1, 20, overlap=20, looks=2)
    rng = np.random.default_rng(0)
    outcomes = [studies.run_waves(rng, design, [("no_worse", 1.5 * raters.HARM)]) for _ in range(300)]
    chances = forecast(design, (Aim(Votes().after_loss(TYPICAL, 0.123), 0.082, -0.123, discordant=0.47),))
    assert np.mean([outcome.claims == ["fails"] for outcome in outcomes]) == pytest.approx(chances.fails, abs=0.06)
    assert np.mean([outcome.pairs for outcome in outcomes]) == pytest.approx(np.dot(chances.waves, (160, 140)), abs=12)


def test_with_few_discordant_pairs_it_follows_tangos_interval():
    """Student's would rule the margin out nine times in ten."""
    tables = [(won, lost) for won in range(25) for lost in range(25)]
    preserved = [table for table in tables if paired.tango_interval(*table, 100)[0] > -0.1]
    expected = sum(stats.multinomial.pmf([*table, 100 - sum(table)], 100, [0.05, 0.05, 0.9]) for table in preserved)
    aim = Aim(Variation(0, 0, 0.1), 0.1, 0, discordant=0.1)
    assert forecast(Design(100, 1, 1), (aim,)).holds == pytest.approx(expected, abs=0.06)


def test_a_claim_holds_only_if_every_question_meets_its_goal():
    """Each has 80% power by the normal approximation, so three have 51%."""
    reach = stats.norm.ppf([0.975, 0.8]).sum() / np.sqrt(2000)
    no_worse, better = Aim(Variation(0, 0, 1), reach, 0), Aim(Variation(0, 0, 1), reach / 2, reach, "better")
    assert forecast(Design(2000, 1, 1), (no_worse, no_worse, better)).holds == pytest.approx(0.8**3, abs=0.03)


def test_ten_points_of_the_majority_are_what_the_model_of_raters_says():
    loss = raters.share_above(0) - raters.share_above(0, raters.HARM)
    assert Votes().same_harm(0.1, 5, 1) == pytest.approx(loss, abs=0.001)
    assert Votes().same_harm(loss, 1, 5) == pytest.approx(0.1, abs=0.001)
    assert Votes(kappa=1).same_harm(0.1, 5, 1) == pytest.approx(0.1, abs=0.001)


def test_a_pilot_gives_back_the_planted_variation():
    rng = np.random.default_rng(0)
    pair, rater = raters.crowd(Design(6000, 1, 25, overlap=2000).waves)
    change = rng.normal(0, 2, 6000)[pair] + rng.normal(0, 1, rater.max() + 1)[rater] + rng.normal(0, 3, len(pair))
    before = rng.normal(0, 5, len(pair))
    measured = measure_variation(raters.scored(pair, rater, np.array([before, before + change])))
    assert astuple(measured) == pytest.approx((4, 1, 9), rel=0.2)


def test_a_panels_power_is_that_of_analysing_its_single_ratings():
    variation, rng, held = Variation(texts=0.3, raters=0.1, noise=0.6), np.random.default_rng(1), 0
    for _ in range(400):
        own = rng.normal(0, 0.3**0.5, (60, 1)) + rng.normal(0, 0.1**0.5, 4) + rng.normal(0, 0.6**0.5, (60, 4))
        rows = [
            (str(pair), str(rater), side, score)
            for (pair, rater), difference in np.ndenumerate(own)
            for side, score in (("old", 0.0), ("new", difference))
        ]
        held += mean_difference(rows, "old", "new").interval()[0] > -0.5
    planned = forecast(Design(60, 4, 20, panel=4), (Aim(variation, 0.5, 0),)).holds
    assert planned == pytest.approx(held / 400, abs=0.07)
    assert forecast(Design(60, 4, 20), (Aim(variation, 0.5, 0),)).holds > planned + 0.2
