"""What every kind of question provides."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from annotation.result import DecisionRule, Estimate, Outcomes, Result, SystemResult
from annotation.spec import Measure, Question
from annotation.stats import paired
from annotation.stats.verdicts import Verdict
from generation.presentation.tables import UNDEFINED, Cell, Table, number

Words = Mapping[str, str]
Labeller = Callable[[Result], Cell]
Means = list[tuple[float, float]]  # for each pair, the mean score of its reference and of its candidate


@dataclass
class Field:
    """One group of radio buttons, a slider, or a text to mark."""

    name: str
    legend: str
    options: list[tuple[str, str]]  # value and label
    ends: tuple[str, ...] = ()  # what a scale's lowest and highest points mean
    layout: str = ""  # "scale", "stacked", "slider" or "marks"
    chosen: str = ""
    missing: bool = False

    def show_text(self, text: str, tidied: str) -> None:
        """Only a field that holds its text needs it."""

    def take(self, values: Sequence[str]) -> None:
        """From what a form sent under its name."""
        value = values[-1] if values else ""
        if value.startswith("0"):  # typed into a slider's box
            value = value.lstrip("0") or "0"
        self.missing = value not in dict(self.options)
        self.chosen = "" if self.missing else value

    def restore(self, answer: str) -> None:
        self.chosen = answer

    @property
    def values(self) -> list[str]:
        """What a form would send."""
        return [self.chosen]


class Method(NamedTuple):
    """How the methods text and the datasheet tell of a question."""

    sentence: str  # without its first capital
    aggregation: str
    test: str


class QuestionKind(ABC):
    has_majority = False  # which may then be the measure
    joint = False  # one answer covers all the texts on a page, rather than one each
    level: Literal["nominal", "ordinal"] = "nominal"  # of measurement, for agreement
    categories: tuple[str, ...] = ()  # those that count for agreement even if nobody gave them
    points_per_score = 100  # its figures are shares, and are shown as points of a hundred
    digits = 1  # of a figure in points
    quantity = ""  # what a system's mean is
    scoring = ""  # how its answers become numbers, unless they are
    widget = "radio buttons"
    readings = 0  # how often the text is read again to answer it

    @abstractmethod
    def field(self, question: Question, name: str, legend: str, labels: Sequence[str], words: Words) -> Field:
        """The widget. `labels` are those of the page's texts."""

    def read(self, values: list[str]) -> list[str]:
        """From its fields' values to the answer about each text, in the order shown."""
        return values

    def show(self, answers: list[str]) -> list[str]:
        """The reverse of `read`."""
        return answers

    def without_details(self, answer: str) -> str:
        """The part of a stored answer that is scored."""
        return answer

    @abstractmethod
    def lead(self, first: str, second: str) -> float:
        """By how much the first of two texts' answers is the higher, in the units of `value`."""

    def bounds(self, question: Question) -> tuple[int, int]:
        """The lowest and highest `value`."""
        return 0, 1

    def value(self, score: float) -> float:
        """What an answer's score counts for in a difference."""
        return score

    @abstractmethod
    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        """Its fields' values that put each text at the top or the bottom, as an attention check asks."""

    def obeys(self, given: str, required: str) -> bool:
        return given == required

    @abstractmethod
    def simulate(self, question: Question, high: Sequence[bool], rng: random.Random) -> list[str]:
        """Its fields' values, from someone who takes each text for high or low."""

    @abstractmethod
    def describe_answers(self, question: Question, words: Words) -> str: ...

    def rule(self, question: Question, margin: float, measure: Measure) -> DecisionRule:
        """A question with no margin of its own takes the study's, as a share of its range."""
        low, high = self.bounds(question)
        margin = question.margin or round(margin * (high - low), 9)
        measure = measure if self.has_majority else "share"
        return DecisionRule(question.kind, (low, high), margin, measure, question.goal, question.good)

    @abstractmethod
    def method(self, rule: DecisionRule) -> Method: ...

    def in_points(self, value: float | None, sign: str = "") -> str:
        return number(None if value is None else self.points_per_score * value, self.digits, sign)

    def with_unit(self, value: float | None) -> str:
        """Of a system's level."""
        return UNDEFINED if value is None else f"{self.in_points(value)}%"

    def state_margin(self, rule: DecisionRule) -> str:
        """In points."""
        return f"{self.points_per_score * rule.margin:g}"

    @abstractmethod
    def state_measure(self, rule: DecisionRule) -> str:
        """What its difference is a difference in."""

    @abstractmethod
    def state_good(self, rule: DecisionRule) -> str:
        """Which answer is the good one."""

    def summarise(self, system: SystemResult, means: list[float], rule: DecisionRule) -> None:  # noqa: B027  # most kinds add nothing
        """Adds its own figures to a system's, from each text's mean score."""

    @abstractmethod
    def compare(self, result: Result, means: Means) -> None:
        """Fills in the paper's analysis, which takes pairs as independent."""

    @abstractmethod
    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        """By file name. None of them has a verdict."""


def compare_outcomes(result: Result, outcomes: list[tuple[bool, bool]], ties: int) -> None:
    """From whether each pair's reference and candidate succeeded."""
    table, n = Counter(outcomes), len(outcomes)
    both, gained, lost = table[True, True], table[False, True], table[True, False]
    reference, candidate = (Estimate(won / n, *paired.wilson_interval(won, n)) for won in (both + lost, both + gained))
    mid_p = paired.mcnemar_mid_p(gained, lost)
    difference = Estimate((gained - lost) / n, *paired.tango_interval(gained, lost, n, result.level))
    result.outcomes = Outcomes(both, gained, lost, table[False, False], ties, reference, candidate, mid_p, difference)
    result.p = paired.mcnemar_exact(gained, lost)


def papers_table(subject: str, header: list[str], note: str) -> Table:
    independent = "These figures take pairs as independent, so they speak only for these raters, and decide nothing."
    return Table(f"The paper's analysis: {subject}", header, notes=[f"{note} {independent}"])


def verdict_cell(verdict: Verdict | None) -> Cell:
    return Cell(verdict.replace("_", " ") if verdict else UNDEFINED, tone=verdict or "")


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
