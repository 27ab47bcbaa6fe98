"""The paper's design and the economical one, sized for a power or a budget and judged at the same true harm."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from annotation.design.timing import PageLength, estimate_minutes
from annotation.planning.brief import Brief, about_question
from annotation.planning.cost import Cost
from annotation.stats.forecast import Aim, Design, Forecast, forecast
from annotation.stats.power import MAX_PAIRS, pairs_needed
from annotation.stats.variation import TYPICAL, Variation

PAPERS_RATERS = 5
# Short questionnaires bring more raters, which narrows an interval that allows for them; so does a wave of six.
ECONOMICAL_SIZE, QUESTIONNAIRES_A_WAVE, MOST_LOOKS = 20, 6, 4
TYPICAL_SD = 0.35  # of a difference, as a share of the span: 1.4 points of five. It is a guess.
VOTE_SD = 0.9  # a vote's difference is a whole point, but for the fifth of them that are taken to be ties


@dataclass(frozen=True)
class Outlook:
    """One design: what it takes for all the comparisons, and what it will show about each."""

    brief: Brief
    design: Design
    by_majority: bool  # where a question has one

    @classmethod
    def given(cls, brief: Brief) -> "Outlook":
        return cls(brief, brief.design, brief.measure == "majority")

    @property
    def margin(self) -> float:
        return self._same_harm(self.brief.tolerated)

    @property
    def loss(self) -> float:
        return self._same_harm(self.brief.loss)

    @cached_property
    def as_hoped(self) -> Forecast:
        """If nothing is harmed, and what aims at better gains."""
        return forecast(self.design, (self._aim(harmed=False), *self._other_aims))

    @cached_property
    def if_harmed(self) -> Forecast:
        """If the brief's own question suffers its loss or, if it aims at better, gains nothing."""
        return forecast(self.design, (self._aim(harmed=True), *self._other_aims))

    def pages(self, chances: Forecast | None = None) -> float:
        """On average with those chances of stopping early, or at most. Gold pairs are among them."""
        gold = self.brief.spec.gold_pages
        pages = [sum((b.pairs + gold * b.questionnaires) * b.raters for b in wave) for wave in self.design.waves]
        return self._total(pages, chances)

    def people(self, chances: Forecast | None = None) -> float:
        return self._total(self.design.seats, chances)

    def money(self, chances: Forecast | None = None) -> float:
        return self.cost.total * self.people(chances) / self.people()

    def effort(self, chances: Forecast | None = None) -> str:
        return self.cost.effort(self.people(chances) / self.people())

    @cached_property
    def cost(self) -> Cost:
        """If every wave is needed."""
        brief, own = self.brief, self.brief.priced
        pay = brief.spec.pay.model_copy(update={"hourly": brief.hourly} | ({"fee": 0} if brief.panel else {}))
        if own and (own.design, own.comparisons) == (self.design, brief.comparisons):
            return replace(own.cost, pay=pay)
        minutes = self._minutes(self.design)
        if own and pay.minutes:  # the study's own figure is for its own questionnaires
            minutes = math.ceil(minutes * pay.minutes / self._minutes(own.design))
        return Cost(round(self.people()), minutes, pay, brief.panel)

    def _minutes(self, design: Design) -> float:
        brief, texts = self.brief, design.candidates + 1
        return estimate_minutes(
            brief.spec, design.longest, PageLength(texts, texts * brief.text_words, brief.source_words)
        )

    def _total(self, in_waves: list[int], chances: Forecast | None) -> float:
        needed = chances.waves if chances else [1.0] * len(in_waves)
        page_sets = self.brief.page_sets(self.design.candidates + 1)
        return page_sets * sum(count * chance for count, chance in zip(in_waves, needed, strict=True))

    @property
    def _voters(self) -> int:
        return self.design.raters if self.by_majority else 1

    def _same_harm(self, loss: float) -> float:
        """To three decimals, so that a study file can state the very margin that was planned for."""
        if self.brief.kind != "yes_no" or self._voters == self.brief.voters:
            return loss
        return max(round(self.brief.votes.same_harm(loss, self.brief.voters, self._voters), 3), min(loss, 0.001))

    @cached_property
    def _other_aims(self) -> list[Aim]:
        """Those without a margin of their own follow the study's, which a yes/no question's design may change."""
        brief = self.brief
        follows = brief.kind == "yes_no" and not brief.has_own_margin
        aims = []
        for question in brief.others:
            own = replace(brief, **about_question(question, self.margin if follows else brief.spec.margin))
            aims.append(replace(self, brief=own)._aim(harmed=False)._replace(margin=own.tolerated))
        return aims

    def _aim(self, *, harmed: bool) -> Aim:
        brief, variation = self.brief, variation_of(self.brief)
        if brief.goal == "better":
            change = 0 if harmed else self._same_harm(brief.gain * brief.span)
        else:
            change = -self.loss if harmed else 0
        if brief.kind != "yes_no":
            return Aim(variation, self.margin, change, brief.goal)
        if self.by_majority:  # its interval is the share's, stretched to the spread of the pairs' majorities
            discordant = max(abs(change), brief.discordance(self._voters))
            spread = variation.texts + (variation.raters + variation.noise) / self._voters
            variation = variation.scaled_to(variation.total * max(discordant - change**2, 1e-3) / spread)
        else:
            variation = brief.votes.after_loss(variation, max(0, -change))
            discordant = max(abs(change), min(1, variation.total + change**2))
        return Aim(variation, self.margin, change, brief.goal, discordant)


@dataclass(frozen=True)
class Advice:
    """A design is None if no size of it fits the budget, or reaches the power."""

    given: Outlook
    papers: Outlook | None
    economical: Outlook | None

    @property
    def recommended(self) -> Outlook | None:
        choices = [outlook for outlook in (self.economical, self.papers) if outlook]
        if self.given.brief.budget:
            return max(choices, key=lambda outlook: round(outlook.as_hoped.holds, 2), default=None)
        return min(choices, key=lambda outlook: outlook.people(outlook.as_hoped) * outlook.cost.minutes, default=None)


def advise(brief: Brief) -> Advice:
    size = min(brief.questionnaire_size, ECONOMICAL_SIZE)

    def papers(pairs: int) -> Outlook:
        return Outlook(brief, brief.staffed(Design(pairs, PAPERS_RATERS, brief.questionnaire_size)), True)

    def cheaper(pairs: int) -> Outlook:
        return Outlook(brief, brief.staffed(replace(economical(pairs, size), candidates=brief.texts - 1)), False)

    fit = _largest_affordable if brief.budget else _smallest_with_power
    return Advice(Outlook.given(brief), fit(papers, 1), fit(cheaper, size))


def smallest_like(brief: Brief) -> Outlook | None:
    """The design as given, with as many pairs as its power takes."""
    return _smallest_with_power(lambda pairs: Outlook.given(replace(brief, pairs=pairs)), brief.questionnaire_size)


def economical(pairs: int, size: int = ECONOMICAL_SIZE) -> Design:
    looks = min(max(pairs // (QUESTIONNAIRES_A_WAVE * ECONOMICAL_SIZE), 1), MOST_LOOKS)
    return Design(pairs, 1, size, overlap=min(pairs, size * math.ceil(ECONOMICAL_SIZE / size)), looks=looks)


def variation_of(brief: Brief) -> Variation:
    """No pilot is trusted to show that pairs never differ, since the interval allows for a few that do."""
    least = (brief.span / 20) ** 2
    if brief.pilot and brief.pilot.variation.total:
        measured = brief.pilot.variation
        return measured.scaled_to(max(least, measured.total * (brief.span / brief.pilot.span) ** 2))
    if brief.kind == "yes_no":
        return TYPICAL.scaled_to(max(least, brief.discordance(1)))
    usual = VOTE_SD if brief.kind == "preference" else TYPICAL_SD * brief.span
    return TYPICAL.scaled_to((brief.sd or usual) ** 2)


def _smallest_with_power(outlook: Callable[[int], Outlook], step: int) -> Outlook | None:
    """The pairs are a multiple of `step`."""

    def rounded(pairs: int) -> Outlook:
        return outlook(min(step * math.ceil(pairs / step), MAX_PAIRS))

    pairs = pairs_needed(lambda pairs: rounded(pairs).as_hoped.holds, outlook(step).brief.power)
    return rounded(pairs) if pairs else None


def _largest_affordable(outlook: Callable[[int], Outlook], step: int) -> Outlook | None:
    """Even if every wave is needed."""
    sizes, budget = range(step, MAX_PAIRS + 1, step), outlook(step).brief.budget or 0
    affordable = bisect_left(sizes, True, key=lambda pairs: round(outlook(pairs).cost.total, 2) > budget)
    return outlook(sizes[affordable - 1]) if affordable else None
