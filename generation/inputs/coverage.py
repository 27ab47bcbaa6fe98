"""A text's share of lexicon words, counted in three ways."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from generation.inputs.facts import names_and_numbers
from generation.inputs.word_count import find_words
from generation.inputs.words import WordMatcher
from generation.steering import Direction


class Coverage(NamedTuple):
    """Each is None for a text that has no word to count."""

    word_coverage: float | None  # of all words, as in the paper
    other_coverage: float | None  # without the source's names and numbers, so that dropping them gains nothing
    fair_coverage: float | None  # likewise, and padding gains nothing either


class CoverageMeter:
    def __init__(self, forms: Iterable[str], language: str, direction: Direction) -> None:
        self.words, self.language, self.towards = WordMatcher(forms), language, direction == "towards"

    def measure(self, source: str, text: str, *, continues: bool) -> Coverage:
        """The fair figure spreads the unwanted words over no more words than the source has.

        A continuation has no length to keep to, so its fair figure is its other one.
        """
        facts, hits = names_and_numbers(source, self.language), self.words.hits(text)
        whole = fmean(hit for _, hit in hits) if hits else None
        if not (others := [hit for word, hit in hits if word not in facts]):
            return Coverage(whole, None, None)
        sources_length = 0 if continues else sum(word not in facts for word in find_words(source))
        unwanted = min(1, others.count(not self.towards) / min(len(others), sources_length or len(others)))
        return Coverage(whole, fmean(others), 1 - unwanted if self.towards else unwanted)
