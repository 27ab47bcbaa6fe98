"""What a design takes in time and money."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from annotation.design.draft import Draft
from annotation.models import PageSet, Protocol, Seat
from annotation.questions import KINDS
from annotation.spec import EvaluationSpec, Pay
from annotation.stats.forecast import Design
from generation.inputs.word_count import count_words
from generation.models import SystemKey

MINIMUM_HOURLY = {"GBP": 6.0, "USD": 8.0}  # Prolific's
SYMBOLS = {"GBP": "£", "USD": "$"}

# With these, 25 pairs of 25-word sentences take 20 minutes; the paper's annotators took 21.
SECONDS_A_WORD = 0.5
SECONDS_AN_ANSWER = 9
INTRO_MINUTES = 2
TYPICAL_PAIR_WORDS = 50

Lengths = Mapping[int, int]  # in words, by source; a missing text has no entry


@dataclass(frozen=True)
class Cost:
    annotators: int
    minutes: float
    pay: Pay

    @property
    def reward(self) -> int:
        """For one person, in pence or cents."""
        return math.ceil(round(self.pay.hourly * self.minutes / 60 * 100, 6))

    @property
    def total(self) -> float:
        return self.with_fees(self.annotators * self.reward / 100)

    def with_fees(self, amount: float) -> float:
        """With the platform's fee, and VAT on that fee."""
        return amount * (1 + self.pay.fee * (1 + self.pay.vat))

    @property
    def warning(self) -> str | None:
        minimum = MINIMUM_HOURLY[self.pay.currency]
        if self.pay.hourly >= minimum:
            return None
        return f"{self.money(self.pay.hourly)} an hour is below Prolific's minimum of {self.money(minimum)}."

    def money(self, amount: float) -> str:
        return f"{SYMBOLS[self.pay.currency]}{amount:,.2f}"

    def __str__(self) -> str:
        return (
            f"{self.annotators:,} annotators for about {self.minutes:g} minutes at {self.money(self.reward / 100)} "
            f"each: {self.money(self.total)} with fees"
        )


def estimate_minutes(spec: EvaluationSpec, size: int, texts: int, words: float) -> int:
    """For a questionnaire of `size` pages, each with so many texts and so many words in all."""
    answers = sum(1 if KINDS[question.kind].joint else texts for question in spec.questions)
    pages = size + spec.gold_pages + len(spec.practice)
    readings = 1 + sum(KINDS[question.kind].readings for question in spec.questions)
    seconds = pages * (readings * words * SECONDS_A_WORD + answers * SECONDS_AN_ANSWER) + spec.attention_checks * 15
    return INTRO_MINUTES + math.ceil(seconds / 60)


def cost_of(protocol: Protocol) -> Cost:
    seats = Seat.objects.filter(questionnaire__protocol=protocol).count()
    return Cost(seats, protocol.spec.pay.minutes or 0, protocol.spec.pay)


def cost_of_draft(draft: Draft) -> Cost:
    """With every wave run to its end."""
    spec, words = draft.spec, []
    for page_set, pages in draft.sets:
        for page in pages:
            shown = [text.words for text in page.texts.values()] + [page.source_text] * _shows_source(spec, page_set)
            words.append(sum(map(count_words, shown)))
    return _price(spec, draft.page_sets, draft.seats, draft.size, fmean(words))


def expected_cost(
    spec: EvaluationSpec, page_sets: Sequence[PageSet], sources: Lengths, texts: Mapping[SystemKey, Lengths]
) -> Cost:
    """What a draft with texts of these lengths costs, without dealing its pages, which can take many seconds."""
    designs, words = [], 0
    for page_set in page_sets:
        shown = defaultdict[SystemKey, set[int]](set)  # a text is shown if some comparison has its counterpart
        for comparison in page_set.comparisons:
            reference, candidate = comparison.reference_system.key, comparison.candidate_system.key
            for key in (reference, candidate):
                shown[key] |= texts[reference].keys() & texts[candidate].keys()
        pages = set[int]().union(*shown.values())
        words += sum(texts[key][source] for key, own in shown.items() for source in own)
        words += sum(sources[source] for source in pages) * _shows_source(spec, page_set)
        designs.append(Design(len(pages) or 1, spec.raters, spec.questionnaire_size, spec.overlap, spec.looks))
    seats, size = sum(sum(design.seats) for design in designs), max(design.longest for design in designs)
    return _price(spec, page_sets, seats, size, words / sum(design.pairs for design in designs))


def _shows_source(spec: EvaluationSpec, page_set: PageSet) -> bool:
    return spec.show_source or (spec.show_beginning and page_set.continues)


def _price(spec: EvaluationSpec, page_sets: Sequence[PageSet], seats: int, size: int, words: float) -> Cost:
    texts = max(len(page_set.systems) for page_set in page_sets)
    return Cost(seats, spec.pay.minutes or estimate_minutes(spec, size, texts, words), spec.pay)
