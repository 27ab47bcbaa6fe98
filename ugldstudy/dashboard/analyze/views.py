import io
import zipfile
from pathlib import PurePath
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, check_size
from generation.models import Task
from generation.tasks.progress import live_workers
from ugldstudy.dashboard.analyze.form import ColumnsForm
from ugldstudy.dashboard.common import user_of
from ugldstudy.dashboard.setup.uploads import received
from ugldstudy.exports import uploaded_ratings
from ugldstudy.exports.stored import read_export
from ugldstudy.models import RatingsUpload


@login_required
def start(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            return redirect("analyze-columns", _store(request, "ratings").pk)
        except UserError as error:
            messages.error(request, str(error))
            return redirect(request.path)
    uploads = [(upload, _latest(upload, done=True)) for upload in _uploads(request).order_by("-pk")]
    return render(request, "analyze/start.html", {"uploads": uploads})


@login_required
def columns(request: HttpRequest, number: int) -> HttpResponseBase:
    """An earlier report's settings are shown again, with its error if it failed: the one in `after`, or the latest."""
    upload = get_object_or_404(_uploads(request), pk=number)
    after = request.GET.get("after", "")
    earlier = _report(upload, int(after[:15])) if after.isdecimal() else _latest(upload)
    sheet = request.GET.get("sheet", "").replace("\0", "")
    if earlier and sheet not in ("", earlier.arguments["recipe"]["sheet"]):
        earlier = None
    recipe = earlier.arguments["recipe"] if earlier else {}
    sheet = recipe.get("sheet") or sheet
    look = uploaded_ratings.begin(uploaded_ratings.outline, upload, sheet=sheet)
    context: dict[str, Any] = {"upload": upload, "sheet": sheet, "outline": look.result, "earlier": earlier}
    context["finished"] = _latest(upload, done=True)
    if look.state != Task.State.DONE:
        return _wait(request, upload, look, "Reading the file")
    if "columns" not in look.result:
        return render(request, "analyze/columns.html", context)
    if "draft" in request.GET:
        draft = io.BytesIO(look.result["draft"].encode("utf-8-sig"))
        return FileResponse(draft, as_attachment=True, filename="key.csv")

    key = upload.keys.defer("data").last()
    if request.method != "POST":
        form = ColumnsForm(look.result, earlier.arguments["typed"] if earlier else None)
    else:
        form = ColumnsForm(look.result, data=request.POST)
        try:
            key = _store(request, "key", upload) if "key" in request.FILES else key
            if form.is_valid():
                settings = form.recipe(None if not key or "forget_key" in request.POST else key.pk, sheet)
                task = uploaded_ratings.begin(uploaded_ratings.analyse, upload, typed=form.typed(), recipe=settings)
                return redirect("analyze-report", upload.pk, task.pk)
        except UserError as error:
            form.add_error(None, str(error))
    context["forget_key"] = "forget_key" in request.POST if request.POST else bool(recipe) and not recipe["key"]
    return render(request, "analyze/columns.html", context | {"form": form, "key": key})


@login_required
def report(request: HttpRequest, number: int, version: int) -> HttpResponse:
    upload = get_object_or_404(_uploads(request), pk=number)
    task = _report(upload, version)
    back = f"{reverse('analyze-columns', args=[number])}?{urlencode({'after': version})}"
    if task.is_open:
        return _wait(request, upload, task, "Making the report")
    if task.state != Task.State.DONE:
        return redirect(back)
    context = {"upload": upload, "task": task, "back": back, "report": mark_safe(task.result["html"])}
    return render(request, "analyze/report.html", context)


@login_required
def export(request: HttpRequest, number: int, version: int) -> HttpResponseBase:
    upload = get_object_or_404(_uploads(request), pk=number)
    made = uploaded_ratings.begin(uploaded_ratings.export, upload, recipe=_report(upload, version).arguments["recipe"])
    if "wait" in request.GET:
        return _wait(request, upload, made, "Making the export")
    if made.state != Task.State.DONE:
        return redirect(f"{request.path}?wait")
    disposition = content_disposition_header(True, f"{PurePath(upload.name).stem}-report.zip") or ""
    headers = {"Content-Disposition": disposition, "Content-Length": made.result["bytes"]}
    return StreamingHttpResponse(read_export(made), content_type="application/zip", headers=headers)


@login_required
@require_POST
def delete(request: HttpRequest, number: int) -> HttpResponse:
    if upload := _uploads(request).filter(pk=number).first():
        uploaded_ratings.forget(upload)
        messages.success(request, f"{upload.name} and its reports are deleted.")
    return redirect("analyze")


def _uploads(request: HttpRequest) -> QuerySet[RatingsUpload]:
    return RatingsUpload.objects.filter(user=user_of(request), key_for=None).defer("data")


def _store(request: HttpRequest, field: str, key_for: RatingsUpload | None = None) -> RatingsUpload:
    if field not in request.FILES:
        raise UserError("Choose a file first.")
    file, *others = files = list(map(received, request.FILES.getlist(field)))
    if others:
        if len({own.name for own in files}) < len(files):
            raise UserError("Two of these files have the same name, which would tell their rows apart. Rename one.")
        check_size("Together, what you chose", sum(len(own.data) for own in files))
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for own in files:
                archive.writestr(own.name, own.data)
        file = InputFile(f"{file.name[:200]} and {len(others)} more.zip", packed.getvalue())
    return RatingsUpload.objects.create(user=user_of(request), key_for=key_for, name=file.name, data=file.data)


def _latest(upload: RatingsUpload, *, done: bool = False) -> Task | None:
    reports = uploaded_ratings.tasks_for(upload, uploaded_ratings.analyse).defer("result").order_by("pk")
    return (reports.filter(state=Task.State.DONE) if done else reports).last()


def _report(upload: RatingsUpload, version: int) -> Task:
    return get_object_or_404(uploaded_ratings.tasks_for(upload, uploaded_ratings.analyse), pk=version)


def _wait(request: HttpRequest, upload: RatingsUpload, task: Task, title: str) -> HttpResponse:
    context = {"upload": upload, "task": task, "title": title, "workers": live_workers()}
    return render(request, "analyze/waiting.html", context)
