"""A source's names and numbers, and the coverage that is not fooled by dropping them or by padding."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.inputs.coverage import CoverageMeter
from generation.inputs.facts import names_and_numbers

EASY, HARD = ["the", "man", "went", "to", "in", "home"], ["lesion", "stenosis", "infarct"]
SOURCE = "The man went to Kraków in 1961 with a lesion."  # eight other words


@pytest.mark.parametrize(
    ("language", "source", "expected"),
    [
        ("en", "However, I met James Watt in the 8th week. Rain fell.", "James Watt 8th"),
        ("en", "Bouchard lost. Photosynthesis needs H2O.", "Bouchard H2O"),
        ("en", "London is large.", "London"),
        ("en", "THE RAIN FELL ON PARIS", "PARIS"),
        ("it", "Nell'VIII secolo la Grecia crebbe. Tuttavia Roma vinse.", "VIII Grecia Roma"),
        ("fr", "Cependant, Marie quitte Lyon en 1914.", "Marie Lyon 1914"),
        ("es", "Cervantes nació en Alcalá. Sin duda viajó.", "Cervantes Alcalá"),
        ("de", "Die Regierung von Merkel baute in München ein Haus für 20 Kinder.", "Merkel München 20"),
        ("de", "Trotzdem kam Goethe mit dem Wasser und der Hand nach Berlin.", "Goethe Berlin"),
        ("xx", "Abu kel Dorma 7.", "Abu Dorma 7"),
    ],
)
def test_names_and_numbers(language, source, expected):
    assert names_and_numbers(source, language) == set(expected.split())


def measure(direction, text, continues=False):
    return CoverageMeter(EASY if direction == "towards" else HARD, "en", direction).measure(
        SOURCE, text, continues=continues
    )


def test_dropping_names_and_numbers_gains_nothing():
    assert measure("towards", "The man went to Kraków in 1961 ill.") == pytest.approx((5 / 8, 5 / 6, 5 / 6))
    assert measure("towards", "The man went to in ill.") == pytest.approx((5 / 6, 5 / 6, 5 / 6))
    assert measure("towards", "Kraków, 1961.") == (0, None, None)


def test_five_jargon_words_in_a_long_text_do_not_beat_three_in_a_short_one():
    long, short = "lesion " * 5 + "the " * 45, "lesion " * 3 + "the " * 5
    assert measure("against", long) == pytest.approx((0.1, 0.1, 5 / 8))
    assert measure("against", short) == pytest.approx((3 / 8, 3 / 8, 3 / 8))
    assert measure("against", long, continues=True).fair_coverage == pytest.approx(0.1)


@given(st.lists(st.sampled_from(EASY + HARD), min_size=8), st.lists(st.sampled_from(EASY), min_size=1))
def test_padding_a_text_as_long_as_its_source_changes_no_fair_figure(words, padding):
    for direction in ("towards", "against"):
        plain, padded = (measure(direction, " ".join(text)).fair_coverage for text in (words, words + padding))
        assert 0 <= plain == padded <= 1
