from dataclasses import astuple

import krippendorff
import numpy as np
import pytest

from annotation.stats.agreement import agreement_of
from annotation.stats.reliability import measure_reliability

# Shrout and Fleiss (1979), Table 2: six targets and four judges.
JUDGES = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def measure(table, is_scale=True):
    cells = [(text, rater, score) for text, row in enumerate(table) for rater, score in enumerate(row)]
    return measure_reliability([cell for cell in cells if not np.isnan(cell[2])], is_scale)


def test_shrout_and_fleisss_example():
    found = measure(JUDGES)
    assert (found.icc, found.icc_of_mean) == pytest.approx((0.17, 0.44), abs=0.005)
    assert (found.icc_low, found.icc_high) == pytest.approx((-0.13, 0.72), abs=0.005)


def test_standardising_removes_each_raters_own_level_and_spread():
    quality = np.array([1, 4, 2, 5, 3])
    found = measure(np.column_stack([quality, 10 * quality + 50, [7] * 5]))
    assert found.icc < 0
    assert found.icc_standardised == pytest.approx(1)


@pytest.mark.parametrize("seed", range(10))
def test_alpha_agrees_with_the_krippendorff_package(seed):
    rng = np.random.default_rng(seed)
    table = rng.choice([-2, 1, 2, 3.5, 9, np.nan], (12, 1)) + rng.choice([0, 0, 1, np.nan], (12, 4))
    found = measure(table)
    for level in ("nominal", "ordinal", "interval"):
        expected = krippendorff.alpha(table.T, level_of_measurement=level)
        assert getattr(found, f"alpha_{level}") == pytest.approx(expected)


def test_fine_scores_get_an_alpha_and_no_kappa():
    table = np.random.default_rng(0).normal(size=(60, 2))
    found = agreement_of(table.tolist(), "ordinal")
    assert found.alpha == pytest.approx(krippendorff.alpha(table.T, level_of_measurement="ordinal"))
    assert found.kappa is None


@pytest.mark.parametrize("table", [[], [[1], [2]], [[3, 3], [3, 3]], [[1, 2]], [[1, 2], [2, 1]], [[1, 1], [2, 2]]])
@pytest.mark.parametrize("is_scale", [True, False])
def test_what_is_undefined_is_none_and_never_nan(table, is_scale):
    assert all(value is None or np.isfinite(value) for value in astuple(measure(table, is_scale))[:-1])
