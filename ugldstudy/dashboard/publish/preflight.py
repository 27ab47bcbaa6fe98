"""Before money is spent: the preview and the pre-flight check."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse

from annotation.design.draft import draft_study
from annotation.design.evaluation import evaluation_of
from annotation.publishing.preflight import TOPICS, Topic, preflight, site_warnings
from annotation.publishing.preregistration import checksum_of, describe_outdated, note_offer, outdated_offer
from annotation.publishing.publication import FaultyTexts, new_protocol, preregistration_of, publish
from annotation.views.preview import preview_page
from generation.errors import UserError
from generation.models import Study
from generation.presentation.formats import text_file
from generation.presentation.messages import in_a_form
from generation.scoring.trimming import LABELS, TRIMS
from generation.tasks.kinds import task_kind
from ugldstudy.accounts.roles import Role
from ugldstudy.dashboard.common import actor, attachment, show, study_view
from ugldstudy.dashboard.long_tables import shortened
from ugldstudy.studies.cache import MAIN, Parts, caching, read_cached
from ugldstudy.studies.update import set_trimming

LOCAL = "Other people cannot open the link"


@study_view()
def publish_study(request: HttpRequest, study: Study) -> HttpResponse:
    if "preregistration" in request.POST:
        return _download_plan(study)
    if (cut := request.POST.get("trim")) in TRIMS:
        set_trimming(study, [*evaluation_of(study).trim, cut], actor(request))
        messages.success(request, f"Trimming now removes {LABELS[cut]} from all systems' texts.")
        return redirect(request.path)
    if request.method == "POST":
        ticked = {name: name in request.POST for name in ("plan_changed", "anyway")}
        try:
            publish(study, actor(request), shown=request.POST.get("shown", ""), **ticked)
        except FaultyTexts:
            raise UserError("Nothing was published. Mend what stops it, or tick “Publish with these faults”.") from None
        return redirect("collect", study.name)
    cached = read_cached(check_study, study)
    if not (check := cached.current):  # outdated figures are not shown here, since money is spent on their word
        return show(request, study, "publish", cached=cached)
    found, context = dict(check["found"]), {name: check[name] for name in ("size", "tables", "faults")}
    rows = {topic: _row(study, TOPICS[topic], warnings) for topic, warnings in found.items() if warnings}
    context["stops"] = [rows.pop("direction")] if "direction" in rows else []
    context["doubts"] = [*rows.values(), *({"title": LOCAL, "warnings": [own]} for own in site_warnings())]
    context["passed"] = [TOPICS[topic].passed for topic, warnings in found.items() if not warnings]
    if not check["faults"]:
        context["passed"].append("No formatting gives a system away, and the texts belong to their sources")
    return show(request, study, "publish", cached=cached, **context, **_plan_context(study, check["plan"]))


def _row(study: Study, topic: Topic, warnings: list[str]) -> dict[str, Any]:
    route, mark, anchor = topic.page.partition("#")
    address = f"{reverse(route)}?study={study.name}" if route == "power" else reverse(route, args=[study.name])
    return {"title": topic.failed, "warnings": warnings, "address": address + mark + anchor, "button": topic.button}


@task_kind("pre-flight")
@caching
def check_study(study: Study) -> Parts:
    """The figures and the plan come from one draft, so that the plan's checksum stands for the figures."""
    draft = draft_study(study)
    checked = preflight(draft)
    cut = (shortened(table, f"The command ugldstudy publish {study.name} --check") for table in checked.tables)
    return {
        MAIN: {
            "size": checked.size,
            "tables": "".join(render_to_string("components/table.html", {"table": table}) for table in cut),
            "faults": [fault._asdict() | {"removes": fault.trim and LABELS[fault.trim]} for fault in checked.faults],
            "found": [(topic, [in_a_form(warning, {}) for warning in own]) for topic, own in checked.found.items()],
            "plan": (study.protocol if hasattr(study, "protocol") else new_protocol(draft)).preregistration,
        }
    }


def _plan_context(study: Study, plan: str) -> dict[str, Any]:
    offer = None if hasattr(study, "protocol") else outdated_offer(study, plan)
    return {
        "checksum": plan and checksum_of(plan),
        "outdated": offer and describe_outdated(offer),
        "must_confirm": offer and not offer.exported,
    }


def _download_plan(study: Study) -> HttpResponse:
    text = preregistration_of(study)
    note_offer(study, text)
    return attachment(text_file(f"{study.name}-preregistration.txt", text), "text/plain; charset=utf-8")


@study_view(change=Role.VIEWER)
def preview(request: HttpRequest, study: Study, step: int) -> HttpResponse:
    following = reverse("preview", args=[study.name, step + 1])
    return preview_page(request, study, step, following, reverse("publish", args=[study.name]))
