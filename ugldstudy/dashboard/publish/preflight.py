"""Before money is spent: the preview and the pre-flight check."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import content_disposition_header

from annotation.design.draft import Draft, draft_study
from annotation.publishing.preflight import preflight
from annotation.publishing.preregistration import checksum_of, describe_outdated, note_offer, outdated_offer
from annotation.publishing.publication import new_protocol, preregistration_of, publish
from annotation.views.preview import preview_page
from generation.models import Study
from ugldstudy.accounts.roles import Role
from ugldstudy.dashboard.common import actor, show, study_view


@study_view()
def publish_study(request: HttpRequest, study: Study) -> HttpResponse:
    if "preregistration" in request.POST:
        return _download_plan(study)
    if request.method == "POST":
        publish(study, actor(request), plan_changed="plan_changed" in request.POST)
        return redirect("collect", study.name)
    draft = draft_study(study)
    tables, warnings = preflight(draft)
    return show(request, study, "publish", tables=tables, warnings=warnings, **_plan_context(study, draft))


def _plan_context(study: Study, draft: Draft) -> dict[str, Any]:
    if hasattr(study, "protocol"):
        return {"checksum": study.protocol.preregistration and checksum_of(study.protocol.preregistration)}
    text = new_protocol(draft).preregistration
    offer = outdated_offer(study, text)
    return {
        "checksum": checksum_of(text),
        "outdated": offer and describe_outdated(offer),
        "must_confirm": offer and not offer.exported,
    }


def _download_plan(study: Study) -> HttpResponse:
    text = preregistration_of(study)
    note_offer(study, text)
    headers = {"Content-Disposition": content_disposition_header(True, f"{study.name}-preregistration.txt") or ""}
    return HttpResponse(text, content_type="text/plain; charset=utf-8", headers=headers)


@study_view(change=Role.VIEWER)
def preview(request: HttpRequest, study: Study, step: int) -> HttpResponse:
    following = reverse("preview", args=[study.name, step + 1])
    return preview_page(request, study, step, following, reverse("publish", args=[study.name]))
