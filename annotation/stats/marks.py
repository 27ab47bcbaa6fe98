"""Agreement on marked words, and words to compare the steered ones with."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple, Protocol

import numpy as np

from annotation.stats.agreement import krippendorff_alpha

CALIPER = 0.2  # nats


class WordAgreement(NamedTuple):
    texts: int  # with two raters or more
    words: int
    alpha: float | None  # Krippendorff's, nominal, with each word as a unit
    f1: float | None  # of one rater's marks against another's, pooled over all such pairs


def agreement_on_words(texts: Iterable[tuple[int, Sequence[Set[int]]]]) -> WordAgreement:
    """Each text is its number of words, and the numbers of those that each rater marked."""
    shared = [(length, raters) for length, raters in texts if len(raters) > 1 and length]
    units, values, words, both, either = [], [], 0, 0, 0
    for length, raters in shared:
        marked = np.zeros((len(raters), length), int)
        for row, own in zip(marked, raters, strict=True):
            row[list(own)] = 1
        units.append(np.tile(np.arange(words, words + length), len(raters)))
        values.append(marked.ravel())
        votes, words = marked.sum(axis=0), words + length
        both, either = both + int(votes @ (votes - 1)), either + int(votes.sum()) * (len(raters) - 1)
    alpha = krippendorff_alpha(np.concatenate(units), np.concatenate(values), "nominal") if shared else None
    return WordAgreement(len(shared), words, alpha, both / either if either else None)


class Word(Protocol):
    @property
    def tokens(self) -> Sequence[int]: ...
    @property
    def entropy(self) -> float: ...
    @property
    def steered(self) -> bool: ...


def match_words(words: Sequence[Word]) -> dict[int, int]:
    """For each steered word of a text, by place, the unsteered one that is nearest in entropy, if any is near.

    Steering acts where the model is unsure, and errors fall there too, so a plain comparison could wrongly blame it.
    Both words must be of one token, or both of several.
    """
    matches = {}
    for several in (False, True):
        alike = [place for place, word in enumerate(words) if (len(word.tokens) > 1) == several]
        others = [place for place in alike if not words[place].steered]
        entropies = np.array([words[place].entropy for place in others])
        for place in (place for place in alike if others and words[place].steered):
            distances = np.abs(entropies - words[place].entropy)
            if distances.min() <= CALIPER:
                matches[place] = others[distances.argmin()]
    return matches
