"""The report and its figures."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse

from annotation.analysis.report import Report, study_report
from annotation.collecting.progress import Progress
from annotation.publishing.publication import protocol_of
from annotation.reporting.findings import findings_of, next_step, ratings_query
from annotation.reporting.plots import coverage_shifts, result_plots
from annotation.reporting.tables import report_tables
from annotation.result import Result
from generation.models import Study
from generation.presentation.figures import render
from generation.presentation.latex import to_latex
from generation.results.coverage import coverage_tables
from generation.tasks.kinds import task_kind
from ugldstudy.dashboard.common import paged, show, study_view, svg
from ugldstudy.dashboard.long_tables import is_long, shortened
from ugldstudy.studies.cache import MAIN, Cached, Parts, caching, read_cached

RESULTS_A_PAGE = 100


@study_view()
def results(request: HttpRequest, study: Study) -> HttpResponse:
    """An outdated report comes without its advice, and without the tables and figures that go into a paper."""
    wave, cached = Progress(protocol_of(study).study).wave_status, read_cached(make_report, study)
    context: dict[str, Any] = {"wave": wave, "cached": cached}
    if outline := cached.part():
        page = paged(request, range(outline["comparisons"]), size=outline["comparisons_a_page"])
        context |= {"page": page, "findings": cached.part(f"findings {page.number}")}
        if cached.is_current:
            context |= {"tables": cached.part("tables"), "outline": outline, "made": _version(cached)}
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
    size = max(1, RESULTS_A_PAGE // len(report.rules))
    return {
        MAIN: {
            "comparisons": len(report.results_of),
            "comparisons_a_page": size,
            "figures": list(plots),
            "next_step": next_step(report),
            "interim": report.interim,
        },
        **{f"findings {number}": page for number, page in zip(count(1), _findings(study, report, size))},
        "tables": _tables(study, report),
        **{f"{name}.svg": render(plot, "svg").decode() for name, plot in plots.items()},
    }


def _findings(study: Study, report: Report, size: int) -> Iterator[str]:
    """In pages of `size` comparisons."""
    names, found = list(report.results_of), findings_of(report)
    context = {"study": study, "report": report, **found}
    for start in range(0, len(names), size):
        own = names[start : start + size]
        answers = [replace(a, findings=[f for f in a.findings if f.result.name in own]) for a in found["answers"]]
        shown = {"claims": found["claims"][start : start + size], "answers": answers}
        yield render_to_string("dashboard/_findings.html", context | shown)


def _tables(study: Study, report: Report) -> str:
    def link(result: Result) -> str:
        return f"{reverse('pairs', args=[study.name])}?{ratings_query(result)}"

    tables = [
        (shortened(table, "The export"), "" if is_long(table) else to_latex(table, name))
        for name, table in report_tables(report, link).items()
    ]
    return render_to_string("dashboard/_tables.html", {"report": report, "tables": tables})
