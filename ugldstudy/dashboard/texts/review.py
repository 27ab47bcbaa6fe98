"""The trade-off and the coverage tables, and choosing what people will rate."""

from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.display_names import display_names
from annotation.design.evaluation import evaluation_of, names_systems
from annotation.design.texts import queue_scoring, score_study
from annotation.design.treatments import treatments_of
from generation.errors import UserError
from generation.models import Condition, GridCell, Study
from generation.presentation.figures import render
from generation.presentation.names import Names
from generation.presentation.tables import Cell, Table
from generation.results.coverage import CoverageTable, coverage_tables
from generation.results.exports import coverage_latex
from generation.results.plots import generation_plots
from generation.results.reach import describe_reach
from generation.results.tables import coverage_table, lexicon_table
from generation.tasks.progress import live_workers
from ugldstudy.dashboard.common import actor, require_generation, show, study_view, svg
from ugldstudy.dashboard.texts.scores import trade_off_section
from ugldstudy.studies.cache import read_cached
from ugldstudy.studies.snapshot import settings_of
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study


@dataclass(frozen=True)
class Checkbox(Cell):
    value: int = 0
    checked: bool = False


@study_view()
def review(request: HttpRequest, study: Study) -> HttpResponse:
    action = request.POST.get("action")
    if action == "score":
        queue_scoring(study, after_texts=True)
    elif action == "cancel":
        score_study.cancel(study)
    elif request.method == "POST":
        _choose(request, study)
        return redirect("publish", study.name)
    if action:
        return redirect(request.path)
    task = score_study.tasks(study).last()  # read first, so that the scores of one that has ended are all there
    context: dict[str, Any] = {"task": task, "workers": live_workers()}
    if not (task and task.is_open):
        cached = read_cached(trade_off_section, study)
        context |= {"cached": cached, "scores": cached.current}
    return show(request, study, "review", **context, **(_coverage(study) if study.generates else {}))


def _coverage(study: Study) -> dict[str, Any]:
    """Conditions are ticked only in the paper's design, in which each meets its own baseline."""
    ticking = not names_systems(evaluation_of(study), study.imported_systems)
    chosen = treatments_of(study) if ticking else []
    names = display_names(study)
    tables = [
        (
            _with_checkboxes(table, chosen, names) if ticking else coverage_table(table, names),
            coverage_latex(table, names),
        )
        for table in coverage_tables(study)
    ]
    reach = list(describe_reach(study, names))
    return {"tables": tables, "ticking": ticking, "lexicon": lexicon_table(study), "reach": reach}


def _with_checkboxes(table: CoverageTable, chosen: list[GridCell], names: Names) -> Table:
    shown = coverage_table(table, names)
    for cells, row in zip(shown.rows[1:], table.rows, strict=True):  # the first row is the source text
        if not row.condition.is_baseline:
            cells[1] = Checkbox(cells[1].text, value=row.condition.id, checked=row.condition.cell in chosen)
    return shown


def _choose(request: HttpRequest, study: Study) -> None:
    require_generation(study)
    conditions = Condition.objects.filter(model__study=study).exclude(variant="").select_related("model")
    ticked = [c.cell._asdict() for c in conditions if str(c.id) in request.POST.getlist("condition")]
    if not ticked:
        raise UserError("Tick at least one condition, to be rated against its baseline.")
    data = settings_of(study)
    kept = {
        key: value
        for key, value in data.get("evaluation", {}).items()
        if key not in ("decoding", "variant", "strengths")
    }
    update_study(study, check_study_file(data | {"evaluation": kept | {"comparisons": ticked}}), actor(request))


@study_view()
def figure(request: HttpRequest, study: Study, figure: str) -> HttpResponse:
    if not (plot := generation_plots(study, coverage_tables(study)).get(figure)):
        raise Http404
    return svg(render(plot, "svg"))
