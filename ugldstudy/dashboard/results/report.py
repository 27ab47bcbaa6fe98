"""The report and its figures."""

from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import mark_safe

from annotation.analysis.report import study_report
from annotation.collecting.progress import Progress
from annotation.publishing.publication import protocol_of
from annotation.reporting.findings import findings_of, next_step
from annotation.reporting.plots import coverage_shifts, result_plots
from annotation.reporting.tables import report_tables
from annotation.result import Result
from generation.models import Study
from generation.presentation.figures import render
from generation.presentation.latex import to_latex
from generation.results.coverage import coverage_tables
from ugldstudy.dashboard.common import show, study_view, svg
from ugldstudy.studies.cache import cached


@study_view()
def results(request: HttpRequest, study: Study) -> HttpResponse:
    wave = Progress(protocol_of(study).study).wave_status
    return show(request, study, "results", wave=wave, findings=mark_safe(cached(study, "findings", _findings)))


def _findings(study: Study) -> str:
    """As HTML, the same for every reader. Empty until a pair has all its ratings."""
    report = study_report(protocol_of(study))
    if not report.ratings:
        return ""

    def link(result: Result) -> str:
        return (
            reverse("pairs", args=[study.name])
            + "?"
            + urlencode({"comparison": result.name, "question": result.question})
        )

    context = {
        "study": study,
        "report": report,
        "next_step": next_step(report),
        **findings_of(report),
        "tables": [(table, to_latex(table, name)) for name, table in report_tables(report, link).items()],
        "figures": list(result_plots(report, _shifts(study))),
    }
    return render_to_string("dashboard/_findings.html", context)


@study_view()
def figure(request: HttpRequest, study: Study, figure: str) -> HttpResponse:
    def draw(study: Study) -> str:
        shifts = _shifts(study) if figure == "coverage-fluency" else {}
        if not (plot := result_plots(study_report(protocol_of(study)), shifts).get(figure)):
            raise Http404
        return render(plot, "svg").decode()

    return svg(cached(study, f"{figure}.svg", draw).encode())


def _shifts(study: Study) -> dict[str, float]:
    return coverage_shifts(protocol_of(study), coverage_tables(study))
