"""The files that a report contributes to an export. Annotators appear under pseudonyms only."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.db.models import F
from django.template.loader import render_to_string

from annotation.analysis.columns import as_csv_row
from annotation.analysis.recorded_looks import pages_counted
from annotation.analysis.report import SIMULATED, Report
from annotation.collecting.amendments import version_seen
from annotation.collecting.page_forms import item_page
from annotation.collecting.ratings import Rating
from annotation.collecting.waves import opened_pairs
from annotation.design.randomisation import Item
from annotation.models import Page, Protocol
from annotation.paying.roster import Entry
from annotation.reporting.grid import grid_of
from annotation.reporting.marks import marks_sheets
from annotation.reporting.plots import result_plots
from annotation.reporting.recompute_plan import LOOK_COLUMNS, recompute_script
from annotation.reporting.tables import UNPRINTED, report_tables, table_sections
from annotation.result import SystemResult
from annotation.wording import direction
from generation.presentation.figures import figure_files
from generation.presentation.formats import ExportFile, csv_file, jsonl_file, text_file, to_json, workbook_file
from generation.presentation.latex_tables import to_latex

Rows = list[Sequence[Any]]  # the first is the header
PAIR_COLUMNS = (
    *("comparison", "pair", "questionnaire", "source", "baseline", "treatment", "baseline_first", "origin"),
    *("contrast", "reference", "candidate", "wave", "withdrawn"),
)


def report_files(report: Report, shifts: Mapping[str, float], more_sheets: Mapping[str, Rows]) -> Iterator[ExportFile]:
    """What a study and a ratings file have in common. Each of `more_sheets` is also written as CSV."""
    sheets: dict[str, Rows] = {
        "results": _result_rows(report),
        "systems": [[field.name for field in fields(SystemResult)], *map(astuple, report.systems)],
        "ratings": rating_rows(report.ratings),
        **marks_sheets(report),
        **more_sheets,
    }
    if report.simulated:
        sheets = {
            name: [(*rows[0], "simulated"), *((*row, SIMULATED) for row in rows[1:])] for name, rows in sheets.items()
        }
    yield text_file("results.json", to_json(report.as_dict()))
    yield from (csv_file(f"{name}.csv", rows[0], rows[1:]) for name, rows in sheets.items())
    yield workbook_file("study.xlsx", sheets)

    tables, plots = report_tables(report), result_plots(report, shifts)
    yield from (
        text_file(f"tables/{name}.tex", to_latex(tables[name], name)) for name in tables if name not in UNPRINTED
    )
    yield from figure_files(plots)
    context = {
        "title": report.caption(report.title),
        "report": report,
        **table_sections({name: (table, "") for name, table in tables.items()}),
        **grid_of(report),
        "stylesheet": stylesheet(),
    }
    yield text_file("report.html", render_to_string("export/report.html", context))
    yield text_file("recompute.py", recompute_script(report))


def study_sheets(protocol: Protocol, report: Report, roster: Sequence[Entry]) -> dict[str, Rows]:
    annotator_columns = (
        "annotator",
        "standing",
        "exclusion",
        "questionnaires",
        "minutes",
        "median_page_seconds",
        "attention_failures",
        "gold_failures",
        "flags",
        "version",
        "agreement",
        "strictness",
    )
    annotators = [
        (
            *(entry.annotator.pseudonym, entry.standing, entry.annotator.exclusion, entry.finished),
            *(entry.minutes, entry.median_seconds, entry.failures["attention"], entry.failures["gold"]),
            ", ".join(entry.flags),
            version_seen(entry.annotator, report.amendments),
            *(entry.among_others.agreement, entry.among_others.strictness),
        )
        for entry in roster
    ]
    return {
        "ratings_uncounted": _uncounted_rows(report),
        "pairs": [PAIR_COLUMNS, *_pair_rows(protocol)],
        "annotators": [annotator_columns, *annotators],
        **(
            {"looks": [LOOK_COLUMNS, *pages_counted(protocol, (look for look, _ in report.looks))]}
            if report.waves
            else {}
        ),
    }


def questionnaire_files(protocol: Protocol) -> Iterator[ExportFile]:
    mark = {"simulated": SIMULATED} if protocol.simulated else {}
    yield jsonl_file("pairs.jsonl", (dict(zip(PAIR_COLUMNS, row, strict=True)) | mark for row in _pair_rows(protocol)))
    page = Page.objects.filter(questionnaire__protocol=protocol).order_by(
        F("withdrawn_by").asc(nulls_first=True), "id"
    )[0]
    beginning = protocol.spec.show_beginning and page.questionnaire.page_set.continues
    context = {
        "words": protocol.words,
        "spec": protocol.spec,
        "simulated": protocol.simulated,
        "page": item_page(protocol, Item("rated", page.pk, page.order), beginning),
        "direction": direction(protocol.words["language"]),
        "stylesheet": stylesheet(),
    }
    yield text_file("questionnaire.html", render_to_string("export/questionnaire.html", context))


def rating_rows(ratings: Sequence[Rating]) -> Rows:
    """A column that most studies do without is there only if some rating needs it. Marks have their own file."""
    usual = Rating._field_defaults
    names = [
        name
        for name in Rating._fields[:-1]
        if name not in usual or any(getattr(r, name) != usual[name] for r in ratings)
    ]
    return [names, *map(attrgetter(*names), ratings)]


def _uncounted_rows(report: Report) -> Rows:
    rows, after = rating_rows([rating for rating, _ in report.uncounted]), Rating._fields.index("answer") + 1
    reasons = ["reason", *(why for _, why in report.uncounted)]
    return [(*row[:after], why, *row[after:]) for row, why in zip(rows, reasons, strict=True)]


def stylesheet() -> str:
    return Path(str(finders.find("site.css"))).read_text(encoding="utf-8")


def _result_rows(report: Report) -> Rows:
    records = [as_csv_row(report.entry(result), interim=report.interim) for result in report.results]
    header = tuple(records[0]) if records else ("name", "question")
    return [header, *(tuple(record.values()) for record in records)]


def _pair_rows(protocol: Protocol) -> Iterator[tuple]:
    """A row for each comparison on each page, with its reference as the baseline and its candidate as the treatment."""
    for comparison, (page, reference, candidate) in opened_pairs(protocol):
        questionnaire, reference_first = (
            page.questionnaire,
            page.order.index(reference.slot) < page.order.index(candidate.slot),
        )
        yield (
            *(comparison.page_set.name, page.name, questionnaire.number, page.source_text, reference.words),
            *(candidate.words, reference_first, page.source.origin),
            *(comparison.name, comparison.reference, comparison.candidate),
            *(questionnaire.wave, page.withdrawn_by_id is not None),
        )
