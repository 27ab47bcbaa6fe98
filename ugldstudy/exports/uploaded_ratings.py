"""`analyze` for an uploaded file. Each step is an errand, since a large file takes longer than a request may."""

import io
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Length
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.text import Truncator

from annotation.analysis.report import Report, file_report
from annotation.ratings_files import follow_recipe
from annotation.ratings_files.guessing import draft_for, guess_recipe, needs_key
from annotation.ratings_files.recipe import Recipe
from annotation.ratings_files.table import RatingsTable, open_table
from annotation.reporting.findings import answers_of
from annotation.reporting.tables import report_tables
from generation.bulk import delete_in_turns
from generation.inputs.files.grids import WORKBOOK_SUFFIXES, each_sheet
from generation.inputs.files.inputs import InputFile, Reading
from generation.models import Errand
from generation.presentation.latex import to_latex
from generation.presentation.saving import write_zip
from generation.tasks import queue
from generation.tasks.worker import Run
from ugldstudy.exports.files import export_report
from ugldstudy.exports.stored import store_export
from ugldstudy.models import RatingsUpload

KEPT_FOR = timedelta(days=7)
SMALL_BYTES = 100_000  # analysed within the request. A workbook or a zip of this size holds ten times as much
MAX_COLUMNS_SHOWN = 500


def outline(run: Run, upload: int, sheet: str) -> dict[str, Any]:
    """What the page needs to ask what each column is. Among several sheets, it asks first which is meant."""
    file = _file(upload)
    sheets = [one.sheet for one in each_sheet(file, "all")] if file.suffix in WORKBOOK_SUFFIXES else []
    if len(sheets) > 1 and not sheet:
        return {"sheets": sheets}
    table = open_table(file, Recipe(sheet=sheet or None), Reading())
    guess = Recipe() if needs_key(table) else guess_recipe(table, Recipe())
    return {
        "sheets": sheets,
        "rows": len(table.rows),
        "platform": table.platform and table.platform.name,
        "columns": [_describe(table, place) for place in range(len(table.names))[:MAX_COLUMNS_SHOWN]],
        "guess": {"columns": guess.columns, "across": guess.across, "baseline": guess.baseline},
        "draft": draft_for(table) if needs_key(table) else "",
    }


def analyse(run: Run, upload: int, typed: dict[str, Any], recipe: dict[str, Any]) -> dict[str, Any]:
    """`typed` is only kept, so that the form can be shown again as it was sent."""
    report, summary, command = _report(upload, recipe)
    context = {
        "report": report,
        "answers": answers_of(report),
        "tables": [(table, to_latex(table, name)) for name, table in report_tables(report).items()],
    }
    return {"html": render_to_string("analyze/_report.html", context), "summary": summary, "command": command}


def export(run: Run, upload: int, recipe: dict[str, Any]) -> dict[str, Any]:
    archive = io.BytesIO()
    write_zip(export_report(_report(upload, recipe)[0], _file(upload).sha256), archive)
    return {"bytes": store_export(run, archive)}


def errands_for(upload: RatingsUpload, work: queue.Work) -> QuerySet[Errand]:
    return queue.errands_of(work, None).filter(arguments__upload=upload.pk)


def begin(work: queue.Work, upload: RatingsUpload, **arguments: Any) -> Errand:
    """The same question about the same file is answered once."""
    arguments["upload"] = upload.pk
    for earlier in errands_for(upload, work).defer("result"):
        if earlier.arguments == arguments:
            return earlier
    errand = queue.queue(work, None, **arguments)
    if RatingsUpload.objects.alias(size=Length("data")).filter(pk=upload.pk, size__lte=SMALL_BYTES).exists():
        queue.run_here(errand)
    return errand


def forget(upload: RatingsUpload) -> None:
    delete_in_turns(_all_errands().filter(arguments__upload=upload.pk))
    upload.delete()


def forget_old_analyses() -> None:
    """Also what is left of those whose account is gone."""
    RatingsUpload.objects.filter(key_for=None, created_at__lt=timezone.now() - KEPT_FOR).only("pk").delete()
    known = list(_all_errands().values_list("pk", "arguments__upload"))
    kept = set(RatingsUpload.objects.values_list("pk", flat=True))
    if orphans := [errand for errand, upload in known if upload not in kept]:
        delete_in_turns(Errand.objects.filter(pk__in=orphans))


def _all_errands() -> QuerySet[Errand]:
    return Errand.objects.filter(work__startswith=f"{__name__}.")


def _file(upload: int) -> InputFile:
    stored = RatingsUpload.objects.get(pk=upload)
    return InputFile(stored.name, bytes(stored.data))


def _describe(table: RatingsTable, place: int) -> dict[str, str]:
    examples = list(dict.fromkeys(Truncator(" ".join(cell.split())).chars(35) for cell in table.sample(place)[:50]))
    return {"name": table.reference(place), "examples": " · ".join(examples[:3])}


def _report(upload: int, settings: dict[str, Any]) -> tuple[Report, str, str]:
    file = _file(upload)
    recipe = replace(Recipe(**settings), key=_file(settings["key"]) if settings["key"] else None)
    read = follow_recipe(file, recipe, file.name)
    report = file_report(file.name, read, recipe.margin, recipe.contrasts, recipe.measure, recipe.margins)
    return report, read.summary, recipe.command(file.name)
