"""Downloading the export: a small one at once, and a large one when a worker has made it."""

import tempfile

from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from annotation.size import count_rows, is_small
from generation.models import Study, Task
from generation.presentation.archive import write_zip
from generation.tasks.progress import live_workers
from ugldstudy.accounts.roles import Role, role_of
from ugldstudy.dashboard.common import show, study_view, user_of
from ugldstudy.exports.files import export_study
from ugldstudy.exports.stored import make_export, read_export
from ugldstudy.studies.stamps import stamp_of


@study_view()
def download_export(request: HttpRequest, study: Study) -> HttpResponseBase:
    """A worker's export is given only if nothing has changed since, or if `made` asks for that very one."""
    filename = f"{study.name}-SIMULATED.zip" if study.simulated else f"{study.name}.zip"
    if is_small(count_rows(study)):
        # Built on disk first, so that a failure is an error page and never half a zip.
        archive = tempfile.TemporaryFile()  # noqa: SIM115  # the response closes it
        write_zip(export_study(study), archive)
        archive.seek(0)
        return FileResponse(archive, as_attachment=True, filename=filename)
    made = make_export.tasks(study).filter(state=Task.State.DONE).last()
    if made and (request.GET.get("made") == str(made.pk) or _is_current(made, study)):
        disposition = content_disposition_header(True, filename) or ""
        headers = {"Content-Disposition": disposition, "Content-Length": made.result["bytes"]}
        return StreamingHttpResponse(read_export(made), content_type="application/zip", headers=headers)
    make_export.queue(study)
    return redirect("exporting", study.name)


@study_view()
def exporting(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        make_export.cancel(study)
        return redirect(request.path)
    task = make_export.tasks(study).last()
    outdated = task and task.state == Task.State.DONE and not _is_current(task, study)
    can_cancel = role_of(user_of(request), study) >= Role.EDITOR
    page = show(
        request, study, "exporting", task=task, outdated=outdated, can_cancel=can_cancel, workers=live_workers()
    )
    if task and task.is_open:  # so that a program does not take this page for the zip
        page.status_code, page["Retry-After"] = 202, "2"
    return page


def _is_current(export: Task, study: Study) -> bool:
    return export.result["stamp"] == stamp_of(study)
