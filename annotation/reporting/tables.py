"""A report as tables for people."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from annotation.analysis.overall_agreement import agreement_table
from annotation.analysis.report import Report
from annotation.collecting.amendments import Amended
from annotation.design.display_names import Label, label_system
from annotation.models import PageSet
from annotation.questions import KINDS
from annotation.questions.base import Labeller, capital, side_names
from annotation.reporting import captions
from annotation.reporting.marks import marks_tables
from annotation.reporting.verdict_tables import attempts_table, claims_table, looks_table, verdicts_table
from annotation.result import Result, SystemResult
from annotation.spec import Kind
from generation.presentation.tables import UNDEFINED, Cell, Table, number, p_value, percent, with_interval

ORDER = (
    *("claims", "verdicts", "attempts", "systems", "ranking", "shares", "table5", "extended", "scales", "sliders"),
    *("distributions", "preferences", "marks", "steered-marks", "displaced", "looks", "counts", "positions"),
    *("overall-agreement", "agreement", "score-agreement", "amendments"),
)
PAPERS = ("table5", "extended", "scales", "sliders", "preferences", "counts", "agreement")  # the paper's analysis
# These are for checking a study and not for printing, so the export has them only in its report.
UNPRINTED = ("extended", "counts", "distributions", "positions", "score-agreement", "amendments")
WITH_EXCLUDED = "With the excluded annotators, in place of their replacements"
Linker = Callable[[Result], str]
GROUP_NAMES = {"first": "shown first", "second": "shown second"}


def report_tables(report: Report, link: Linker = lambda _: "") -> dict[str, Table]:
    """By file name, the claims and the verdicts first. `link` gives the page of a result's pairs."""

    several = _several_questions(report)

    def label(result: Result) -> Cell:
        question = [_question_group(report, result.question)] if several else []
        own = report.labels[result.name]
        return Cell(result_label(report, result), link=link(result), groups=(*question, *own.groups), short=own.short)

    tables = {
        "claims": claims_table(report),
        "verdicts": verdicts_table(report, report.results, label),
        "verdicts-with-excluded": replace(verdicts_table(report, report.with_excluded, label), title=WITH_EXCLUDED),
        "attempts": attempts_table(report, label),
        "systems": _systems(report),
        "ranking": _ranking(report),
        "looks": looks_table(report, label),
        "positions": _positions(report, label),
        "overall-agreement": agreement_table(
            {report.names.of("question", question): found for question, found in report.agreement.items()}
        ),
        "agreement": _agreement(report, label),
        "score-agreement": _score_agreement(report),
        "amendments": amendments_table(report.amendments),
    }
    about = {
        "ranking": [result for result in report.results if KINDS[result.kind].joint],
        "amendments": [],
    }
    for kind in KINDS:
        own = marks_tables(report, label) if kind == "marks" else _of_kind(kind, report, report.results, label)
        tables |= own
        about |= {name: [result for result in report.results if result.kind == kind] for name in own}
    names = sorted(tables, key=lambda name: ORDER.index(name) if name in ORDER else len(ORDER))
    for name, table in tables.items():
        table.title = report.caption(table.title)
        table.caption = captions.caption_of(name, report, about.get(name, report.results))
    return {name: tables[name] for name in names if tables[name].rows}


def table_sections(shown: Mapping[str, tuple[Table, str]]) -> dict[str, list[tuple[Table, str]]]:
    """For results/_tables.html, from each table with its LaTeX."""
    return {
        "papers_tables": [both for name, both in shown.items() if name in PAPERS],
        "tables": [both for name, both in shown.items() if name not in PAPERS],
    }


def comparison_label(report: Report, result: Result) -> str:
    return report.labels[result.name].text


def system_label(report: Report, system: SystemResult) -> Label:
    if not system.group:
        return label_system(report.names, system.name, None)
    page_sets = (comparison.page_set for comparison in report.comparisons)
    page_set = next((own for own in page_sets if own.group == system.group), PageSet(group=system.group))
    return label_system(report.names, system.name.removeprefix(f"{system.group}: "), page_set)


def result_label(report: Report, result: Result) -> str:
    name = comparison_label(report, result)
    return f"{name}, {report.names.of('question', result.question)}" if _several_questions(report) else name


def _several_questions(report: Report) -> bool:
    return any(result.question != report.results[0].question for result in report.results)


def _of_kind(kind: Kind, report: Report, results: Iterable[Result], label: Labeller) -> dict[str, Table]:
    """A kind sees its results under their display names."""
    own = [(result, report.shown(result)) for result in results if result.kind == kind and not result.unpaired]
    labels = {(shown.name, shown.question): label(result) for result, shown in own}
    return KINDS[kind].tables([shown for _, shown in own], lambda r: labels[r.name, r.question])


def _question_group(report: Report, question: str) -> tuple[str, str]:
    return "Question", report.names.of("question", question)


def _system_cells(report: Report, system: SystemResult) -> tuple[Cell, Cell]:
    own, question = system_label(report, system), _question_group(report, system.question)
    return Cell(own.text, groups=(question, *own.groups), short=own.short), Cell(question[1])


def _systems(report: Report) -> Table:
    """Left out where it would only repeat a baseline and its treatment from the next table."""
    has_rates = any(system.rate is not None for system in report.systems)
    header = ["System", "Question", "Texts", "Mean", *(["Majority yes"] if has_rates else [])]
    table = Table("Systems", header, labels=2)
    for s in report.systems if report.names_systems else []:
        rate = [with_interval(*map(_share, (s.rate, s.rate_low, s.rate_high)))] if has_rates else []
        as_text = number if KINDS[s.kind].level != "nominal" else _share
        table.add(
            *_system_cells(report, s),
            f"{s.n_texts:,}",
            with_interval(*map(as_text, (s.mean, s.ci_low, s.ci_high))),
            *rate,
        )
    table.notes = [
        "The mean is the share of yes answers, the mean of a scale, or the share of votes won, with a 95% interval "
        "that allows for texts and raters. To compare two systems read their comparison, which pairs their texts."
    ]
    if has_rates:
        table.notes.append("Majority yes: texts that most of their raters said yes to, with Wilson's interval.")
    return table


def _share(value: float | None) -> str:
    return UNDEFINED if value is None else f"{percent(value)}%"


def _ranking(report: Report) -> Table:
    table = Table("Ranking", ["System", "Question", "Votes", "Strength"], labels=2)
    ranked = [system for system in report.systems if system.strength is not None]
    for s in sorted(ranked, key=lambda s: (s.question, s.group, -(s.strength or 0))):
        strength = with_interval(*(number(value, 2, "+") for value in (s.strength, s.strength_low, s.strength_high)))
        table.add(*_system_cells(report, s), f"{s.n_ratings:,}", strength)
    table.notes = [
        "Bradley-Terry strengths in log odds, with 95% intervals. A system that is 1 above another wins 73% of "
        "their votes."
    ]
    return table


def _score_agreement(report: Report) -> Table:
    table = Table("Automatic scores against the annotators", ["Question", "Score", "Texts", "Spearman"], labels=2)
    for a in report.score_agreement:
        table.add(
            report.names.of("question", a.question),
            a.score.replace("_", " "),
            f"{a.n_texts:,}",
            number(a.spearman, 2, "+"),
        )
    table.notes = [
        "The rank correlation between a text's score and its mean rating; for a preference, the score is taken "
        "against the other texts on its page. Few raters for each text make it lower. The verdicts use no score."
    ]
    return table


def amendments_table(amendments: Iterable[Amended]) -> Table:
    table = Table("Amendments", ["Number", "Date", "Results visible", "Change"], labels=4, prose=3)
    for a in amendments:
        told = f"{capital(a.change)}. Reason: {a.reason}"
        table.add(str(a.number), f"{a.at:%Y-%m-%d}", "yes" if a.results_visible else "no", told)
    return table


def _positions(report: Report, label: Labeller) -> Table:
    header = ["Comparison", "Identical pairs", "Unfinished pairs", "Shown first", "Shown second", "p"]
    table = Table("Design and position bias", header)
    for r in (result for result in report.results if not result.unpaired):
        pairs = report.pair_counts.get(r.name)
        design = (pairs.identical, pairs.unfinished) if pairs else (None, r.one_sided_pairs)
        scores = number(r.positions.first), number(r.positions.second)
        table.add(label(r), *(number(count, 0) for count in design), *scores, p_value(r.positions.p))
    asked = {result.kind for result in report.results}
    scoring = [kind.scoring for name, kind in KINDS.items() if name in asked and kind.scoring]
    note = "Identical pairs are kept. The mean answer in each position should not differ; p is from a sign test."
    table.notes = [" ".join([note, *scoring])]
    return table


def _agreement(report: Report, label: Labeller) -> Table:
    header = ["Comparison", "Texts", "Fleiss' κ [95%]", "Texts × raters", "Raw %", "AC1", "α"]
    table = Table("Agreement", header, labels=2)
    reasons = set()
    for result in (result for result in report.results if result.n_pairs):
        # A choice between two texts is one answer, however it is grouped.
        groups = (
            {"candidate": "the choice"} if KINDS[result.kind].joint else GROUP_NAMES | side_names(report.shown(result))
        )
        for group, texts in groups.items():
            a = result.agreement[group]
            kappa = with_interval(*map(number, (a.kappa, a.kappa_low, a.kappa_high)))
            share = f"{a.kappa_texts} of {a.texts}" if a.texts > a.kappa_texts else a.kappa_texts
            basis = f"{share} × {a.kappa_raters}" if a.kappa_texts else UNDEFINED
            if a.texts:
                table.add(label(result), texts, kappa, basis, percent(a.raw), number(a.ac1), number(a.alpha))
            if a.undefined:
                reasons.add(f"κ is undefined where {a.undefined}.")
    table.notes = [
        "Fleiss' κ uses the texts with the commonest number of raters above one, with a bootstrap interval. "
        "Raw agreement, Gwet's AC1 and Krippendorff's α (ordinal for a scale) use all texts.",
        *sorted(reasons),
    ]
    return table
