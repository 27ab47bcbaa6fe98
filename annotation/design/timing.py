"""How long a questionnaire takes, and how the texts' length shapes it."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from annotation.models import Page, PageSet
from annotation.questions import KINDS
from annotation.spec import USUAL_MINUTES, EvaluationSpec
from generation.inputs.word_count import count_words

# With these, 25 pairs of 25-word sentences take 20 minutes; the paper's annotators took 21.
SECONDS_A_WORD = 0.5
SECONDS_AN_ANSWER = 9
INTRO_MINUTES = 2
SENTENCE_WORDS = 40  # at most, in an automatic gold pair
LONG_WORDS = 60  # on average, past which texts are no sentences


class PageLength(NamedTuple):
    """Of a study's average page."""

    texts: int
    text_words: float  # all its texts together
    source_words: float = 0  # if that is shown


def shows_source(spec: EvaluationSpec, page_set: PageSet) -> bool:
    return spec.show_source or (spec.show_beginning and page_set.continues)


def measure_pages(spec: EvaluationSpec, sets: Sequence[tuple[PageSet, list[Page]]]) -> PageLength:
    shown = [(page, shows_source(spec, page_set)) for page_set, pages in sets for page in pages]
    return PageLength(
        max(len(page_set.systems) for page_set, _ in sets),
        fmean(sum(count_words(text.words) for text in page.texts.values()) for page, _ in shown),
        fmean(count_words(page.source_text) if with_source else 0 for page, with_source in shown),
    )


def estimate_minutes(spec: EvaluationSpec, size: int, length: PageLength) -> int:
    """For a questionnaire of `size` pages."""
    answers = sum(1 if KINDS[question.kind].joint else length.texts for question in spec.questions)
    readings = 1 + sum(KINDS[question.kind].readings for question in spec.questions)
    words = length.text_words + length.source_words
    gold_words = min(words, SENTENCE_WORDS * (length.texts + 1)) if spec.gold is None else words
    pages = size + len(spec.practice)
    seconds = (pages * words + spec.gold_pages * gold_words) * readings * SECONDS_A_WORD
    seconds += (pages + spec.gold_pages) * answers * SECONDS_AN_ANSWER + spec.attention_checks * 15
    return INTRO_MINUTES + math.ceil(seconds / 60)


def fit_to_texts(spec: EvaluationSpec, length: PageLength) -> EvaluationSpec:
    """Fills in what the study left open. Whoever states a size, or the time that it takes, has no usual limit."""
    size, told = spec.most_pages, spec.questionnaire_size or spec.pay.minutes
    limit = spec.questionnaire_minutes or (math.inf if told else USUAL_MINUTES)
    while size > 1 and estimate_minutes(spec, size, length) > limit:
        size -= 1
    are_long = length.text_words > LONG_WORDS * length.texts if spec.long_texts is None else spec.long_texts
    return spec.model_copy(update={"questionnaire_size": size, "questionnaire_minutes": None, "long_texts": are_long})
