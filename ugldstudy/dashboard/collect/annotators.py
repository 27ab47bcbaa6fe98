"""Watching a study fill, and dealing with its annotators."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from annotation.collecting import exclusion
from annotation.collecting.progress import Progress
from annotation.collecting.seats import free_unanswered_seats, unanswered_summary
from annotation.design.display_names import page_set_labels
from annotation.models import Assignment, Protocol, Response, Seat
from annotation.paying.panel_roster import build_panel, describe_holdups, panel_table
from annotation.paying.prolific.notices import notices_of
from annotation.paying.prolific.syncing import follow_a_change
from annotation.paying.roster import Entry, build_roster, roster_table
from annotation.publishing.preflight import link_is_local
from annotation.publishing.publication import protocol_of, set_state
from generation.models import Study
from ugldstudy.accounts.prolific_token import may_use_token
from ugldstudy.dashboard.common import actor, paged, show, study_view, user_of


@study_view()
def collect(request: HttpRequest, study: Study) -> HttpResponse:
    protocol = protocol_of(study)
    if request.method == "POST":
        if (state := request.POST.get("state")) in Protocol.State.values:
            set_state(protocol, Protocol.State(state), actor(request))
            follow_a_change(protocol)
            if state == Protocol.State.CLOSED and Progress(protocol.study).counts.free:
                messages.error(
                    request, "Closed with seats still free, so some pairs count with too few raters. You can reopen it."
                )
        elif request.POST.get("action") == "free-unanswered":
            messages.success(request, f"{free_unanswered_seats(protocol, actor(request))}.")
        return redirect(request.path)
    holders = Prefetch("assignments", Assignment.objects.filter(holds_seat=True).select_related("annotator"), "holders")
    progress = Progress(protocol.study)
    offered = Exists(progress.offered_seats.filter(pk=OuterRef("pk")))
    seats = Prefetch(
        "seats",
        Seat.objects.annotate(offered=offered).select_related("panelist").order_by("number").prefetch_related(holders),
    )
    opened = protocol.questionnaires.filter(Exists(Seat.objects.filter(questionnaire=OuterRef("pk"))))
    grid = paged(request, opened.select_related("page_set").prefetch_related(seats), "seats", 20)

    labels = page_set_labels(protocol)
    for questionnaire in grid:
        questionnaire.label = labels[questionnaire.page_set_id]

    def address(entry: Entry) -> str:
        return reverse("annotator", args=[study.name, entry.annotator.number])

    people = paged(request, protocol.annotators.all(), "people", 25)
    members = build_panel(protocol) if protocol.spec.panel else []
    table = panel_table(members, address) if members else roster_table(build_roster(protocol, list(people)), address)
    log, local = paged(request, study.events.all(), "log", 10), link_is_local()
    return show(
        request,
        study,
        "collect",
        summary=progress.seat_summary,
        is_finished=not progress.interim,
        unanswered=unanswered_summary(protocol),
        wave=progress.wave_status,
        grid=grid,
        people=people,
        table=table,
        members=members,
        notices=notices_of(protocol),
        may_use_token=may_use_token(user_of(request)),
        holdups=describe_holdups(members),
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
                exclusion.exclude(person, request.POST.get("reason", "").replace("\0", ""), actor(request))
            case "restore":
                exclusion.restore(person, actor(request))
            case "free":
                exclusion.free_seat(person, actor(request))
        return redirect(request.path)
    entry = build_roster(protocol, [person])[0]
    own = Response.objects.filter(assignment__annotator=person).order_by("assignment", "number")
    responses = own.select_related("page__questionnaire__page_set")
    resume = settings.PUBLIC_URL + reverse("annotator:resume", args=[entry.assignments[-1].token])
    return show(request, study, "annotator", person=person, entry=entry, page=paged(request, responses), resume=resume)
