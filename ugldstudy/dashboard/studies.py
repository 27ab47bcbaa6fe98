from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.collecting.progress import with_counts
from generation.errors import UserError
from generation.models import Study
from ugldstudy.accounts.roles import Role, role_of, visible_studies
from ugldstudy.dashboard.common import attachment, paged, show, study_view, user_of
from ugldstudy.dashboard.setup.design import OFFERED_FIRST
from ugldstudy.exports.files import study_file
from ugldstudy.studies.cleanup import delete_without_waiting
from ugldstudy.studies.creation import count_answered_pages
from ugldstudy.studies.steps import next_step, steps_of


@login_required
def study_list(request: HttpRequest) -> HttpResponse:
    page = paged(request, with_counts(visible_studies(user_of(request))).order_by("-created_at", "-id"))
    rows = [(study, next_step(steps_of(study))) for study in page]
    drafts = user_of(request).setups.filter(study=None).exclude(typed={}).exclude(typed=OFFERED_FIRST).order_by("-id")
    context = {"page": page, "rows": rows, "drafts": drafts.values("id", "typed__name", "created_at")}
    return render(request, "dashboard/studies.html", context)


@study_view()
def download_study_file(request: HttpRequest, study: Study) -> HttpResponse:
    file = study_file(study, with_platform=role_of(user_of(request), study) >= Role.EDITOR)
    return attachment(file._replace(name=f"{study.name}.toml"), "application/toml")


@study_view(see=Role.OWNER)
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    pages = count_answered_pages(study)
    if request.method != "POST":
        return show(request, study, "delete", pages=pages)
    if pages and request.POST.get("name", "").strip() != study.name:
        raise UserError(f"Nothing was deleted. Type {study.name} exactly to confirm.")
    delete_without_waiting(study)
    messages.success(request, f"Deleted {study.name}.")
    return redirect("studies")
