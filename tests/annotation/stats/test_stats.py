"""Published test vectors. docs/statistics.md names their sources."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, multinomial, norm, wilcoxon

from annotation.stats import paired
from annotation.stats.agreement import measure_agreement
from annotation.stats.power import detection_power, pairs_needed, preservation_power
from tests.support import shared


def counts_of(subjects):
    categories = sorted({label for subject in subjects for label in subject} - {".", ""})
    return np.array([[list(subject).count(category) for category in categories] for subject in subjects])


def shared_subjects(name):
    with shared(f"data/ratings/{name}").open() as file:
        return counts_of([row[1:] for row in list(csv.reader(file))[1:]])


@pytest.mark.parametrize(
    ("gained", "lost", "exact", "mid"),
    [
        (6, 16, 0.052479, 0.034690),
        (1, 7, 0.0703, 0.0391),
        (0, 0, 1, 1),
        (5, 5, 1, 1 - 126 / 1024),
        (0, 6, 0.03125, 0.015625),
    ],
)
def test_mcnemar(gained, lost, exact, mid):
    assert paired.mcnemar_exact(gained, lost) == pytest.approx(exact, abs=5e-5)
    assert paired.mcnemar_mid_p(gained, lost) == pytest.approx(mid, abs=5e-5)


@pytest.mark.parametrize(
    ("table", "level", "interval"),
    [
        ((59, 6, 16, 80), 0.95, (-0.1240, -0.0054)),
        ((0, 3, 0, 0), 0.95, (-0.1230, 1)),
        ((1, 1, 7, 12), 0.95, (-0.517, -0.026)),
        ((43, 0, 1, 0), 0.90, (-0.096, 0.037)),
        ((4, 9, 3, 16), 0.95, (-0.027, 0.390)),
        ((25, 10, 15, 0), 0.95, (-0.290, 0.098)),
    ],
)
def test_tangos_interval(table, level, interval):
    assert paired.tango_interval(table[1], table[2], sum(table), level) == pytest.approx(interval, abs=6e-4)


@given(st.integers(0, 60), st.integers(0, 60), st.integers(0, 300), st.floats(0.01, 0.5))
def test_the_interval_mirrors_and_agrees_with_its_test(gained, lost, concordant, margin):
    pairs = max(1, gained + lost + concordant)
    low, high = paired.tango_interval(gained, lost, pairs)
    assert -1 <= low <= (gained - lost) / pairs <= high <= 1
    assert paired.tango_interval(lost, gained, pairs) == pytest.approx((-high, -low), abs=1e-7)
    assert (norm.sf(paired.tango_z(gained, lost, pairs, -margin)) < 0.025) == (low > -margin)


def test_holm():
    assert paired.holm([0.5, 0.003, 0.32, 0.054, 0.0003]) == pytest.approx([0.64, 0.012, 0.64, 0.162, 0.0015])


def test_wilsons_interval():
    assert paired.wilson_interval(31, 50) == pytest.approx(tuple(binomtest(31, 50).proportion_ci(method="wilson")))


def test_wilcoxon_drops_zeros():
    assert paired.wilcoxon_p([0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2]) == pytest.approx(2 / 2**6)
    assert paired.wilcoxon_p([0.1 + 0.2 - 0.3, 0]) == 1


@pytest.mark.parametrize("seed", range(12))
def test_wilcoxon_on_few_pairs_with_tied_ranks_is_scipys(seed):
    differences = np.random.default_rng(seed).choice([-2, -1, 1, 2, 3], size=2 + seed % 7).tolist()
    assert paired.wilcoxon_p(differences) == pytest.approx(wilcoxon(differences).pvalue)


def test_fleiss_kappa():
    rows = "0,0,0,0,14 0,2,6,4,2 0,0,3,5,6 0,3,9,2,0 2,2,8,1,1 7,7,0,0,0 3,2,6,3,0 2,5,3,2,2 6,5,2,1,0 0,2,2,3,7"
    measured = measure_agreement(np.array([row.split(",") for row in rows.split()], dtype=int))
    assert measured.kappa == pytest.approx(0.210, abs=5e-4)
    assert measured.kappa_low < measured.kappa < measured.kappa_high
    assert measure_agreement(shared_subjects("fleiss1971_diagnoses.csv")).kappa == pytest.approx(0.4302, abs=5e-5)


@pytest.mark.parametrize(("level", "alpha"), [("nominal", 0.7434), ("ordinal", 0.8154), ("interval", 0.8491)])
def test_krippendorffs_alpha(level, alpha):
    assert measure_agreement(shared_subjects("krippendorff_example.csv"), level).alpha == pytest.approx(alpha, abs=5e-5)


def test_agreement_with_gaps():
    measured = measure_agreement(
        counts_of(["11.1", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", ".555", "..11", "..3."])
    )
    assert (measured.raw, measured.ac1) == pytest.approx((0.81818, 0.77544), abs=1e-5)
    assert (measured.kappa_texts, measured.kappa_raters, measured.texts) == (8, 4, 12)


def test_kappa_collapses_where_ac1_does_not():
    measured = measure_agreement(np.array([[2, 0]] * 118 + [[1, 1]] * 7))
    assert (measured.raw, measured.ac1, measured.kappa) == pytest.approx((0.944, 0.9408, -0.0288), abs=1e-4)


def test_undefined_kappa_gives_its_reason():
    unanimous = measure_agreement(np.array([[0, 5]] * 10))
    assert (unanimous.kappa, unanimous.alpha, unanimous.raw, unanimous.undefined) == (
        None,
        None,
        1,
        "every rating is the same",
    )
    assert measure_agreement(np.array([[0, 1], [1, 0]])).undefined == "no text has two ratings"


@pytest.mark.parametrize(
    ("pairs", "discordant", "drop", "power", "within"),
    [
        (500, 0.025, 0.02, 0.7976, 5e-5),
        (1000, 0.58, 0.02, 0.1207, 5e-5),
        (50, 0.4, 0.1, 0.14, 5e-3),
        (50, 0.44, 0.1, 0.13, 5e-3),
    ],
)
def test_power(pairs, discordant, drop, power, within):
    assert detection_power(pairs, discordant, drop) == pytest.approx(power, abs=within)


def test_power_equals_plain_enumeration():
    outcomes = {
        (b, c): multinomial.pmf([b, c, 20 - b - c], 20, [0.1, 0.3, 0.6]) for b in range(21) for c in range(21 - b)
    }
    detected = sum(chance for (b, c), chance in outcomes.items() if b < c and binomtest(b, b + c).pvalue <= 0.05)
    preserved = sum(chance for (b, c), chance in outcomes.items() if paired.tango_interval(b, c, 20)[0] > -0.45)
    assert detection_power(20, 0.4, 0.2) == pytest.approx(detected)
    assert preservation_power(20, 0.4, 0.45, drop=0.2) == pytest.approx(preserved)


def test_pairs_needed():
    assert pairs_needed(lambda n: detection_power(n, 0.4, 0.1)) == pytest.approx(330, abs=8)
    assert pairs_needed(lambda n: preservation_power(n, 0.4, 0.1)) == pytest.approx(320, abs=8)
    assert pairs_needed(lambda n: detection_power(n, 0.4, 0)) is None
