"""The figures of the human evaluation."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle, product
from typing import NamedTuple, TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from annotation.analysis.report import Report
from annotation.models import Protocol
from annotation.questions import KINDS
from annotation.reporting.marks import marked_results
from annotation.reporting.tables import comparison_label, result_label, system_label
from annotation.result import Result, SystemResult
from annotation.spec import Kind
from generation.presentation.figures import COLUMN_INCHES, INK, MUTED, Plot, wrap_label
from generation.results.coverage import CoverageTable

FIGURES: dict[Kind, str] = {
    "yes_no": "forest",
    "scale": "scales",
    "slider": "sliders",
    "preference": "preferences",
    "marks": "marks",
}
MARKS = {"preserved": "o", "better": "^", "worse": "v", "no_gain": "X", "inconclusive": "s", None: "s"}
LINE, MAX_INCHES = 44, 60  # the letters that fit in a column; and what a picture's size can be
Entry = TypeVar("Entry", Result, SystemResult)


class _Row(NamedTuple):
    label: str
    value: float
    low: float
    high: float
    marker: str


def coverage_shifts(protocol: Protocol, tables: Sequence[CoverageTable]) -> dict[str, float]:
    """The shift in token coverage of each comparison that sets a condition against its own baseline."""
    shifts = {row.condition: row.token_shift.mean for table in tables for row in table.rows if row.token_shift}
    return {
        comparison.name: shifts[condition]
        for comparison in protocol.comparisons
        if (condition := comparison.candidate_system.condition)
        and condition in shifts
        and comparison.reference_system.key == condition.cell.baseline
    }


def result_plots(report: Report, shifts: Mapping[str, float]) -> dict[str, Plot]:
    """By file name. Each is as wide as one column of a paper, and tells things apart by shape and not by colour."""
    plots: dict[str, Plot] = {}
    if report.names_systems and report.systems:
        plots["systems"] = partial(_plot_systems, report=report)
    for kind, name in FIGURES.items():
        if results := [result for result in report.results if result.kind == kind and result.is_rated]:
            plots[name] = partial(_plot_changes, report=report, results=results)
    if steered := [r for r in report.results if r.kind == "yes_no" and r.n_pairs and r.name in shifts]:
        plots["coverage-fluency"] = partial(_plot_trade, report=report, results=steered, shifts=shifts)
    if any(marks.effect and marks.effect.texts for marks in report.marks.values()):
        plots["steered-marks"] = partial(_plot_steered_marks, report=report)
    return plots


def _in_points(kind: Kind, estimate: Sequence[float | None]) -> tuple[float, float, float]:
    """Where there is no interval, it has no width."""
    value, low, high = (KINDS[kind].points_per_score * (estimate[0] or 0 if v is None else v) for v in estimate)
    return value, low, high


def _plot_changes(figure: Figure, report: Report, results: list[Result]) -> None:
    questions = _by_question(results)
    panels = [
        [_Row(_verdict_label(report, r), *_in_points(r.kind, r.difference.estimate), MARKS[r.verdict]) for r in own]
        for own in questions.values()
    ]
    for axes, (question, [result, *_]) in zip(_draw_rows(figure, panels), questions.items(), strict=True):
        axes.axvline(0, color=INK, lw=0.7, zorder=1)
        caption = "Change in points"
        if (margin := result.rule.threshold) is not None:
            axes.axvline(KINDS[result.kind].points_per_score * margin, color=INK, lw=0.7, ls="--", zorder=1)
            caption += " (dashed: the margin)"
        axes.set(title=wrap_label(_title(report, question), LINE), xlabel=caption)


def _plot_steered_marks(figure: Figure, report: Report) -> None:
    rows = [
        _Row(result_label(report, result), *_in_points("marks", effect.difference), "o")
        for result, marks in marked_results(report)
        if (effect := marks.effect) and effect.texts
    ]
    [axes] = _draw_rows(figure, [rows])
    axes.axvline(0, color=INK, lw=0.7, zorder=1)
    title = report.caption("Marks on steered words, less those on equally uncertain ones")
    axes.set(title=wrap_label(title, LINE), xlabel="Difference in points")


def _plot_systems(figure: Figure, report: Report) -> None:
    questions = _by_question(report.systems)
    panels = [
        [_Row(system_label(report, s).text, *_in_points(s.kind, (s.mean, s.ci_low, s.ci_high)), "o") for s in own]
        for own in questions.values()
    ]
    for axes, (question, [system, *_]) in zip(_draw_rows(figure, panels), questions.items(), strict=True):
        axes.set(title=wrap_label(_title(report, question), LINE), xlabel=KINDS[system.kind].quantity)


def _title(report: Report, question: str) -> str:
    return report.caption(report.names.of("question", question))


def _by_question(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    questions = dict.fromkeys(entry.question for entry in entries)
    return {question: [entry for entry in entries if entry.question == question] for question in questions}


def _verdict_label(report: Report, result: Result) -> str:
    return ": ".join(
        filter(None, [comparison_label(report, result), result.verdict and result.verdict.replace("_", " ")])
    )


def _draw_rows(figure: Figure, panels: list[list[_Row]]) -> list[Axes]:
    """Each label stands above its interval, so that a long one is wrapped and never cut."""
    labels = [[wrap_label(row.label, LINE) for row in rows] for rows in panels]
    heights = [sum(label.count("\n") + 2.2 for label in own) for own in labels]
    figure.set_size_inches(COLUMN_INCHES, min(MAX_INCHES, sum(0.7 + 0.145 * height for height in heights)))
    all_axes = list(figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0])
    for axes, rows, own in zip(all_axes, panels, labels, strict=True):
        line, paper = 0.0, {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        for row, label in zip(rows, own, strict=True):
            axes.text(0, line, label, transform=axes.get_yaxis_transform(), va="top", bbox=paper, in_layout=False)
            line += label.count("\n") + 1.4
            axes.plot([row.low, row.high], [line, line], color=INK, lw=1.2)
            axes.plot(row.value, line, row.marker, color=INK, mfc="white" if row.marker == "s" else INK, ms=4.5)
            line += 0.8
        axes.set(ylim=(line, 0), yticks=[])
        axes.spines["left"].set_visible(False)
    return all_axes


def _plot_trade(figure: Figure, report: Report, results: list[Result], shifts: Mapping[str, float]) -> None:
    labels = [wrap_label(result_label(report, result), LINE - 8) for result in results]
    lines = sum(label.count("\n") + 1.3 for label in labels)
    figure.set_size_inches(COLUMN_INCHES, min(MAX_INCHES, 2.3 + 0.13 * lines))
    axes = figure.add_subplot(title=report.caption("Coverage against ratings"))
    axes.axhline(0, color=INK, lw=0.7)
    for margin in {result.rule.threshold for result in results} - {None}:
        axes.axhline(100 * (margin or 0), color=INK, lw=0.7, ls="--")
    for result, label, (fill, marker) in zip(results, labels, cycle(product((INK, "white"), "osD^vP<>"))):
        (change, low, high), shift = _in_points(result.kind, result.difference.estimate), 100 * shifts[result.name]
        axes.plot([shift, shift], [low, high], color=MUTED, lw=0.8)
        axes.plot(shift, change, marker, color=INK, mfc=fill, ms=4.5, label=label)
    axes.set(xlabel="Change in token coverage (points)", ylabel="Change in yes answers (points)")
    figure.legend(loc="outside lower left")
