"""What a researcher tells the planner: a design, the harm that matters, how ratings vary, and what pay is."""

import math
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Literal, NamedTuple

from annotation.design.comparisons import MAX_COMPARISONS
from annotation.design.draft import Draft
from annotation.planning.cost import TYPICAL_PAIR_WORDS, Cost, cost_of_draft
from annotation.planning.power_plan import TYPICAL_DISCORDANCE
from annotation.questions import KINDS, judged_as
from annotation.spec import MAX_LOOKS, MAX_PANEL, MAX_TOGETHER, EvaluationSpec, Question
from annotation.stats.forecast import OVERLAP_RATERS, Design
from annotation.stats.power import MAX_PAIRS, TARGET
from annotation.stats.variation import Variation, Votes
from annotation.stats.verdicts import Goal
from generation.errors import UserError
from generation.inputs.word_count import count_words

PLANNED_KINDS = ("yes_no", "scale", "slider", "preference")
USUAL_GAIN = 0.2
LIMITS = {
    "pairs": (1, MAX_PAIRS),
    "raters": (1, 100),
    "questionnaire_size": (1, 500),
    "panel": (0, MAX_PANEL),
    "overlap": (0, MAX_PAIRS),
    "looks": (1, MAX_LOOKS),
    "comparisons": (1, MAX_COMPARISONS),
    "texts": (2, MAX_TOGETHER),
    "points": (2, 9),
}


class Pilot(NamedTuple):
    """What an earlier study's answers to one question say about the next."""

    name: str
    question: str
    kind: str
    pairs: int
    span: float  # from the lowest answer to the highest
    variation: Variation
    votes: Votes | None = None  # the rest is for yes/no
    discordant: float = 0.0
    raters: int = 1


class Priced(NamedTuple):
    """A study's own design, with the cost that its Publish page gives."""

    design: Design
    comparisons: int
    page_sets: int
    cost: Cost


@dataclass(frozen=True)
class Brief:
    """A margin or a drop is in the design's own measure: points for a scale, and otherwise a fraction.

    It speaks of one question. A study's claim may have others, which must meet their goals too.
    """

    pairs: int = 50
    raters: int = 5
    questionnaire_size: int = 25
    overlap: int = 0
    looks: int = 1
    panel: int = 0  # its size
    measure: Literal["majority", "share"] = "majority"
    comparisons: int = 1
    texts: int = 2  # on a page: the reference, and each candidate that is shown together with it
    kind: str = "yes_no"
    points: int = 5
    goal: Goal = "no_worse"
    gain: float = USUAL_GAIN  # what a question that aims at better truly gains, as a share of its range
    margin: float | None = None  # this and the drop are by default a tenth of the span
    drop: float | None = None
    discordant: float = TYPICAL_DISCORDANCE
    sd: float | None = None  # of one rater's difference between the two texts of a pair, in points
    power: float = TARGET
    budget: float | None = None
    hourly: float = 9.0
    pilots: tuple[Pilot, ...] = ()
    # Only a study gives the rest.
    question: str = ""
    others: tuple[Question, ...] = ()
    spec: EvaluationSpec = field(default_factory=EvaluationSpec)
    text_words: float = TYPICAL_PAIR_WORDS / 2
    source_words: float = 0.0
    priced: Priced | None = None

    def __post_init__(self) -> None:
        for name, (lowest, highest) in LIMITS.items():
            if not lowest <= getattr(self, name) <= highest:
                raise UserError(f'"{name.replace("_", " ")}" must lie between {lowest:g} and {highest:,g}.')
        if not 0.5 <= self.power <= 0.99:
            raise UserError("Give the power as a fraction between 0.5 and 0.99.")
        if not 0 <= self.hourly <= 1000 or not (self.hourly or self.panel):
            raise UserError("The pay for an hour must lie between 0 and 1,000.")
        if self.budget and not self.hourly:
            raise UserError("Nobody is paid, so a budget sets no limit. Give the pay for an hour, or no budget.")
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise UserError("The budget must be an amount above zero.")
        if not 0 < self.gain <= 1:
            raise UserError("Give the gain as a share of the range: 0.2 for twenty points.")
        if self.in_shares:
            if not (0 <= self.discordant <= 1 and 0 <= self.loss <= 1 and 0 < self.tolerated < 1):
                raise UserError("Give the discordance, the drop and the margin as fractions: 0.1 for ten points.")
        elif not (0 <= self.loss <= self.span and 0 < self.tolerated <= self.span):
            raise UserError(f"Give the drop and the margin in points, between 0 and {self.span:g}.")
        if self.sd is not None and not 0 < self.sd <= self.span:
            raise UserError(f"Give the standard deviation in points, between 0 and {self.span:g}.")

    @property
    def design(self) -> Design:
        own = Design(self.pairs, self.raters, self.questionnaire_size, self.overlap, self.looks, self.texts - 1)
        return self.staffed(own)

    def staffed(self, design: Design) -> Design:
        """With no more raters for a pair than the panel has."""
        if not self.panel:
            return design
        overlap = design.overlap if self.panel >= OVERLAP_RATERS else 0
        return replace(design, raters=min(design.raters, self.panel), overlap=overlap, panel=self.panel)

    def page_sets(self, texts: int) -> int:
        """How many all the comparisons take, with so many texts on a page."""
        if (own := self.priced) and own.design.candidates + 1 == texts:
            return math.ceil(self.comparisons * own.page_sets / own.comparisons)
        return math.ceil(self.comparisons / (math.comb(texts, 2) if self.spec.contrasts == "all" else texts - 1))

    @property
    def span(self) -> float:
        return {"yes_no": 1, "scale": self.points - 1, "slider": 100, "preference": 1}[self.kind]

    @property
    def has_own_margin(self) -> bool:
        return any(question.margin for question in self.spec.questions if question.name == self.question)

    @property
    def in_shares(self) -> bool:
        return self.kind in ("yes_no", "preference")

    @property
    def pilot(self) -> Pilot | None:
        """The same question's if there is one, or else the first of its kind."""
        alike = [pilot for pilot in self.pilots if pilot.kind == self.kind]
        return min(alike, key=lambda pilot: pilot.question != self.question, default=None)

    @property
    def tolerated(self) -> float:
        return self.span / 10 if self.margin is None else self.margin

    @property
    def loss(self) -> float:
        return self.span / 10 if self.drop is None else self.drop

    @property
    def voters(self) -> int:
        """Of the majority that the margin, the drop and the discordance speak of. A share is a majority of one."""
        return self.raters if self.measure == "majority" else 1

    @property
    def by_majority(self) -> bool:
        return self.kind == "yes_no" and self.measure == "majority"

    @property
    def votes(self) -> Votes:
        return (self.pilot and self.pilot.votes) or Votes.with_discordance(self.discordant, self.voters)

    def discordance(self, voters: int) -> float:
        if not self.pilot:
            return self.votes.same_discordance(self.discordant, self.voters, voters)
        if self.pilot.raters > 1 and voters > 1:  # one majority is much like another
            return self.pilot.discordant
        return self.votes.same_discordance(self.pilot.discordant, self.pilot.raters, voters)


def about_question(question: Question, study_margin: float) -> dict[str, Any]:
    """The fields of a brief that differ from question to question. The loss is as large as the margin."""
    margin = KINDS[question.kind].rule(question, study_margin, "share").margin
    own = question.model_dump(include={"points", "goal"}) | {"kind": judged_as(question.kind)}
    return own | {"question": question.name, "margin": margin, "drop": margin, "sd": None}


def brief_of(draft: Draft, **changes: Any) -> Brief:
    """A study as it stands, with the length of its texts and its own cost."""
    pairs = [pair for _, own in draft.pairs() for pair in own]
    texts = max(len(page_set.systems) for page_set in draft.page_sets)
    brief = replace(
        brief_of_spec(draft.spec, draft.fewest_pairs),
        comparisons=min(len(draft.comparisons), MAX_COMPARISONS),
        texts=texts,
        text_words=fmean(count_words(f"{pair.reference.words} {pair.candidate.words}") for pair in pairs) / 2,
        source_words=fmean(count_words(pair.page.source_text) for pair in pairs) if draft.spec.show_source else 0,
    )
    if changes.get("kind", brief.kind) != brief.kind:  # the study's margin is in another unit
        changes = {"margin": None, "drop": None} | changes
    priced = Priced(brief.design, brief.comparisons, len(draft.sets), cost_of_draft(draft))
    return replace(brief, priced=priced, **changes)


def brief_of_spec(spec: EvaluationSpec, pairs: int) -> Brief:
    """One comparison. It speaks of the first question that may be harmed, if there is one."""
    claimed = [question for question in spec.questions if question.has_goal] or [Question(name="grammatical")]
    first, *others = sorted(claimed, key=lambda question: question.goal != "no_worse")
    return Brief(
        pairs=min(pairs, MAX_PAIRS),
        overlap=min(spec.overlap, MAX_PAIRS),
        questionnaire_size=spec.most_pages,
        panel=len(spec.panel),
        **spec.model_dump(include={"raters", "looks", "measure"}),
        **about_question(first, spec.margin),
        others=tuple(others),
        discordant=max(TYPICAL_DISCORDANCE, spec.margin),
        hourly=spec.pay.hourly,
        spec=spec,
    )
