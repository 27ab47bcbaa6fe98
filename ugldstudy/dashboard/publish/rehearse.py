"""Rehearsing a study: a small rehearsal at once, and a large one on a worker."""

from dataclasses import fields

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.rehearsal import Crowd, count_pages, queue_rehearsal, run_rehearsal
from annotation.size import count_rows, is_small, run_if_small
from generation.errors import UserError
from generation.models import Study, Task
from generation.tasks.progress import live_workers
from ugldstudy.dashboard.common import actor, show, study_view

ROWS_A_PAGE = 10  # filling in a page takes as long as exporting this many rows


class CrowdForm(forms.Form):
    def __init__(self, data: dict | None) -> None:
        super().__init__(data)
        for field in fields(Crowd):
            kind = forms.IntegerField if field.name == "seed" else forms.FloatField
            self.fields[field.name] = kind(initial=field.default, help_text=field.metadata["help"].capitalize() + ".")


@study_view()
def rehearse_study(request: HttpRequest, study: Study) -> HttpResponse:
    """Whoever is `watching` a rehearsal is taken to its results when it ends."""
    if request.POST.get("action") == "cancel":
        run_rehearsal.cancel(study)
        return redirect(request.path)
    form = CrowdForm(request.POST or None)
    if form.is_valid():
        try:
            return _start(request, study, Crowd(**form.cleaned_data))
        except UserError as error:
            form.add_error(None, str(error))
    task, copy = run_rehearsal.tasks(study).last(), Study.objects.filter(rehearsal_of=study).first()
    if task and not form.is_bound:
        form.initial = task.arguments["crowd"]
        if copy and task.state == Task.State.DONE and request.GET.get("watching") == str(task.pk):
            return redirect("results", copy.name)
    return show(request, study, "rehearse", form=form, task=task, copy=copy, workers=live_workers())


def _start(request: HttpRequest, study: Study, crowd: Crowd) -> HttpResponse:
    rows = count_rows(study)
    if is_small(rows):  # only then is it quick to count the pages
        rows += ROWS_A_PAGE * count_pages(study)
    task = queue_rehearsal(study, crowd, actor(request))
    run_if_small(task, rows)
    if task.state == Task.State.DONE:
        return redirect("results", task.result)
    return redirect(f"{request.path}?watching={task.pk}")
