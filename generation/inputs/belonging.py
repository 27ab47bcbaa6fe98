"""Whether texts belong to their sources: a rewrite shares more with its own source than with any other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy

MOST_TEXTS, MOST_SOURCES, LETTERS_COMPARED = 500, 5_000, 2_000
FEWEST_TEXTS = 5


class Belonging(NamedTuple):
    compared: int
    strays: dict[int, int]  # a text's place, and that of the other source which it is plainly more like
    kinship: float  # how many times more the texts share with their own sources than with any

    @property
    def is_misplaced(self) -> bool:
        """A model may once repeat an example from its prompt, so one stray is no sign."""
        return len(self.strays) >= max(2, self.compared / 50)

    @property
    def is_unrelated(self) -> bool:
        """As a wrong file is, and also continuations and translations."""
        return self.compared >= FEWEST_TEXTS and self.kinship < 1.3


def belonging_of(sources: Sequence[str], texts: Mapping[int, str]) -> Belonging:
    """`texts` are under their sources' places. Of many, a sample is compared with its neighbours and some others."""
    if not (places := [place for place, text in texts.items() if text and sources[place]]):
        return Belonging(0, {}, 1)
    places = places[:: len(places) // MOST_TEXTS + 1]
    near = (other for place in places for other in range(max(0, place - 2), min(len(sources), place + 3)))
    others = list(dict.fromkeys([*places, *near, *range(0, len(sources), len(sources) // MOST_SOURCES + 1)]))
    likeness = _likeness([texts[place] for place in places], [sources[place] for place in others])
    own, best = likeness.diagonal(), likeness.max(axis=1)
    strays = {places[row]: others[likeness[row].argmax()] for row in np.flatnonzero(best > 2 * own + 0.15)}
    usual = (likeness.sum() - own.sum()) / max(1, likeness.size - len(own))
    return Belonging(len(places), strays, float(own.mean() / (usual + 0.008)))


def _likeness(texts: list[str], sources: list[str]) -> np.ndarray:
    """[text, source]: the overlap of their runs of four letters, which needs no spaces and survives inflection."""
    numbers: dict[str, int] = {}
    rows, columns = list[int](), list[int]()
    for row, whole in enumerate([*texts, *sources]):
        text = whole[:LETTERS_COMPARED].casefold()
        runs = {numbers.setdefault(text[start : start + 4], len(numbers)) for start in range(len(text) - 3)}
        rows += [row] * len(runs)
        columns += runs
    has = scipy.sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(texts) + len(sources), len(numbers) + 1))
    shared, sizes = (has[: len(texts)] @ has[len(texts) :].T).toarray(), has.sum(axis=1)
    return shared / np.maximum(1, sizes[: len(texts), None] + sizes[len(texts) :] - shared)
