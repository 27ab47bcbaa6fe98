"""Which words a simulated annotator marks in a text that they take for bad."""

import math
import random
from functools import cached_property

from annotation.design.marked_texts import MarkedText, read_words
from annotation.design.pages import pages_of
from annotation.models import Protocol
from annotation.questions.marks import NOTHING

MEAN_ODDS = 0.15  # of a mark, over the words of a bad text
LOG_ODDS_A_NAT = 0.7


class Marker:
    """Errors fall where the model was unsure, as they do in life. Steering adds to that only by `steered_odds`."""

    def __init__(self, protocol: Protocol, steered_odds: float, rng: random.Random) -> None:
        self.protocol, self.steered_odds, self.rng = protocol, steered_odds, rng
        self._wrong: dict[tuple[int, int], list[int]] = {}

    def mark(self, page: int, slot: int, noise: float) -> list[str]:
        """The values of the boxes. All raters find the same words wrong, and each overlooks some."""
        if (page, slot) not in self._wrong:
            self._wrong[page, slot] = wrong_words(self._texts[page, slot], self.steered_odds, self.rng)
        wrong = self._wrong[page, slot]
        found = [place for place in wrong if self.rng.random() >= noise] or self.rng.sample(wrong, min(1, len(wrong)))
        return [str(place + 1) for place in found] or [NOTHING]

    @cached_property
    def _texts(self) -> dict[tuple[int, int], MarkedText]:
        pages = [page for own in pages_of(self.protocol).values() for page in own]
        texts = read_words(pages, self.protocol.language)
        return {(page.pk, slot): texts[shown.pk] for page in pages for slot, shown in page.texts.items()}


def wrong_words(text: MarkedText, steered_odds: float, rng: random.Random) -> list[int]:
    """At least one, if it has any. Without a trace, all words are alike."""
    weights = [math.exp(LOG_ODDS_A_NAT * word.entropy) * steered_odds**word.steered for word in text.traced or ()]
    weights = weights or [1.0] * len(text.places)
    scale, wrong = MEAN_ODDS * len(weights) / (sum(weights) or 1), list[int]()
    while weights and not wrong:
        wrong = [place for place, weight in enumerate(weights) if rng.random() < 1 - 1 / (1 + scale * weight)]
    return wrong
