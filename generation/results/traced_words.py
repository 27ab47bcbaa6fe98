"""From a trace, which is about tokens, to what it says of each word that a reader sees."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from generation.inputs.frequency import commonest
from generation.inputs.word_count import Span, whole_word_spans
from generation.models import Trace

STEERED_ABOVE = 0.5  # the chance that steering caused one of a word's tokens
COMMON_WORDS = 300  # such a token is a word by itself, and not the start of a longer one
END = "(end)"


class TracedWord(NamedTuple):
    """`start` and `end` count code points in the text as it is shown."""

    start: int
    end: int
    tokens: tuple[int, ...]  # the steps that wrote it
    entropy: float  # the highest among them
    steered: bool
    displaced: str  # what the unsteered model liked best there, if that was something else


def token_spans(pieces: Sequence[str]) -> list[Span]:
    """In the generated text, which lacks the pieces' leading space. A part of a character has that character's span."""
    end, spans = len("".join(pieces).lstrip()), list[Span]()
    for piece in reversed(pieces):
        spans.append((end - len(piece), end) if piece or not spans else spans[-1])
        end -= len(piece)
    return spans[::-1]


def trace_words(trace: Trace, language: str, shown: str, start: int = 0, known: Iterable[str] = ()) -> list[TracedWord]:
    """`shown` begins at `start` in the generated text. `known` are texts whose words complete a displaced token.

    A trace that does not say what steering caused has no steered word.
    """
    spans, words = token_spans(trace.pieces), []
    starts, ends = [span[0] for span in spans], [span[1] for span in spans]
    vocabulary = [text[begin:end] for text in known for begin, end in whole_word_spans(text)]
    for begin, end in whole_word_spans(shown):
        steps = tuple(range(bisect_right(ends, start + begin), bisect_left(starts, start + end)))
        caused = next((step for step in steps if trace.caused and trace.caused[step] > STEERED_ABOVE), None)
        displaced = ""
        if caused is not None and (favourite := (trace.favourite_pieces or [])[caused]) is not None:
            displaced = _displaced(shown[begin : max(begin, starts[caused] - start)], favourite, vocabulary, language)
        entropy = max((trace.entropies[step] for step in steps), default=0.0)
        words.append(TracedWord(begin, end, steps, entropy, caused is not None, displaced))
    return words


def _displaced(written: str, favourite: str, vocabulary: Sequence[str], language: str) -> str:
    """Only a token is known, which is often the start of a word of the source or of the baseline's text."""
    if not favourite.strip():
        return "↵" if "\n" in favourite else END if not favourite else written
    if not any(map(str.isalnum, favourite)):
        return written + favourite.strip()
    begun = written if written and favourite[0].isspace() else written + favourite.strip()
    fitting = [word for word in vocabulary if word.casefold().startswith(begun.casefold())]
    return min(fitting, key=len) if fitting and begun.casefold() not in commonest(language, COMMON_WORDS) else begun
