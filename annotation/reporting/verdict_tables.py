"""The tables that hold claims and verdicts. No other table has one."""

from collections.abc import Sequence

from annotation.analysis.report import Report
from annotation.questions import KINDS
from annotation.questions.base import Labeller, sides_header, state_level, verdict_cell
from annotation.questions.claim_text import describe_goal
from annotation.result import Result
from generation.presentation.tables import Cell, Table, number, with_interval


def claims_table(report: Report) -> Table:
    table = Table("Claims", ["Comparison", "Claim", "Why"], labels=3, prose=2)
    for name, claim in report.claims.items() if report.claim else ():
        own = report.labels[name]
        table.add(
            Cell(own.text, groups=own.groups, short=own.short), Cell(claim, tone=claim), report.claim_reason(name)
        )
    table.notes = [f"The claim is that each candidate is {report.claim}. It holds when all of that is shown."]
    return table


def verdicts_table(report: Report, results: Sequence[Result], label: Labeller) -> Table:
    candidate, reference = sides_header(list(map(report.shown, results)))
    table = Table("Verdicts", ["Comparison", "Pairs", candidate, reference, "Difference", "Verdict"])
    for result in results:
        levels = map(KINDS[result.kind].with_unit, reversed(result.levels))
        pairs = "unpaired" if result.unpaired else f"{result.n_pairs:,}"
        table.add(label(result), pairs, *levels, _change(result), verdict_cell(result.verdict))
    table.notes = [
        f"Difference: {candidate} minus {reference}, in points. {state_level(results)} allow for texts and raters.",
        *(
            f"{report.names.of('question', question)}: {KINDS[rule.kind].state_measure(rule)}; {describe_goal(rule)}."
            for question, rule in report.rules.items()
        ),
    ]
    return table


def attempts_table(report: Report, label: Labeller) -> Table:
    table = Table("Attempts", ["Comparison", "Attempt", "Pairs", "Difference", "Verdict"], labels=2)
    for standing, others, pooled in report.attempts.values():
        for r in [*sorted([standing, *others], key=lambda result: result.attempt or 0), pooled]:
            table.add(label(r), str(r.attempt or "together"), f"{r.n_pairs:,}", _change(r), verdict_cell(r.verdict))
    table.notes = [
        "Each attempt is judged on its own pairs, and the latest verdict stands unless one has missed the goal. "
        "All pairs together get no verdict, since the earlier ones' figures "
        "could be seen when it was decided to add more. Difference: in points."
    ]
    return table


def looks_table(report: Report, label: Labeller) -> Table:
    table = Table("Looks", ["Comparison", "Look", "Date", "Pairs", "z", "Difference", "Verdict"])
    for look, results in report.looks:
        when = str(look.number) if look.complete else f"{look.number}, at closing", f"{look.at:%Y-%m-%d}"
        for r in results:
            assert r.look
            size = f"{r.n_pairs:,} of {r.look.planned_pairs:,}"
            table.add(label(r), *when, size, number(r.look.critical_value), _change(r), verdict_cell(r.verdict))
    table.notes = [
        "Each look as it was recorded. A question keeps its first verdict. The interval uses the critical value z in "
        "place of 1.96, so that all looks together err no more often than one would. Difference: in points, with that "
        "interval. The p-values in other tables do not allow for looks."
    ]
    return table


def _change(result: Result) -> str:
    return with_interval(*(KINDS[result.kind].in_points(value, "+") for value in result.difference.estimate))
