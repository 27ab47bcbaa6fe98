"""Watching a study fill, and dealing with its annotators."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import content_disposition_header

from annotation import quality
from annotation.exports import private_file
from annotation.models import Assignment, Protocol, Response, Seat
from annotation.prolific import actions, lists
from annotation.publishing import protocol_of, set_state
from annotation.roster import build_roster, roster_table, seat_summary
from generation.errors import UserError
from generation.models import Study
from ugldstudy.dashboard.access import Role, actor, paged, show, study_view
from ugldstudy.dashboard.uploads import received


@study_view()
def collect(request: HttpRequest, study: Study) -> HttpResponse:
    protocol = protocol_of(study)
    if request.method == "POST":
        if (state := request.POST.get("state")) in Protocol.State.values:
            set_state(protocol, Protocol.State(state), actor(request))
        return redirect(request.path)
    holders = Prefetch("assignments", Assignment.objects.filter(holds_seat=True).select_related("annotator"), "holders")
    seats = Prefetch("seats", Seat.objects.order_by("number").prefetch_related(holders))
    grid = paged(request, protocol.questionnaires.select_related("comparison").prefetch_related(seats), "seats", 20)
    people = paged(request, build_roster(protocol), "people", 25)
    table = roster_table(list(people), lambda entry: reverse("annotator", args=[study.name, entry.annotator.number]))
    log, local = paged(request, study.events.all(), "log", 10), not settings.PUBLIC_URL_GIVEN
    return show(
        request,
        study,
        "collect",
        summary=seat_summary(protocol),
        grid=grid,
        people=people,
        table=table,
        log=log,
        local=local,
    )


@study_view()
def annotator(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    protocol = protocol_of(study)
    person = get_object_or_404(protocol.annotators, number=number)
    if request.method == "POST":
        match request.POST.get("action"):
            case "exclude":
                quality.exclude(person, request.POST.get("reason", "").replace("\0", ""), actor(request))
            case "restore":
                quality.restore(person, actor(request))
            case "free":
                quality.free_seat(person, actor(request))
        return redirect(request.path)
    entry = next(entry for entry in build_roster(protocol) if entry.annotator.pk == person.pk)
    responses = (
        Response.objects.filter(assignment__annotator=person).select_related("pair").order_by("assignment", "page")
    )
    resume = settings.PUBLIC_URL + reverse("annotator:resume", args=[entry.assignments[-1].token])
    return show(request, study, "annotator", person=person, entry=entry, page=paged(request, responses), resume=resume)


@study_view(see=Role.EDITOR)
def prolific(request: HttpRequest, study: Study) -> HttpResponse:
    protocol = protocol_of(study)
    if protocol.simulated:
        raise UserError("A rehearsal has nothing to do with Prolific.")
    if request.POST.get("action") == "review":
        return show(request, study, "approve", people=list(actions.awaiting_approval(protocol)))
    if request.method == "POST":
        messages.success(request, _act_on_prolific(request, protocol))
        return redirect(request.path)
    roster = build_roster(protocol)
    context = {
        "approve": lists.to_approve(roster),
        "bonuses": lists.bonuses(protocol, roster),
        "has_token": bool(settings.PROLIFIC_TOKEN),
    }
    return show(request, study, "prolific", table=lists.setup_table(protocol), **context)


def _act_on_prolific(request: HttpRequest, protocol: Protocol) -> str:
    match request.POST.get("action"):
        case "demographics" if files := request.FILES.getlist("file"):
            return lists.import_demographics(protocol, received(files[0]), actor(request)) + "."
        case "draft":
            return f"Created the draft {actions.create_draft(protocol, actor(request))}. Publish it on Prolific."
        case "link":
            actions.link(protocol, request.POST.get("id", "").strip(), actor(request))
            return "The studies are linked."
        case "sync":
            return f"Matched {len(actions.sync(protocol))} submissions."
        case "approve":
            return f"Approved {actions.approve(protocol, request.POST.getlist('person'), actor(request))} submissions."
        case "erase" if request.POST.get("confirm"):
            return f"Erased {lists.erase_platform_ids(protocol, actor(request))} platform ids."
    raise UserError("Nothing was done: the form was incomplete.")


@study_view(see=Role.EDITOR)
def download_private(request: HttpRequest, study: Study) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{study.name}-private.csv") or ""}
    return StreamingHttpResponse(
        private_file(protocol_of(study)).chunks, content_type="text/csv; charset=utf-8", headers=headers
    )
