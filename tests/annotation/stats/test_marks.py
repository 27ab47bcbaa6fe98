"""Agreement on words, and matching."""

from types import SimpleNamespace

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.stats.marks import agreement_on_words, match_words


def test_the_worked_example():
    assert agreement_on_words([(10, [{3, 4}, {4, 5}]), (7, [{1}])]) == (1, 10, pytest.approx(0.40625), 0.5)
    assert agreement_on_words([(3, [set(), set()])]) == (1, 3, None, None)
    assert agreement_on_words([]) == (0, 0, None, None)


@given(st.lists(st.lists(st.sets(st.integers(0, 5)), min_size=2, max_size=4), max_size=5))
def test_alpha_is_the_krippendorff_packages(texts):
    texts = [[{0}, {0, 1}], *texts]
    table = np.full((4, 6 * len(texts)), np.nan)
    for number, raters in enumerate(texts):
        for rater, marks in enumerate(raters):
            table[rater, 6 * number : 6 * number + 6] = [word in marks for word in range(6)]
    expected = krippendorff.alpha(table, level_of_measurement="nominal")
    assert agreement_on_words((6, raters) for raters in texts).alpha == pytest.approx(expected)


def test_a_steered_word_gets_the_nearest_unsteered_one_of_its_kind_within_the_caliper():
    described = [(1.0, 1, True), (1.15, 1, False), (1.05, 2, False), (1.2, 1, True), (3.0, 1, True), (1.1, 3, True)]
    words = [SimpleNamespace(entropy=h, tokens=range(tokens), steered=steered) for h, tokens, steered in described]
    assert match_words(words) == {0: 1, 3: 1, 5: 2}
