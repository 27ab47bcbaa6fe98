"""What a design takes in time and money."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from annotation.design.draft import Draft
from annotation.models import PageSet, Protocol, Seat
from annotation.questions import KINDS
from annotation.spec import EvaluationSpec, Pay
from annotation.stats.forecast import Design
from generation.inputs.word_count import count_words

MINIMUM_HOURLY = {"GBP": 6.0, "USD": 8.0}  # Prolific's
SYMBOLS = {"GBP": "£", "USD": "$"}

# With these, 25 pairs of 25-word sentences take 20 minutes; the paper's annotators took 21.
SECONDS_A_WORD = 0.5
SECONDS_AN_ANSWER = 9
INTRO_MINUTES = 2
TYPICAL_PAIR_WORDS = 50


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
    seconds = pages * (words * SECONDS_A_WORD + answers * SECONDS_AN_ANSWER) + spec.attention_checks * 15
    return INTRO_MINUTES + math.ceil(seconds / 60)


def cost_of(protocol: Protocol) -> Cost:
    seats = Seat.objects.filter(questionnaire__protocol=protocol).count()
    return Cost(seats, protocol.spec.pay.minutes or 0, protocol.spec.pay)


def cost_of_draft(draft: Draft) -> Cost:
    """With every wave run to its end."""
    spec, words = draft.spec, []
    for page_set, pages in draft.sets:
        with_source = spec.show_source or (spec.show_beginning and page_set.continues)
        for page in pages:
            shown = [text.words for text in page.texts.values()] + [page.source_text] * with_source
            words.append(sum(map(count_words, shown)))
    texts = max(len(page_set.systems) for page_set in draft.page_sets)
    return Cost(draft.seats, spec.pay.minutes or estimate_minutes(spec, draft.size, texts, fmean(words)), spec.pay)


def expected_cost(pairs: int, spec: EvaluationSpec, page_sets: Sequence[PageSet]) -> Cost:
    """Before there are texts to count the words of."""
    design = Design(pairs, spec.raters, spec.questionnaire_size, spec.overlap, spec.looks)
    texts = max(len(page_set.systems) for page_set in page_sets)
    minutes = spec.pay.minutes or estimate_minutes(spec, design.longest, texts, TYPICAL_PAIR_WORDS * texts / 2)
    return Cost(len(page_sets) * sum(design.seats), minutes, spec.pay)
