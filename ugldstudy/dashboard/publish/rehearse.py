"""Rehearsing a study: a small rehearsal at once, and a large one on a worker."""

from dataclasses import asdict
from itertools import product

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.evaluation import evaluation_of
from annotation.rehearsal import NUMBERS, count_pages, queue_rehearsal, run_rehearsal
from annotation.simulated_people import Crowd
from annotation.size import count_rows, is_small, run_if_small
from annotation.spec import Question
from generation.errors import UserError
from generation.models import Study, Task
from generation.tasks.progress import live_workers
from ugldstudy.dashboard.common import actor, show, study_view
from ugldstudy.dashboard.numbers import RealNumber, WholeNumber
from ugldstudy.studies.cleanup import delete_abandoned_rehearsals

ROWS_A_PAGE = 10  # filling in a page takes as long as exporting this many rows
SIDES = ("the reference", "each candidate")


class CrowdForm(forms.Form):
    def __init__(self, data: dict | None, asked: list[Question]) -> None:
        super().__init__(data)
        questions, marks = [question.name for question in asked], any(question.kind == "marks" for question in asked)
        for field in (field for field in NUMBERS if marks or field.name != "steered_odds"):
            kind = WholeNumber if field.name == "seed" else RealNumber
            self.fields[field.name] = kind(initial=field.default, help_text=field.metadata["help"].capitalize() + ".")
        self.questions = questions if len(questions) > 1 else []
        for question, (place, side) in product(self.questions, enumerate(SIDES)):
            label, hint = f"{question}: good texts in {side}", "If empty, as for every question."
            self.fields[f"{question}-{place}"] = RealNumber(label=label, help_text=hint, required=False)

    def crowd(self) -> Crowd:
        given, truths = self.cleaned_data, {}
        for question in self.questions:
            own, usual = (
                [given[f"{question}-{place}"] for place in (0, 1)],
                (given["baseline_rate"], given["treatment_rate"]),
            )
            if own != [None, None]:
                truths[question] = [default if rate is None else rate for rate, default in zip(own, usual, strict=True)]
        return Crowd(**{field.name: given[field.name] for field in NUMBERS if field.name in given}, truths=truths)

    def start_from(self, crowd: Crowd) -> None:
        rates = {f"{name}-{place}": rate for name, own in crowd.truths.items() for place, rate in enumerate(own)}
        self.initial = asdict(crowd) | rates


@study_view()
def rehearse_study(request: HttpRequest, study: Study) -> HttpResponse:
    """Whoever is `watching` a rehearsal is taken to its results when it ends."""
    if request.POST.get("action") == "cancel":
        run_rehearsal.cancel(study)
        delete_abandoned_rehearsals()
        return redirect(request.path)
    form = CrowdForm(request.POST or None, evaluation_of(study).questions)
    if form.is_valid():
        try:
            return _start(request, study, form.crowd())
        except UserError as error:
            form.add_error(None, str(error))
    task, copy = run_rehearsal.tasks(study).last(), Study.objects.filter(rehearsal_of=study).first()
    if task and not form.is_bound:
        form.start_from(Crowd(**task.arguments["crowd"]))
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
