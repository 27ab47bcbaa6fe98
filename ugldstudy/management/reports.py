from annotation.analysis.report import Report
from annotation.reporting.findings import CLAIM_STATES, claims_of, describe_findings, next_step
from annotation.reporting.marks import describe_marked, marked_results
from annotation.reporting.tables import report_tables, result_label
from generation.presentation.formats import to_json
from ugldstudy.management.base import Command


def print_report(command: Command, report: Report, as_json: bool) -> None:
    if as_json:
        command.stdout.write(to_json(report.as_dict()))
        return
    command.print(report.caption(report.title), *(f"{name}: {meaning}" for name, meaning in report.shown_legend), "")
    command.print_tables(report_tables(report).values())
    command.print(*report.cautions, *describe_findings(report))
    for result, marks in marked_results(report):
        command.print(f"{result_label(report, result)}: {describe_marked(report, result)} {marks.grounds}".strip())
    if claims := claims_of(report):
        command.print("", f"The claim is that each candidate is {report.claim}.")
        command.print(*(f"{label}: it {CLAIM_STATES[claim]}. {reason}" for label, claim, reason in claims))
    if report.planted:
        command.print("", "What was planted:", *report.planted)
    if report.frozen_plan:
        command.print(report.frozen_plan)
    if report.progress and report.ratings:
        command.print(f"Next: {next_step(report)}")
