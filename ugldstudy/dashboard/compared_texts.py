"""A text beside its reference: where they differ, what raters marked, and which words steering chose."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from annotation.collecting.ratings import Rating
from annotation.design.marked_texts import MarkedText


class ShownWord(NamedTuple):
    before: str
    text: str
    differs: bool
    marks: int
    by_most: bool
    steered: bool
    displaced: str


@dataclass
class Side:
    """What components/compared.html shows of one text."""

    label: str
    text: MarkedText
    marking: Sequence[Rating] = ()  # the answers that could mark its words
    ratings: Sequence[Rating] = ()  # to be listed under it
    words: list[ShownWord] = field(default_factory=list)
    ending: str = ""

    @property
    def lacks_figures(self) -> bool:
        return self.text.is_steered and self.text.traced is None


def compare(*sides: Side) -> Sequence[Side]:
    """Fills in the words of one text, or of a reference and its candidate."""
    folded = [[side.text.text[start:end].casefold() for start, end in side.text.places] for side in sides]
    blocks = SequenceMatcher(None, folded[0], folded[-1]).get_matching_blocks()
    for which, side in enumerate(sides):
        shared = {block[which] + step for block in blocks for step in range(block.size)}
        marks = Counter(place for rating in side.marking for place in side.text.numbers(rating.marks))
        text, done = side.text.text, 0
        for (start, end), place in side.text.places.items():
            traced, most = side.text.traced[place] if side.text.traced else None, 2 * marks[place] > len(side.marking)
            steering = (traced.steered, traced.displaced) if traced else (False, "")
            side.words.append(
                ShownWord(text[done:start], text[start:end], place not in shared, marks[place], most, *steering)
            )
            done = end
        side.ending = text[done:]
    return sides
