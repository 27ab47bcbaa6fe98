"""What can be measured of a text and its source without a model."""

import math
import unicodedata
from functools import cache
from itertools import pairwise
from statistics import fmean

import regex

from generation.inputs.frequency import commonest
from generation.inputs.word_count import find_words

FUNCTION_WORDS = 100  # a language's commonest words, which stand in for a list of its function words
UNSPACED = ("ja", "zh")  # wordfreq divides their words in its own way, with segmenters that we lack
NUMBER = regex.compile(r"\d{1,3}(?:[,.'\u00a0\u202f]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)?")
THOUSANDS_MARK = regex.compile(r"(?<!^0)[,.'\u00a0\u202f](?=\d{3}(?!\d))")
SPELLED_VALUES = (*range(21), *range(30, 101, 10), 1000)
SPELLED = {
    "en": "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand",
    "it": "zero uno due tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici sedici "
    "diciassette diciotto diciannove venti trenta quaranta cinquanta sessanta settanta ottanta novanta cento mille",
}


def words_of(text: str) -> list[str]:
    return find_words(unicodedata.normalize("NFC", text).casefold())


def word_frequency(text: str, language: str) -> float | None:
    """The mean Zipf value of the content words: 3 is once in a million words, and a word never seen counts as 0."""
    frequencies, common = _frequencies(language), _function_words(language)
    content = [word for word in words_of(text) if word.isalpha() and len(word) > 1 and word not in common]
    if not (frequencies and content):
        return None
    return fmean(math.log10(frequencies[word]) + 9 if word in frequencies else 0 for word in content)


def copied_share(source: str, text: str) -> float | None:
    """The share of the text's pairs of neighbouring words that the source has too."""
    theirs, ours = words_of(source), words_of(text)
    if len(ours) < 2:
        return float(ours[0] in theirs) if ours else None
    known = set(pairwise(theirs))
    return fmean(pair in known for pair in pairwise(ours))


def numbers_lacking(original: str, other: str, language: str) -> list[str]:
    """The numbers that `original` has in digits, and `other` has neither in digits nor as one word."""
    spelled = dict(zip(SPELLED.get(language, "").split(), map(str, SPELLED_VALUES), strict=False))
    present = {*_numbers(other), *(spelled.get(word) for word in words_of(other))}
    return [number for number in _numbers(original) if number not in present]


def _numbers(text: str) -> list[str]:
    """Each once, and written one way: 1,500.50 and 1.500,5 are both 1500.5."""
    numbers = []
    for written in NUMBER.findall(text):
        whole, _, fraction = THOUSANDS_MARK.sub("", written).replace(",", ".").partition(".")
        numbers.append(f"{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".rstrip("."))
    return list(dict.fromkeys(numbers))


@cache
def _frequencies(language: str) -> dict[str, float]:
    import wordfreq  # slow to import, and most commands never need it

    known = language in wordfreq.available_languages() and language not in UNSPACED
    return wordfreq.get_frequency_dict(language) if known else {}


@cache
def _function_words(language: str) -> frozenset[str]:
    return frozenset(commonest(language, FUNCTION_WORDS))
