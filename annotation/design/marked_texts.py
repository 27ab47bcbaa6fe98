"""The texts of a study's pages, word by word, for whatever is done with marks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from annotation.design.pages import pages_of
from annotation.models import Page, PageText, Protocol
from generation.inputs.word_count import Span, whole_word_spans
from generation.models import Trace
from generation.results.traced_words import TracedWord, trace_words

TextKey = tuple[str, str, str]  # as in a rating: the comparison, the pair and the system
BATCH = 500


@dataclass(frozen=True)
class MarkedText:
    text: str
    traced: list[TracedWord] | None = None  # if it is known what steering did to it
    is_steered: bool = False

    @cached_property
    def places(self) -> dict[Span, int]:
        """Each word's number, from 0."""
        return {span: place for place, span in enumerate(whole_word_spans(self.text))}

    def numbers(self, marks: Iterable[Span]) -> set[int]:
        """Of the words that these marks touch."""
        starts, ends = self._edges
        return {place for start, end in marks for place in range(bisect_right(ends, start), bisect_left(starts, end))}

    @cached_property
    def _edges(self) -> tuple[list[int], list[int]]:
        return [start for start, _ in self.places], [end for _, end in self.places]


def marked_texts(protocol: Protocol) -> dict[TextKey, MarkedText]:
    texts: dict[TextKey, MarkedText] = {}
    for page_set, pages in pages_of(protocol).items():
        names, shown = list(page_set.systems), read_words(pages, protocol.language)
        texts |= {
            (page_set.name, page.name, names[slot]): shown[own.pk] for page in pages for slot, own in page.texts.items()
        }
    return texts


def read_words(pages: list[Page], language: str) -> dict[int, MarkedText]:
    """By the id of each text of these pages."""
    texts = {}
    for start in range(0, len(pages), BATCH):
        batch = pages[start : start + BATCH]
        ids = [own.text_id for page in batch for own in page.texts.values()]
        traces = Trace.objects.defer("prompt_token_ids", "token_ids", "settings", "favourites").in_bulk(
            ids, field_name="text_id"
        )
        for page in batch:
            for own in page.texts.values():
                known = [page.source_text, *(other.words for other in page.texts.values() if other is not own)]
                texts[own.pk] = read_text(own, traces.get(own.text_id), language, known)
    return texts


def read_text(shown: PageText, trace: Trace | None, language: str, known: Iterable[str]) -> MarkedText:
    """`known` are the source and the texts beside it."""
    is_steered = bool(trace and any(trace.gates))
    if trace is None or trace.caused is None or shown.start is None:
        return MarkedText(shown.words, None, is_steered)
    return MarkedText(shown.words, trace_words(trace, language, shown.words, shown.start, known), is_steered)
