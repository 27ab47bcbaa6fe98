"""Finding and counting words, also in scripts that put no spaces between them."""

from collections.abc import Iterator

import regex
from icu4py.breakers import WordBreaker

Span = tuple[int, int]

# An apostrophe parts words, as in the paper's Table 6: "all'arte" is two.
WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
# What a reader would tap as one: "don't", "well-known", "1,200". What is drawn as nothing never begins or ends it.
_LETTERS = r"[[\p{L}\p{N}]--\p{DI}](?:[\p{L}\p{M}\p{N}\p{DI}--\u200b]*[[\p{L}\p{M}\p{N}]--\p{DI}])?"
WHOLE_WORD = regex.compile(rf"{_LETTERS}(?:(?:['’-]|(?<=\d)[.,](?=\d)){_LETTERS})*", regex.VERSION1)
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


def whole_word_spans(text: str) -> list[Span]:
    """Of the words that can be marked."""
    return [word.span() for start, end in word_spans(text, WHOLE_WORD) if (word := WHOLE_WORD.search(text, start, end))]


def word_spans(text: str, runs: regex.Pattern = WORD) -> Iterator[Span]:
    """Where each word starts and ends. ICU's dictionaries divide a run of an unspaced script."""
    for run in runs.finditer(text):
        if run[0].isascii() or not UNSPACED.search(run[0]):
            yield run.span()
            continue
        end = run.start()
        for word in WordBreaker(run[0], "und"):  # its own offsets count UTF-16 units
            start = text.index(word, end)
            end = start + len(word)
            yield start, end


def find_words(text: str) -> list[str]:
    if not UNSPACED.search(text):
        return WORD.findall(text)
    return [text[start:end] for start, end in word_spans(text)]


def count_words(text: str) -> int:
    """A text's length, for limits, time and pay. What stands between two spaces is one word, if the script has them."""
    if text.isascii() or not UNSPACED.search(text):
        return len(text.split())
    return sum(len(find_words(piece)) if UNSPACED.search(piece) else 1 for piece in text.split())
