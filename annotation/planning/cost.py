"""What a design takes in time and money."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.design.draft import Draft
from annotation.design.timing import PageLength, estimate_minutes, fit_to_texts, shows_source
from annotation.models import PageSet, Protocol, Seat
from annotation.spec import ACADEMIC_FEE, COMPANY_FEE, EvaluationSpec, Pay
from annotation.stats.forecast import Design
from generation.models import SystemKey
from generation.presentation.messages import FileOnly, Message
from generation.presentation.tables import percent, plural

MINIMUM_HOURLY = {"GBP": 6.0, "USD": 8.0}  # Prolific's
SYMBOLS = {"GBP": "£", "USD": "$"}

TYPICAL_PAIR_WORDS = 50

Lengths = Mapping[int, int]  # in words, by source; a missing text has no entry


@dataclass(frozen=True)
class Cost:
    annotators: int  # or a panel's questionnaires
    minutes: float
    pay: Pay
    panel: int = 0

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
        if self.panel or self.pay.hourly >= minimum:
            return None
        return f"{self.money(self.pay.hourly)} an hour is below Prolific's minimum of {self.money(minimum)}."

    @property
    def fee_note(self) -> str:
        if self.panel or self.pay.fee != COMPANY_FEE:
            return ""
        return Message(
            f"The fees are Prolific's {percent(COMPANY_FEE, 1)}% for companies, and VAT on that. Is your account "
            f"academic or non-profit? Then choose {percent(ACADEMIC_FEE, 1)}% under Set up",
            FileOnly(f", or give fee = {ACADEMIC_FEE} under [evaluation.pay]"),
            ".",
        )

    def effort(self, share: float = 1) -> str:
        """The price of that share of the work or, where nobody is paid, its time."""
        if self.pay.hourly:
            return self.money(share * self.total)
        return f"{share * self.annotators * self.minutes / 60:,.1f} hours"

    def money(self, amount: float) -> str:
        return f"{SYMBOLS[self.pay.currency]}{amount:,.2f}"

    def __str__(self) -> str:
        if self.panel:
            work = f"{plural(self.annotators, 'questionnaire')} of about {self.minutes:g} minutes"
            each = f"{self.annotators * self.minutes / 60 / self.panel:,.1f} hours for each"
            pay = f", and {self.money(self.total)} in all" if self.pay.hourly else ""
            return f"{work} for a panel of {self.panel}: {each}{pay}"
        return (
            f"{self.annotators:,} annotators for about {self.minutes:g} minutes at {self.money(self.reward / 100)} "
            f"each: {self.money(self.total)} with fees"
        )


def cost_of(protocol: Protocol) -> Cost:
    seats = Seat.objects.filter(questionnaire__protocol=protocol).count()
    return Cost(seats, protocol.spec.pay.minutes or 0, protocol.spec.pay, len(protocol.spec.panel))


def cost_of_draft(draft: Draft) -> Cost:
    """With every wave run to its end."""
    return _price(draft.spec, draft.seats, draft.size, draft.length)


def expected_cost(
    spec: EvaluationSpec, page_sets: Sequence[PageSet], sources: Lengths, texts: Mapping[SystemKey, Lengths]
) -> Cost:
    """What a draft with texts of these lengths costs, without dealing its pages, which can take many seconds."""
    sizes, words, source_words = [], 0, 0
    for page_set in page_sets:
        shown = defaultdict[SystemKey, set[int]](set)  # a text is shown if some comparison has its counterpart
        for comparison in page_set.comparisons:
            reference, candidate = comparison.reference_system.key, comparison.candidate_system.key
            for key in (reference, candidate):
                shown[key] |= texts[reference].keys() & texts[candidate].keys()
        pages = set[int]().union(*shown.values())
        words += sum(texts[key][source] for key, own in shown.items() for source in own)
        source_words += sum(sources[source] for source in pages) * shows_source(spec, page_set)
        sizes.append(len(pages) or 1)
    length = PageLength(max(len(own.systems) for own in page_sets), words / sum(sizes), source_words / sum(sizes))
    spec = fit_to_texts(spec, length)
    designs = [Design(pages, spec.raters, spec.most_pages, spec.overlap, spec.looks) for pages in sizes]
    return _price(spec, sum(sum(own.seats) for own in designs), max(own.longest for own in designs), length)


def _price(spec: EvaluationSpec, seats: int, size: int, length: PageLength) -> Cost:
    """Prolific takes whole minutes, and the reward must be the hourly rate for those."""
    return Cost(seats, math.ceil(spec.pay.minutes or estimate_minutes(spec, size, length)), spec.pay, len(spec.panel))
