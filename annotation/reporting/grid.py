"""A report as one grid: a row for each comparison, and a column for each question."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from annotation.analysis.report import Report
from annotation.analysis.sentences import caveat_of
from annotation.design.effects import describe_effects
from annotation.questions import KINDS
from annotation.questions.base import QuestionKind
from annotation.reporting.findings import CLAIM_STATES, headline
from annotation.reporting.marks import describe_agreement, describe_marked
from annotation.reporting.tables import system_label
from annotation.result import DecisionRule, Estimate, Result
from annotation.stats.reliability import Reliability
from annotation.stats.verdicts import MET, MISSED, Claim
from generation.presentation.tables import number, plural, with_interval

# The sign and the colour's name, so that colour never carries the meaning alone.
GOOD, BAD, OPEN = ("✓", "good"), ("✕", "bad"), ("?", "open")
SIGNS: dict[Claim, tuple[str, str]] = {"holds": GOOD, "fails": BAD, "open": OPEN}  # in the order of many rows
MANY_ROWS = 8  # from which on they are sorted by their claims, and take less room


class State(NamedTuple):
    sign: str
    tone: str
    text: str


class Axis(NamedTuple):
    """From one round figure to another. Places on it are in hundredths of its width, and ready to print."""

    kind: QuestionKind
    first: int  # tick, in steps from zero
    last: int
    step: float  # in points

    def place(self, value: float | None) -> str:
        if value is None:
            return ""
        return (
            f"{7 + 86 * (self.kind.points_per_score * value / self.step - self.first) / (self.last - self.first):.1f}"
        )

    @property
    def ticks(self) -> list[tuple[str, str]]:
        points = [tick * self.step for tick in range(self.first, self.last + 1)]
        return [(self.place(own / self.kind.points_per_score), f"{own:g}".replace("-", "−")) for own in points]


class Bar(NamedTuple):
    value: str
    low: str
    high: str
    zero: str = ""
    margin: str = ""


class Column(NamedTuple):
    title: str
    goal: str
    axis: Axis  # of the changes
    wording: str
    agreement: str
    systems_axis: Axis
    systems: list[tuple[str, str, Bar]]  # each one's label, figure and bar


class Finding(NamedTuple):
    result: Result
    verdict: State | None
    change: str
    levels: str
    bar: Bar
    sentences: str
    marks: str

    @property
    def ratings_query(self) -> str:
        return ratings_query(self.result)


class Row(NamedTuple):
    label: str
    claim: Claim
    state: State | None  # if anything is claimed
    cells: list[tuple[Column, Finding | None]]


def grid_of(report: Report) -> dict[str, Any]:
    """What the templates in results/ show."""
    questions = dict.fromkeys([*(r.question for r in report.results), *(own.question for own in report.systems)])
    columns, rows = {question: _column(report, question) for question in questions}, []
    for name, claim in report.claims.items():
        rated = {result.question: result for result in report.results_of[name] if result.is_rated}
        cells = [(own, _finding(report, rated[q], own.axis) if q in rated else None) for q, own in columns.items()]
        state = State(*SIGNS[claim], f"The claim {CLAIM_STATES[claim]}")
        rows.append(Row(report.brief_labels[name], claim, state if report.claim else None, cells))
    if many := len(rows) > MANY_ROWS:
        rows.sort(key=lambda row: list(SIGNS).index(row.claim))
    references = {report.shown(result).reference for result in report.results}
    corner = f"Against {references.pop()}" if len(references) == 1 else "Comparison"
    return {
        "headline": headline(report),
        "corner": corner,
        "columns": list(columns.values()),
        "rows": rows,
        "many": many,
        "caveats": list(dict.fromkeys(filter(None, map(caveat_of, report.results)))),
        "effects": [describe_effects(own) for own in report.effects.values() if own],
    }


def ratings_query(result: Result) -> str:
    """Asks the page of pairs for the ratings that a result rests on. A pooled one rests on all."""
    query: dict[str, object] = {"comparison": result.name, "question": result.question}
    if result.look:
        query["look"] = result.look.number
    elif result.attempt:
        query["attempt"] = result.attempt
    return urlencode(query)


def _column(report: Report, question: str) -> Column:
    rule, results = report.rules[question], [result for result in report.results if result.question == question]
    kind, systems = KINDS[rule.kind], [system for system in report.systems if system.question == question]
    systems = systems if report.names_systems else []  # a baseline and its treatment are in the grid
    means = [Estimate(system.mean, system.ci_low, system.ci_high) for system in systems]
    axis = _axis(kind, (value for mean in means for value in mean))
    on_words = describe_agreement(report.mark_agreement.get(question))
    return Column(
        report.names.of("question", question),
        _goal(rule, kind),
        _axis(kind, [0, rule.threshold, *(value for result in results for value in result.difference.estimate)]),
        dict(report.legend).get(question, ""),
        f"{_agreement(report.agreement.get(question), kind)} {on_words}".strip(),
        axis,
        [
            (system_label(report, system).text, with_interval(*map(kind.in_points, mean)), Bar(*map(axis.place, mean)))
            for system, mean in zip(systems, means, strict=True)
        ],
    )


def _goal(rule: DecisionRule, kind: QuestionKind) -> str:
    if not rule.has_verdict:
        return "gets no verdict"
    if rule.goal == "better":
        return "must be better" if rule.sign > 0 else "must be lower"
    return f"may {'lose' if rule.sign > 0 else 'rise by'} {kind.state_margin(rule)} points"


def _finding(report: Report, result: Result, axis: Axis) -> Finding:
    change, verdict = result.difference.estimate, result.verdict
    sign = GOOD if verdict in MET else BAD if verdict in MISSED else OPEN
    return Finding(
        result,
        State(*sign, verdict.replace("_", " ").capitalize()) if verdict else None,
        axis.kind.in_points(change.value, "+"),
        " against ".join(map(axis.kind.with_unit, reversed(result.levels))),
        Bar(*map(axis.place, (*change, 0, result.rule.threshold))),
        report.summary(result),
        describe_marked(report, result),
    )


def _axis(kind: QuestionKind, values: Iterable[float | None]) -> Axis:
    points: Sequence[float] = [kind.points_per_score * value for value in values if value is not None] or [0]
    rough = (max(points) - min(points)) / 4 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    first = math.floor(min(points) / step)
    return Axis(kind, first, max(first + 1, math.ceil(max(points) / step)), step)


def _agreement(found: Reliability | None, kind: QuestionKind) -> str:
    if found is None:
        return ""
    alpha = found.alpha_nominal if kind.level == "nominal" else found.alpha_interval
    if alpha is None:
        return f"Agreement between raters is undefined: {found.undefined}." if found.undefined else ""
    form = "" if kind.level == "nominal" else "interval "
    texts = f"{plural(found.texts, 'text')} rated twice or more"
    return f"Agreement between raters: Krippendorff's {form}α = {number(alpha)}, over {texts}."
