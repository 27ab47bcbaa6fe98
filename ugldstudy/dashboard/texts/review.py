"""The trade-off and the coverage tables, and choosing what people will rate."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.comparisons import describe_design
from annotation.design.display_names import display_names
from annotation.design.evaluation import evaluation_of, names_systems
from annotation.design.texts import queue_scoring, score_study
from annotation.design.treatments import treatments_of
from generation.errors import UserError
from generation.models import Condition, Study
from generation.presentation.figures import render
from generation.results.coverage import coverage_tables
from generation.results.exports import coverage_latex
from generation.results.plots import generation_plots
from generation.results.reach import describe_reach
from generation.results.tables import condition_label, coverage_table, lexicon_table
from generation.tasks.progress import live_workers, writing_progress
from ugldstudy.dashboard.common import actor, require_generation, show, study_view, svg
from ugldstudy.dashboard.texts.scores import trade_off_section
from ugldstudy.studies.cache import read_cached
from ugldstudy.studies.snapshot import settings_of
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study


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
    writing = writing_progress(study) if study.generates else None
    task = score_study.tasks(study).last()  # read first, so that the scores of one that has ended are all there
    context: dict[str, Any] = {"task": task, "writing": writing, "workers": live_workers()}
    if (writing and (writing.active or not writing.done)) or (task and task.is_open):
        return show(request, study, "review", **context)  # any figure would be outdated at once
    cached = read_cached(trade_off_section, study)
    context |= {"cached": cached, "scores": cached.current, "design": "".join(describe_design(study)[-1:])}
    if study.generates:
        context |= _coverage(study) | {"choices": _choices(study, (cached.current or {}).get("advice", {}))}
    return show(request, study, "review", **context)


def _coverage(study: Study) -> dict[str, Any]:
    names = display_names(study)
    tables = [(coverage_table(table, names), coverage_latex(table, names)) for table in coverage_tables(study)]
    return {"tables": tables, "lexicon": lexicon_table(study), "reach": list(describe_reach(study, names))}


def _choices(study: Study, advice: Mapping[str, str]) -> list[tuple[int, str, bool, str]]:
    """Conditions are ticked only in the paper's design, in which each meets its own baseline."""
    if names_systems(evaluation_of(study), study.imported_systems):
        return []
    chosen, names = treatments_of(study), display_names(study)
    conditions = _steered(study).order_by("model", "-task", "decoding", "id")
    several = len({condition.cell[:3] for condition in conditions}) > 1

    def label(own: Condition) -> str:
        home = f"{names.home(own.model.name, own.task)}, {own.decoding}, " if several else ""
        return home + condition_label(own, names)

    return [(own.pk, label(own), own.cell in chosen, advice.get(str(own.pk), "")) for own in conditions]


def _steered(study: Study) -> QuerySet[Condition]:
    conditions = Condition.objects.filter(model__study=study).exclude(variant="").select_related("model")
    return conditions.defer("model__lexicon_tokens", "model__other_tokens")


def _choose(request: HttpRequest, study: Study) -> None:
    require_generation(study)
    ticked = [c.cell._asdict() for c in _steered(study) if str(c.id) in request.POST.getlist("condition")]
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
