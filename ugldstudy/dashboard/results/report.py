"""The report and its figures."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse

from annotation.analysis.report import Report, study_report
from annotation.collecting.progress import Progress
from annotation.paying.ledger import build_ledger
from annotation.publishing.publication import protocol_of
from annotation.reporting.findings import next_step
from annotation.reporting.grid import grid_of, ratings_query
from annotation.reporting.plots import coverage_shifts, result_plots
from annotation.reporting.tables import report_tables, table_sections
from annotation.result import Result
from generation.models import Study
from generation.presentation.figures import render
from generation.presentation.latex_tables import to_latex
from generation.results.coverage import coverage_tables
from generation.tasks.kinds import task_kind
from ugldstudy.dashboard.common import paged, show, study_view, svg
from ugldstudy.dashboard.long_tables import is_long, shortened
from ugldstudy.studies.cache import MAIN, Cached, Parts, caching, read_cached

RESULTS_A_PAGE = 150


@study_view()
def results(request: HttpRequest, study: Study) -> HttpResponse:
    """An outdated report comes without its advice, and without the tables and figures that go into a paper."""
    cached = read_cached(make_report, protocol_of(study).study)
    context: dict[str, Any] = {"wave": Progress(study).wave_status, "cached": cached}
    if outline := cached.part():
        query = request.GET.get("q", "").strip()
        found = [place for place, label in enumerate(outline["labels"]) if query.casefold() in label.casefold()]
        page = paged(request, found, size=outline["rows_a_page"])
        context |= {"outline": outline, "query": query, "page": page, "more": cached.part("more")}
        context["body"] = "".join(cached.parts([f"row {place}" for place in page]))
        if cached.is_current:
            context |= {"tables": cached.part("tables"), "made": _version(cached)}
        if not outline["interim"] and study.protocol.spec.pay.hourly and not study.simulated:
            context["unpaid"] = sum(bool(line.due) for line in build_ledger(study.protocol).lines)
    return show(request, study, "results", **context)


@study_view()
def figure(request: HttpRequest, study: Study, figure: str) -> HttpResponse:
    """An outdated figure is given only to the page that it belongs to, which names it by `made`."""
    cached = read_cached(make_report, protocol_of(study).study)
    if not (cached.is_current or request.GET.get("made") == _version(cached)):
        return redirect("results", study.name)
    if not (drawing := cached.part(f"{figure}.svg")):
        raise Http404
    return svg(drawing.encode())


def _version(cached: Cached) -> str:
    return f"{cached.at:%Y%m%d%H%M%S%f}" if cached.at else "none"


@task_kind("report")
@caching
def make_report(study: Study) -> Parts:
    """As HTML and SVG. There is no outline until a pair has all its ratings."""
    report = study_report(study.protocol)
    if not report.ratings:
        return {MAIN: None}
    plots = result_plots(report, coverage_shifts(study.protocol, coverage_tables(study)))
    context = {"study": study, "report": report, **grid_of(report)}
    rows = (render_to_string("results/_row.html", context | {"row": row}) for row in context["rows"])
    return {
        MAIN: {
            **{name: context[name] for name in ("headline", "many")},
            "head": render_to_string("results/_head.html", context),
            "labels": [row.label for row in context["rows"]],
            "rows_a_page": max(1, RESULTS_A_PAGE // len(report.rules)),
            "figures": list(plots),
            "next_step": next_step(report),
            "interim": report.interim,
        },
        **{f"row {place}": " ".join(row.split()) for place, row in enumerate(rows)},
        "more": render_to_string("results/_more.html", context),
        "tables": _tables(study, report),
        **{f"{name}.svg": render(plot, "svg").decode() for name, plot in plots.items()},
    }


def _tables(study: Study, report: Report) -> str:
    def link(result: Result) -> str:
        return f"{reverse('pairs', args=[study.name])}?{ratings_query(result)}"

    shown = {
        name: (shortened(table, "The export's report"), "" if is_long(table) else to_latex(table, name))
        for name, table in report_tables(report, link).items()
    }
    return render_to_string("results/_tables.html", {"report": report, **table_sections(shown)})
