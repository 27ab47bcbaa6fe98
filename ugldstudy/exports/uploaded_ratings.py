"""`analyze` for an uploaded file. Each step is a task, since a large file takes longer than a request may."""

import io
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Length
from django.template.loader import render_to_string
from django.utils import timezone

from annotation.analysis.report import Report, file_report
from annotation.ratings_files import follow_recipe
from annotation.ratings_files.advice import draft_for, examples_of, needs_key
from annotation.ratings_files.guess import guess_recipe
from annotation.ratings_files.in_the_form import in_the_form
from annotation.ratings_files.recipe import Recipe
from annotation.ratings_files.table import open_table, unpacked
from annotation.reporting.grid import grid_of
from annotation.reporting.tables import report_tables, table_sections
from annotation.size import run_if_small
from generation.bulk import delete_in_turns
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.workbooks import WORKBOOK_SUFFIXES, each_sheet
from generation.models import Task
from generation.presentation.archive import write_zip
from generation.presentation.latex_tables import to_latex
from generation.tasks.kinds import TaskKind, task_kind
from generation.tasks.worker import Run
from ugldstudy.exports.files import export_report
from ugldstudy.exports.stored import store_export
from ugldstudy.models import RatingsUpload

KEPT_FOR = timedelta(days=7)
BYTES_A_ROW = 17  # few, since a workbook or a zip is compressed
MAX_COLUMNS_SHOWN = 500


@task_kind("outline-ratings")
def outline(run: Run, upload: int, sheet: str) -> dict[str, Any]:
    """What the page needs to ask what each column is. Among several sheets, it asks first which is meant."""
    file = _file(upload)
    sheets = [one.sheet for one in each_sheet(file, "all")] if file.suffix in WORKBOOK_SUFFIXES else []
    if len(sheets) > 1 and not sheet:
        return {"sheets": sheets}
    table = open_table([file], Recipe(sheet=sheet or None), Reading())
    guess = None if needs_key(table) else guess_recipe(table, Recipe())
    places = range(len(table.names))[:MAX_COLUMNS_SHOWN]
    return {
        "sheets": sheets,
        "rows": len(table.rows),
        "platform": table.platform and table.platform.name,
        "columns": [{"name": table.reference(place), "examples": examples_of(table, place)} for place in places],
        "guess": guess and {"columns": guess.columns, "across": guess.across, "baseline": guess.baseline},
        "draft": draft_for(table) if needs_key(table) else "",
    }


@task_kind("analyse-ratings")
def analyse(run: Run, upload: int, typed: dict[str, Any], recipe: dict[str, Any]) -> dict[str, Any]:
    """`typed` is only kept, so that the form can be shown again as it was sent."""
    report, summary, command = _report(upload, recipe)
    report.cautions = list(map(in_the_form, report.cautions))
    context = {
        "report": report,
        **grid_of(report),
        **table_sections({name: (table, to_latex(table, name)) for name, table in report_tables(report).items()}),
    }
    return {"html": render_to_string("analyze/_report.html", context), "summary": summary, "command": command}


@task_kind("export-ratings")
def export(run: Run, upload: int, recipe: dict[str, Any]) -> dict[str, Any]:
    archive = io.BytesIO()
    write_zip(export_report(_report(upload, recipe)[0], [_file(upload)]), archive)
    return {"bytes": store_export(run, archive)}


def tasks_for(upload: RatingsUpload, kind: TaskKind) -> QuerySet[Task]:
    return kind.tasks(None).filter(arguments__upload=upload.pk)


def begin(kind: TaskKind, upload: RatingsUpload, **arguments: Any) -> Task:
    """The same question about the same file is answered once."""
    arguments["upload"] = upload.pk
    for earlier in tasks_for(upload, kind).defer("result"):
        if earlier.arguments == arguments:
            return earlier
    task = kind.queue(None, **arguments)
    size = RatingsUpload.objects.values_list(Length("data"), flat=True).get(pk=upload.pk)
    run_if_small(task, size // BYTES_A_ROW)
    return task


def forget(upload: RatingsUpload) -> None:
    delete_in_turns(_all_tasks().filter(arguments__upload=upload.pk))
    upload.delete()


def forget_old_analyses() -> None:
    """Also what is left of those whose account is gone."""
    RatingsUpload.objects.filter(key_for=None, created_at__lt=timezone.now() - KEPT_FOR).only("pk").delete()
    known = list(_all_tasks().values_list("pk", "arguments__upload"))
    kept = set(RatingsUpload.objects.values_list("pk", flat=True))
    if orphans := [task for task, upload in known if upload not in kept]:
        delete_in_turns(Task.objects.filter(pk__in=orphans))


def _all_tasks() -> QuerySet[Task]:
    return Task.objects.filter(kind__in=[outline.name, analyse.name, export.name])


def _file(upload: int) -> InputFile:
    stored = RatingsUpload.objects.get(pk=upload)
    return InputFile(stored.name, bytes(stored.data))


def _report(upload: int, settings: dict[str, Any]) -> tuple[Report, str, str]:
    file = _file(upload)
    recipe = replace(Recipe(**settings), key=_file(settings["key"]) if settings["key"] else None)
    try:
        read = follow_recipe([file], recipe)
        report = file_report(file.name, read, recipe)
    except UserError as error:
        raise UserError(in_the_form(error.message)) from None
    members = [member.name for member in unpacked(file, Reading())]
    return report, in_the_form(read.summary), recipe.command(members if members[1:] else [file.name])
