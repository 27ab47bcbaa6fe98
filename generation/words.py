"""Which of a text's words belong to a lexicon."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

# An apostrophe parts words, as in the paper's Table 6: "all'arte" is two.
WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


class Span(NamedTuple):
    text: str
    in_lexicon: bool


class WordMatcher:
    """A form of several words, such as "ice cream" or "e-mail", counts only where it stands whole."""

    def __init__(self, forms: Iterable[str]) -> None:
        self.phrases = {tuple(WORD.findall(form.lower())) for form in forms} - {()}
        self.lengths = sorted({len(phrase) for phrase in self.phrases})

    def hits(self, words: list[str]) -> list[bool]:
        words = [word.lower() for word in words]
        hit = [False] * len(words)
        for length in self.lengths:
            for start in range(len(words) - length + 1):
                if tuple(words[start : start + length]) in self.phrases:
                    hit[start : start + length] = [True] * length
        return hit

    def coverage(self, text: str) -> float | None:
        hit = self.hits(WORD.findall(text))
        return sum(hit) / len(hit) if hit else None

    def spans(self, text: str) -> list[Span]:
        """The whole text, cut at the edges of the lexicon's words."""
        matches, spans, end = list(WORD.finditer(text)), [], 0
        for match, hit in zip(matches, self.hits([match[0] for match in matches]), strict=True):
            if hit:
                spans += [Span(text[end : match.start()], False), Span(match[0], True)]
                end = match.end()
        return [span for span in [*spans, Span(text[end:], False)] if span.text]
