"""What the dashboard's pages share. Every page of a study goes through `study_view`, which checks the role."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from annotation.analysis.looks import queue_due_look
from annotation.collecting.pass_rate import explain_pause
from generation.errors import UserError
from generation.models import Study
from generation.presentation.formats import ExportFile
from generation.presentation.messages import in_a_form
from generation.tasks.model_checks import Named, checks_of
from generation.tasks.progress import live_workers
from ugldstudy.accounts.roles import Role, role_of

View = Callable[..., HttpResponseBase]
PAGE_SIZE = 50


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def actor(request: HttpRequest) -> str:
    return request.user.get_username()


def study_view(see: Role = Role.VIEWER, change: Role = Role.EDITOR) -> Callable[[View], View]:
    """An outsider is told that the study does not exist. A `UserError` becomes a message on the page."""

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def guarded(request: HttpRequest, name: str, **arguments: Any) -> HttpResponseBase:
            study = get_object_or_404(Study.objects.select_related("protocol"), name=name)
            if not (role := role_of(user_of(request), study)):
                raise Http404
            reading = request.method in ("GET", "HEAD")
            if role < (see if reading else max(see, change)):
                raise PermissionDenied
            try:
                response = view(request, study, **arguments)
            except UserError as error:
                if reading:
                    return show(request, study, "empty", reason=in_a_form(error.message, {}))
                messages.error(request, in_a_form(error.message, {}))
                return redirect(request.get_full_path())
            if not reading and hasattr(study, "protocol"):  # closing, or freeing a seat, can end a wave
                queue_due_look(study.protocol.pk, at_once=True)
            return response

        return guarded

    return decorate


def show(request: HttpRequest, study: Study, template: str, **context: Any) -> HttpResponse:
    role = role_of(user_of(request), study)
    shared = {
        "study": study,
        "protocol": getattr(study, "protocol", None),
        "pause": explain_pause(study.protocol) if hasattr(study, "protocol") else "",
        "can_edit": role >= Role.EDITOR and not study.simulated,
        "is_owner": role == Role.OWNER,
    }
    return render(request, f"dashboard/{template}.html", shared | context)


def attachment(file: ExportFile, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, file.name) or ""
    return HttpResponse(file.chunks, content_type=content_type, headers={"Content-Disposition": disposition})


def paged(request: HttpRequest, items: Sequence | QuerySet, key: str = "page", size: int = PAGE_SIZE) -> Page:
    return Paginator(items, size).get_page(request.GET.get(key))


def checks_context(models: Sequence[Named]) -> dict[str, Any]:
    checks = checks_of(models)
    return {"model_checks": checks, "checking": any(check.is_open for check in checks), "workers": live_workers()}


def svg(data: bytes) -> HttpResponse:
    policy = "default-src 'none'; style-src 'unsafe-inline'"  # matplotlib styles each shape inline
    return HttpResponse(data, content_type="image/svg+xml", headers={"Content-Security-Policy": policy})


def require_generation(study: Study) -> None:
    if not study.generates:
        raise UserError("This study rates pairs that were made elsewhere, so it generates nothing.")
