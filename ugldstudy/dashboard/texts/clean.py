"""Trimming the texts, and leaving sources out."""

from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design import cleaning
from annotation.design.evaluation import evaluation_of
from annotation.design.texts import try_trimming
from generation.errors import UserError
from generation.models import Study
from generation.scoring.trimming import CUTS, LABELS, TRIMS, difference
from generation.spec import MAX_LEFT_OUT_REASON
from ugldstudy.dashboard.common import actor, paged, show, study_view
from ugldstudy.studies.update import set_trimming


class SourceForm(forms.Form):
    number = forms.IntegerField()


@study_view()
def trimming(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        rule = [cut for cut in TRIMS if cut in request.POST.getlist("cut")]
        if "preview" in request.POST:
            return redirect(f"{request.path}?{urlencode({'preview': 1, 'cut': rule}, doseq=True)}")
        set_trimming(study, rule, actor(request))
        messages.success(request, "Annotators will see the texts trimmed." if rule else "Trimming is off.")
        return redirect(request.path)
    saved = [cut for cut in TRIMS if cut in evaluation_of(study).trim]
    tried = [cut for cut in TRIMS if cut in request.GET.getlist("cut")]
    rule = tried if "preview" in request.GET else saved or CUTS
    texts = try_trimming(study, rule)
    page = paged(
        request, sorted(((text, own) for _, text, own in texts if own.cuts), key=lambda cut: cut[0].source.number)
    )
    context = {
        "cuts": [(cut, LABELS[cut], cut in rule) for cut in TRIMS],
        "rule": rule,
        "saved": saved,
        "table": cleaning.trimming_table(texts, rule),
        "rows": [(text.source, difference(text.text, trimmed.text)) for text, trimmed in page],
    }
    return show(request, study, "trimming", page=page, **context)


@study_view()
def leaving_out(request: HttpRequest, study: Study) -> HttpResponse:
    if not study.has_sources:
        raise UserError("This study's pairs came ready-made, so there are no sources to leave out.")
    if (form := SourceForm(request.POST or None)).is_valid():
        number = form.cleaned_data["number"]
        if request.POST.get("action") == "bring-back":
            cleaning.bring_back(study, number, actor(request))
            messages.success(request, f"Source {number} is back.")
        else:
            cleaning.leave_out(study, number, request.POST.get("reason", ""), actor(request))
            messages.success(request, f"Source {number} is left out for all systems.")
        return redirect(f"{request.get_full_path()}#source-{number}")
    page = paged(request, study.sources.filter(tuning=False), size=20)
    context = {
        "rows": cleaning.blind_texts(study, page),
        "left_out": study.sources.exclude(left_out="").count(),
        "tuning": study.sources.filter(tuning=True).count(),
        "longest": MAX_LEFT_OUT_REASON,
    }
    return show(request, study, "leaving_out", page=page, **context)
