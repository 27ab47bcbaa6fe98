"""Which of a text's words belong to a lexicon."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import regex

from generation.inputs.word_count import word_spans
from generation.presentation.messages import FileOnly, Message

STRAY = regex.compile(r"[^'+#-]")  # at a form's edge, only these belong to it: po', C++, -ing
USEFUL_COVERAGE = {"towards": (0.1, 0.95), "against": (0.02, 0.5)}  # of the sources' words
APOSTROPHES = str.maketrans("’‘ʼ", "'''")


class Span(NamedTuple):
    text: str
    in_lexicon: bool


class WordMatcher:
    """A form counts only where it stands whole: all of "ice cream", and "di'" with its apostrophe."""

    def __init__(self, forms: Iterable[str]) -> None:
        # For each run of words, the marks that must stand before and after it.
        self.edges: dict[tuple[str, ...], set[tuple[str, str]]] = defaultdict(set)
        for form in forms:
            if words := list(word_spans(form := form.translate(APOSTROPHES))):
                before, after = (STRAY.sub("", edge) for edge in (form[: words[0][0]], form[words[-1][1] :]))
                self.edges[tuple(form[start:end].lower() for start, end in words)].add((before, after))
        self.lengths = sorted({len(phrase) for phrase in self.edges})

    def coverage(self, text: str) -> float | None:
        words = self._words(text)
        return sum(hit for _, hit in words) / len(words) if words else None

    def hits(self, text: str) -> list[tuple[str, bool]]:
        """Each word, and whether it is in the lexicon."""
        return [(text[start:end], hit) for (start, end), hit in self._words(text)]

    def spans(self, text: str) -> list[Span]:
        """The whole text, cut at the edges of the lexicon's words."""
        spans, done = [], 0
        for (start, end), hit in self._words(text):
            if hit:
                spans += [Span(text[done:start], False), Span(text[start:end], True)]
                done = end
        return [span for span in [*spans, Span(text[done:], False)] if span.text]

    def _words(self, text: str) -> list[tuple[tuple[int, int], bool]]:
        """Where each word starts and ends, and whether it is in the lexicon."""
        text = text.translate(APOSTROPHES)
        places = list(word_spans(text))
        words, hit = [text[start:end].lower() for start, end in places], [False] * len(places)
        for length in self.lengths:
            for first in range(len(words) - length + 1):
                edges = self.edges.get(tuple(words[first : first + length]), ())
                start, end = places[first][0], places[first + length - 1][1]
                if any(text.endswith(before, 0, start) and text.startswith(after, end) for before, after in edges):
                    hit[first : first + length] = [True] * length
        return list(zip(places, hit, strict=True))


def coverage_warning(coverages: Iterable[float | None], direction: str) -> str | None:
    """Given each source's word coverage: is the lexicon too wide or too narrow to steer by?"""
    known = [coverage for coverage in coverages if coverage is not None]
    least, most = USEFUL_COVERAGE[direction]
    if not known or least <= (share := fmean(known)) <= most:
        return None
    if share < least:
        advice = "Check that both are in the study's language and on one subject, or use more words"
    elif direction == "against":
        setting = FileOnly(" (in a study file: exclude_frequent)")
        advice = Message("Everyday words would be avoided too: leave out the commonest", setting)
    else:
        advice = "Steering has little left to change: use fewer words, or harder sources"
    return Message(f"the lexicon covers {'only ' if share < least else ''}{share:.0%} of the sources' words. ", advice)
