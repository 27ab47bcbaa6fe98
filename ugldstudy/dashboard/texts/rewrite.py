"""Rewriting a pasted text or a file with one of the study's settings."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.inputs.sources import read_every_sentence
from generation.models import Condition, Study, Task
from generation.presentation.formats import csv_file, jsonl_file, text_file
from generation.presentation.messages import in_a_form
from generation.results.recipe import python_for
from generation.spec import SourcesSpec
from generation.tasks.progress import live_workers
from generation.tasks.rewriting import rewrite
from ugldstudy.dashboard.common import attachment, paged, show, study_view
from ugldstudy.dashboard.setup import uploads
from ugldstudy.dashboard.setup.fields import Column, Encoding, File, Header, One, Sheet, Text
from ugldstudy.dashboard.setup.inputs import SPLITS
from ugldstudy.studies.rewriting import generated_systems, queue_rewriting

COLUMNS = ("source", "text", "raw", "finish_reason")
LISTED_TOKENS = 6


class RewriteForm(forms.Form):
    paste = Text("Paste the text", rows=4)
    file = File("Or upload it", "Text, CSV, Excel or JSON Lines.")
    system = One("With the setting of", {})
    split = One("The text is", SPLITS)
    column = Column()
    header = Header()
    sheet = Sheet()
    encoding = Encoding()

    def __init__(self, study: Study, request: HttpRequest, system: str | None) -> None:
        systems = generated_systems(study)
        steered = [name for name, condition in systems.items() if condition.is_gated and not condition.edition]
        super().__init__(request.POST or None, request.FILES or None, initial={"system": system or steered[-1]})
        self.study, self.fields["system"] = study, One("With the setting of", {name: name for name in systems})

    def clean(self) -> dict[str, Any]:
        given, upload = self.cleaned_data, self.files.get("file")
        if bool(given.get("paste")) == bool(upload):
            raise forms.ValidationError("Paste a text or choose a file, but not both." if upload else "Give a text.")
        try:
            file = uploads.received(upload) if upload else InputFile(uploads.PASTED, typed=given["paste"])
            settings = {key: given.get(key) for key in ("split", "column", "header", "sheet", "encoding")}
            spec = SourcesSpec(file=file.name, **{key: own for key, own in settings.items() if own not in ("", None)})
            sources, reading = read_every_sentence(spec, self.study.language, lambda _: iter([file]))
        except UserError as error:
            raise forms.ValidationError(self._with_labels(error.message)) from None
        return given | {"sources": sources, "reading": self._with_labels(reading)}

    def _with_labels(self, text: str) -> str:
        return in_a_form(text, {name: field.labels for name, field in self.fields.items()})  # type: ignore[attr-defined]


@study_view()
def rewrite_text(request: HttpRequest, study: Study, number: int | None = None) -> HttpResponse:
    task = get_object_or_404(rewrite.tasks(study), pk=number) if number else None
    if task and request.POST.get("action") == "cancel":
        Task.objects.filter(pk=task.pk).cancel()
        return redirect(request.path)
    form = RewriteForm(study, request, task.arguments["system"] if task else None)
    if form.is_valid():
        try:
            queued = queue_rewriting(study, form.cleaned_data["system"], form.cleaned_data["sources"])
            messages.success(request, f"Read {form.cleaned_data['reading']}.")
            return redirect("rewrite", study.name, queued.pk)
        except UserError as error:
            form.add_error(None, str(error))
    earlier = rewrite.tasks(study).exclude(pk=number or 0).exclude(state=Task.State.CANCELLED).order_by("-pk")
    context: dict[str, Any] = {"earlier": earlier.values("pk", "created_at", "arguments__system")[:10]}
    if task and task.state == Task.State.DONE:
        context |= {"page": paged(request, task.result or []), "python": _python(task, LISTED_TOKENS)}
    return show(request, study, "rewrite", form=form, task=task, workers=live_workers(), **context)


@study_view()
def download(request: HttpRequest, study: Study, number: int, kind: str) -> HttpResponse:
    task = get_object_or_404(rewrite.tasks(study), pk=number, state=Task.State.DONE)
    name, records = f"{study.name}-rewritten.{kind}", task.result or []
    if kind == "jsonl":
        return attachment(jsonl_file(name, records), "application/jsonl")
    if kind == "csv":
        rows = ([record[key] for key in COLUMNS] for record in records)
        return attachment(csv_file(name, COLUMNS, rows), "text/csv; charset=utf-8")
    if kind == "py" and (script := _python(task)):
        return attachment(text_file("rewrite.py", script), "text/plain; charset=utf-8")
    raise Http404


def _python(task: Task, listed: int | None = None) -> str:
    """Empty if the study no longer has that condition."""
    condition = Condition.objects.filter(pk=task.arguments["condition"]).first()
    return python_for(condition, listed=listed) if condition else ""
