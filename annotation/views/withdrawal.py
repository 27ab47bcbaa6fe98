"""Leaving before the end, or afterwards: being screened out, and withdrawing."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from annotation.models import Assignment, Withdrawal
from annotation.paying.withdrawal import withdraw_annotator
from annotation.views.common import annotator_page, leaving, missing_page, notice, show


def screened_out(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    annotator, protocol = assignment.annotator, assignment.annotator.protocol
    code = protocol.spec.platform.return_code
    return notice(
        request, protocol, "screened_out", annotator.platform_id, code, withdraw_url=withdraw_url(assignment.token)
    )


def withdraw_url(token: str) -> str:
    return reverse("annotator:withdraw", args=[token])


def gone(request: HttpRequest, token: str) -> HttpResponse:
    """For a token without a questionnaire. Every page of someone who withdrew leads to their code."""
    return HttpResponseRedirect(withdraw_url(token)) if _find_withdrawal(token) else missing_page(request)


@annotator_page
def withdraw(request: HttpRequest, token: str) -> HttpResponse:
    assignment = Assignment.objects.select_related("annotator__protocol").filter(token=token).first()
    if request.POST.get("action") == "withdraw":
        if assignment:
            withdraw_annotator(assignment.annotator)
        carried = request.POST.get("id")
        return HttpResponseRedirect(f"{request.path}?{urlencode({'id': carried})}" if carried else request.path)
    if assignment:
        return _confirm(request, assignment)
    if withdrawal := _find_withdrawal(token):
        return _withdrawn(request, withdrawal)
    return missing_page(request)


def _confirm(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    annotator, protocol = assignment.annotator, assignment.annotator.protocol
    keeps_id = protocol.spec.keep_id_on_withdrawal
    # If we are to forget an id that the way back to the platform needs, the browser carries it.
    carries_id = not keeps_id and "{id}" in protocol.spec.platform.return_url
    return show(
        request,
        protocol,
        "withdraw",
        back=reverse("annotator:resume", args=[assignment.token]),
        keeps_id=keeps_id,
        finished=annotator.assignments.filter(finished_at__isnull=False).exists(),
        carried_id=annotator.platform_id if carries_id else "",
    )


def _withdrawn(request: HttpRequest, person: Withdrawal) -> HttpResponse:
    protocol, platform = person.protocol, person.protocol.spec.platform
    platform_id = request.GET.get("id", "") if person.id_erased else person.platform_id
    code = platform.completion_code if person.finished else platform.return_code
    context = leaving(protocol, platform_id, code, id_erased=person.id_erased)
    if not person.finished and "{code}" not in platform.return_url:
        context["return_url"] = ""  # a fixed address would report the study as completed
    return show(request, protocol, "withdrawn", person=person, keeps_id=protocol.spec.keep_id_on_withdrawal, **context)


def _find_withdrawal(token: str) -> Withdrawal | None:
    candidates = Withdrawal.objects.filter(tokens__contains=token, protocol__study__hidden=False)[:1]
    return next((person for person in candidates if token in person.tokens.split()), None)
