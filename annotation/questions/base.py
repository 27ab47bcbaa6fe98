"""What every kind of question provides."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from annotation.result import DecisionRule, Difference, Estimate, Outcomes, Result, SystemResult
from annotation.spec import Measure, Question
from annotation.stats import paired
from generation.presentation.tables import UNDEFINED, Cell, Table, number, p_value

Words = Mapping[str, str]
Labeller = Callable[[Result], Cell]
Means = list[tuple[float, float]]  # for each pair, the mean score of its reference and of its candidate


@dataclass
class Field:
    """One group of radio buttons, or a slider."""

    name: str
    legend: str
    options: list[tuple[str, str]]  # value and label
    ends: tuple[str, ...] = ()  # what a scale's lowest and highest points mean
    layout: str = ""  # "scale", "stacked" or "slider"
    chosen: str = ""
    missing: bool = False


class Method(NamedTuple):
    """How the methods text and the datasheet tell of a question."""

    sentence: str  # without its first capital
    aggregation: str
    test: str


class QuestionKind(ABC):
    joint = False  # one answer covers all the texts on a page, rather than one each
    level: Literal["nominal", "ordinal"] = "nominal"  # of measurement, for agreement
    categories: tuple[str, ...] = ()  # those that count for agreement even if nobody gave them
    points_per_score = 100  # its figures are shares, and are shown as points of a hundred
    digits = 1  # of a figure in points
    quantity = ""  # what a system's mean is
    scoring = ""  # how its answers become numbers, unless they are
    practice_solution = "practice_better"  # an entry of the wording
    widget = "radio buttons"

    @abstractmethod
    def field(self, question: Question, name: str, legend: str, labels: Sequence[str], words: Words) -> Field:
        """The widget. `labels` are those of the page's texts."""

    def read(self, values: list[str]) -> list[str]:
        """From its fields' values to the answer about each text, in the order shown."""
        return values

    def show(self, answers: list[str]) -> list[str]:
        """The reverse of `read`."""
        return answers

    @abstractmethod
    def passes(self, good: str, bad: str) -> bool:
        """Whether these answers tell a good text from a bad one."""

    def bounds(self, question: Question) -> tuple[int, int] | None:
        """The lowest and highest score, if each text gets one of its own."""
        return None

    @abstractmethod
    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        """Its fields' values that put each text at the top or the bottom, as an attention check asks."""

    def obeys(self, given: str, required: str) -> bool:
        return given == required

    @abstractmethod
    def simulate(self, question: Question, good: Sequence[bool], rng: random.Random) -> list[str]:
        """Its fields' values, from someone who takes each text for good or bad."""

    @abstractmethod
    def describe_answers(self, question: Question, words: Words) -> str: ...

    def rule(self, question: Question, margin: float, measure: Measure) -> DecisionRule:
        """A question with no margin of its own takes the study's, as a share of its range."""
        low, high = self.bounds(question) or (-1, 1)
        return DecisionRule(
            question.kind,
            (low, high),
            question.margin or round(margin * (high - low), 9),
            measure if question.has_verdict else None,
        )

    @abstractmethod
    def method(self, rule: DecisionRule) -> Method: ...

    def in_points(self, value: float | None, sign: str = "") -> str:
        return number(None if value is None else self.points_per_score * value, self.digits, sign)

    def summarise(self, system: SystemResult, means: list[float]) -> None:  # noqa: B027  # most kinds add nothing
        """Adds its own figures to a system's, from each text's mean score."""

    @abstractmethod
    def compare(self, result: Result, means: Means) -> None:
        """Fills in the result's figures."""

    @abstractmethod
    def sentence(self, result: Result, several: bool) -> str:
        """What the data can and cannot show. `several` says that other comparisons share the question."""

    def caveat(self, result: Result) -> str:
        """Whom the verdict speaks for, if not for people at large."""
        if result.verdict and result.raters.effective == 1:
            return "A system had only one rater, so this says nothing about what others would answer."
        return ""

    @abstractmethod
    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        """By file name, the main one first."""


def compare_outcomes(result: Result, outcomes: list[tuple[bool, bool]], ties: int) -> tuple[int, int]:
    """From whether each pair's reference and candidate succeeded. Returns the pairs that were gained and lost."""
    table, n = Counter(outcomes), len(outcomes)
    both, gained, lost = table[True, True], table[False, True], table[True, False]
    reference, candidate = (Estimate(won / n, *paired.wilson_interval(won, n)) for won in (both + lost, both + gained))
    mid_p = paired.mcnemar_mid_p(gained, lost)
    result.outcomes = Outcomes(both, gained, lost, table[False, False], ties, reference, candidate, mid_p)
    result.over_pairs = Difference(Estimate((gained - lost) / n, *paired.tango_interval(gained, lost, n, result.level)))
    result.p = paired.mcnemar_exact(gained, lost)
    return gained, lost


def state_p(p: float | None) -> str:
    return "p < 0.001" if p is not None and p < 0.001 else f"p = {p_value(p)}"


def state_change(result: Result, span: str, margin: str, several: bool) -> str:
    """The verdict in words. `span` says where the change lies, and `margin` gives the margin in points."""
    limit = f"{margin}-point margin"
    if result.verdict is None:
        return f"No verdict until the wave is finished. So far {span}."
    if result.verdict == "inconclusive":
        return f"Inconclusive: {span}, which allows both no loss and one beyond the {limit}."
    if result.verdict == "worse":
        beyond = (result.difference.estimate.high or 0) < -result.rule.margin
        return f"Worse: {span}, which shows a loss {'beyond' if beyond else 'that may exceed'} the {limit}."
    finding = f"Preserved: {span}, which rules out a loss beyond the {limit}"
    survives = result.difference.survives_holm
    if not several or survives is None:
        return f"{finding}."
    return f"{finding}; this {'survives' if survives else 'does not survive'} Holm's correction."


def verdict_cell(verdict: paired.Verdict | None) -> Cell:
    return Cell(verdict or UNDEFINED, tone=verdict or "")


def sides_header(results: Sequence[Result]) -> tuple[str, str]:
    """What a table's columns call the candidate and the reference."""
    if not any(result.names_systems for result in results):
        return "Treatment", "Baseline"
    met = {(result.candidate, result.reference) for result in results}
    return met.pop() if len(met) == 1 else ("Candidate", "Reference")


def side_names(result: Result) -> dict[str, str]:
    """What a row calls each side of its comparison."""
    if result.sides == ("the baseline", "the treatment"):
        return {"reference": "baseline", "candidate": "treatment"}
    return {"reference": result.reference, "candidate": result.candidate}


def state_level(results: Sequence[Result]) -> str:
    return "Intervals (widened for the looks)" if any(result.look for result in results) else "95% intervals"


def capital(text: str) -> str:
    return text[0].upper() + text[1:]
