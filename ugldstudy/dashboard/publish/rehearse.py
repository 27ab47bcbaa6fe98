"""Rehearsing a study: a small rehearsal at once, and a large one on a worker."""

from dataclasses import fields

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.rehearsal import Crowd, count_pages, queue_rehearsal, run_rehearsal
from annotation.size import is_small
from generation.errors import UserError
from generation.models import Errand, Study
from generation.tasks import queue
from generation.tasks.progress import live_workers
from ugldstudy.dashboard.common import actor, show, study_view

SMALL_PAGES = 500  # a second or two


class CrowdForm(forms.Form):
    def __init__(self, data: dict | None) -> None:
        super().__init__(data)
        for field in fields(Crowd):
            kind = forms.IntegerField if field.name == "seed" else forms.FloatField
            self.fields[field.name] = kind(initial=field.default, help_text=field.metadata["help"].capitalize() + ".")


@study_view()
def rehearse_study(request: HttpRequest, study: Study) -> HttpResponse:
    """Whoever is `watching` a rehearsal is taken to its results when it ends."""
    rehearsals = queue.errands_of(run_rehearsal, study)
    if request.POST.get("action") == "cancel":
        queue.cancel(rehearsals)
        return redirect(request.path)
    form = CrowdForm(request.POST or None)
    if form.is_valid():
        try:
            return _start(request, study, Crowd(**form.cleaned_data))
        except UserError as error:
            form.add_error(None, str(error))
    errand, copy = rehearsals.last(), Study.objects.filter(rehearsal_of=study).first()
    if errand and not form.is_bound:
        form.initial = errand.arguments["crowd"]
        if copy and errand.state == Errand.State.DONE and request.GET.get("watching") == str(errand.pk):
            return redirect("results", copy.name)
    return show(request, study, "rehearse", form=form, errand=errand, copy=copy, workers=live_workers())


def _start(request: HttpRequest, study: Study, crowd: Crowd) -> HttpResponse:
    at_once = is_small(study) and count_pages(study) <= SMALL_PAGES
    errand = queue_rehearsal(study, crowd, actor(request))
    if at_once:
        queue.run_here(errand)
    if errand.state == Errand.State.DONE:
        return redirect("results", errand.result)
    return redirect(f"{request.path}?watching={errand.pk}")
