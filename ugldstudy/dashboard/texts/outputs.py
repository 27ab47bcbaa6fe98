"""Reading a study's texts and its lexicon."""

import unicodedata

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotation.design.display_names import display_names
from generation.inputs.words import WordMatcher
from generation.models import Condition, Study, Text
from generation.results.tables import full_label, generated_for, lexicon_table
from ugldstudy.dashboard.common import paged, require_generation, show, study_view


class Search(forms.Form):
    q = forms.CharField(label="Containing", required=False, max_length=200)

    def __init__(self, study: Study, query: dict) -> None:
        super().__init__(query)
        conditions = Condition.objects.filter(model__study=study).select_related("model")
        names = display_names(study)
        self.labels = {str(condition.id): full_label(condition, names) for condition in conditions}
        self.fields["condition"] = forms.ChoiceField(choices={"": "Any"} | self.labels, required=False)


@study_view()
def outputs(request: HttpRequest, study: Study) -> HttpResponse:
    require_generation(study)
    form = Search(study, request.GET)
    found = Text.objects.filter(system__study=study, system__condition__isnull=False)
    if not form.is_valid():
        found = found.none()
    elif form.cleaned_data["condition"]:
        found = found.filter(system__condition=form.cleaned_data["condition"])
    found = found.order_by("source", "system__condition", "run")
    if query := _folded(form.cleaned_data.get("q", "")):  # here, because SQLite knows the capitals of ASCII only
        texts = found.values_list("id", "text").iterator()
        page = paged(request, [number for number, text in texts if query in _folded(text)])
    else:
        page = paged(request, found.values_list("id", flat=True))
    shown = found.filter(pk__in=list(page)).select_related("source", "trace", "system__condition__model")
    shown = shown.defer("system__condition__model__lexicon_tokens")
    words = WordMatcher(study.lexicon.all_forms)
    rows = [(output, form.labels[str(output.system.condition_id)], words.spans(output.text)) for output in shown]
    return show(request, study, "outputs", form=form, page=page, rows=rows)


def _folded(text: str) -> str:
    """Without case: ß is ss, and the four Turkish letters for i are one."""
    return unicodedata.normalize("NFC", text.casefold()).replace("i\N{COMBINING DOT ABOVE}", "i").replace("ı", "i")


@study_view()
def source(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    """The paper's Table 6."""
    if not study.has_sources:
        raise Http404
    chosen, names = get_object_or_404(study.sources, number=number), display_names(study)
    words, run = WordMatcher(study.lexicon.all_forms if study.has_lexicon else ()), request.GET.get("run", "")
    generated = generated_for(chosen, int(run) if run.isdecimal() and len(run) < 6 else 1)
    imported = chosen.texts.filter(system__in=study.imported_systems).select_related("system").order_by("system")
    labelled = [(full_label(condition, names), text) for condition, text in generated]
    labelled += [(names.of("system", text.system.name), text) for text in imported]
    texts = [
        {"label": label, "id": text.pk, "spans": words.spans(text.text)}
        | {name: getattr(text, name) for name in ("fair_coverage", "finish_reason")}
        | {"word_coverage": words.coverage(text.text) if study.has_lexicon else None}
        for label, text in labelled
    ]
    context = {"spans": words.spans(chosen.text), "texts": texts, "count": study.sources.count()}
    return show(request, study, "source", source=chosen, **context)


@study_view()
def lexicon(request: HttpRequest, study: Study) -> HttpResponse:
    require_generation(study)
    stored, query = study.lexicon, _folded(request.GET.get("q", "").strip())
    entries = stored.uninflected if "bare" in request.GET else stored.entries
    page = paged(
        request, [entry for entry in entries if any(query in _folded(form) for form in stored.forms[entry])], size=100
    )
    rows = [(entry, stored.scores.get(entry), stored.forms[entry]) for entry in page]
    return show(request, study, "lexicon", page=page, rows=rows, scored=bool(stored.scores), table=lexicon_table(study))
