"""Looking at what was generated, and choosing what people will rate."""

from dataclasses import dataclass

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.pairs import as_comparison, choose_comparisons, evaluation_of
from annotation.spec import ComparisonSpec
from generation.coverage import CoverageTable, coverage_tables
from generation.errors import UserError
from generation.models import Condition, Output, Study
from generation.plots import generation_plots, render
from generation.reporting import coverage_table, lexicon_table, outputs_of, steps
from generation.tables import Cell, Table, to_latex
from generation.words import WordMatcher
from ugldstudy.dashboard.access import actor, paged, show, study_view, svg
from ugldstudy.dashboard.generate import require_generation
from ugldstudy.studyfile import check_study_file, settings_of
from ugldstudy.updating import update_study


@dataclass(frozen=True)
class Checkbox(Cell):
    value: int = 0
    checked: bool = False


@study_view()
def review(request: HttpRequest, study: Study) -> HttpResponse:
    require_generation(study)
    if request.method == "POST":
        _choose(request, study)
        return redirect("publish", study.name)
    models = [model.name for model in study.language_models.all()]
    chosen = list(choose_comparisons(evaluation_of(study), study.generation, models).values())
    tables = [(_with_checkboxes(table, chosen), to_latex(coverage_table(table))) for table in coverage_tables(study)]
    return show(request, study, "review", tables=tables, lexicon=lexicon_table(study))


def _with_checkboxes(table: CoverageTable, chosen: list[ComparisonSpec]) -> Table:
    shown = coverage_table(table)
    for cells, row in zip(shown.rows[1:], table.rows, strict=True):  # the first row is the source text
        if not row.condition.is_baseline:
            cells[1] = Checkbox(cells[1].text, value=row.condition.id, checked=as_comparison(row.condition) in chosen)
    return shown


def _choose(request: HttpRequest, study: Study) -> None:
    conditions = Condition.objects.filter(model__study=study).exclude(variant="").select_related("model")
    ticked = [as_comparison(c).model_dump() for c in conditions if str(c.id) in request.POST.getlist("condition")]
    if not ticked:
        raise UserError("Tick at least one condition, to be rated against its baseline.")
    data = settings_of(study)
    kept = {
        key: value
        for key, value in data.get("evaluation", {}).items()
        if key not in ("decoding", "variant", "strengths")
    }
    update_study(study, check_study_file(data | {"evaluation": kept | {"comparisons": ticked}}), actor(request))


class Search(forms.Form):
    q = forms.CharField(label="Containing", required=False, max_length=200)

    def __init__(self, study: Study, query: dict) -> None:
        super().__init__(query)
        conditions = Condition.objects.filter(model__study=study).select_related("model")
        choices = [("", "Any"), *((str(condition.id), condition.full_label) for condition in conditions)]
        self.fields["condition"] = forms.ChoiceField(choices=choices, required=False)


@study_view()
def outputs(request: HttpRequest, study: Study) -> HttpResponse:
    require_generation(study)
    form = Search(study, request.GET)
    found = Output.objects.filter(source__study=study).select_related("source", "condition__model")
    if not form.is_valid():
        found = found.none()
    elif form.cleaned_data["condition"]:
        found = found.filter(condition=form.cleaned_data["condition"])
    found = found.filter(text__icontains=form.cleaned_data.get("q", "")).defer("condition__model__lexicon_tokens")
    page, words = (paged(request, found.order_by("source", "condition", "run")), WordMatcher(study.lexicon.all_forms))
    return show(
        request, study, "outputs", form=form, page=page, rows=[(output, words.spans(output.text)) for output in page]
    )


@study_view()
def source(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    """The paper's Table 6."""
    chosen, words = get_object_or_404(study.sources, number=number), WordMatcher(study.lexicon.all_forms)
    run = request.GET.get("run", "")
    texts = [
        {
            "label": output.condition.full_label,
            "spans": words.spans(output.text),
            "steps": steps(output.pieces, output.entropies, output.gates),
            "word_coverage": output.word_coverage,
            "finish_reason": output.finish_reason,
        }
        for output in outputs_of(chosen, int(run) if run.isdecimal() and len(run) < 6 else 1)
    ]
    return show(
        request,
        study,
        "source",
        source=chosen,
        spans=words.spans(chosen.text),
        texts=texts,
        count=study.sources.count(),
    )


@study_view()
def lexicon(request: HttpRequest, study: Study) -> HttpResponse:
    require_generation(study)
    stored, query = study.lexicon, request.GET.get("q", "").strip().lower()
    entries = stored.uninflected if "bare" in request.GET else stored.entries
    page = paged(
        request, [entry for entry in entries if any(query in form.lower() for form in stored.forms[entry])], size=100
    )
    rows = [(entry, stored.scores.get(entry), stored.forms[entry]) for entry in page]
    return show(request, study, "lexicon", page=page, rows=rows, scored=bool(stored.scores), table=lexicon_table(study))


@study_view()
def figure(request: HttpRequest, study: Study, figure: str) -> HttpResponse:
    if not (plot := generation_plots(study, coverage_tables(study)).get(figure)):
        raise Http404
    return svg(render(plot, "svg"))
