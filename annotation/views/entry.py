"""The study's link. Opening it takes no seat; agreeing does."""

import re
import zlib

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from annotation.collecting.seats import TurnedAway, Visitor, Withdrew, admit, check_room, recognise
from annotation.models import Protocol, new_token
from annotation.paying.prolific.lists import leave_out_stranger
from annotation.views.common import annotator_page, missing_page, notice, show
from annotation.views.questionnaire import current_url
from annotation.views.withdrawal import withdraw_url

COOKIE = "annotator"
COOKIE_SECONDS = 90 * 24 * 3600
# A key of the WSGI environment that no HTTP header can set. It keeps people and simulations apart.
REHEARSAL_KEY = "ugldstudy.rehearsal"


@annotator_page
def enter(request: HttpRequest, token: str) -> HttpResponse:
    protocols = Protocol.objects.select_related("study").filter(study__hidden=False)
    protocol = protocols.filter(token=token, simulated=REHEARSAL_KEY in request.META).first()
    if protocol is None:
        return missing_page(request)
    if protocol.spec.panel:
        return notice(request, protocol, "bad_link", status=400)
    platform = protocol.spec.platform
    query = {name.casefold(): str(value).strip() for name, value in request.GET.items()}
    platform_id, session_id = (
        query.get(name.casefold()) for name in (platform.id_parameter, platform.session_parameter)
    )
    if platform_id is not None and not _is_real_id(platform_id):
        return notice(request, protocol, "bad_link", status=400)

    cookie = request.COOKIES.get(COOKIE, "")
    browser = cookie if re.fullmatch("[0-9a-f]{32}", cookie) else new_token()
    visitor = Visitor(platform_id or "", session_id if session_id and _is_real_id(session_id) else "", browser)
    try:
        response = _receive(request, protocol, visitor)
    except Withdrew as person:
        response = HttpResponseRedirect(withdraw_url(person.token))
    except TurnedAway as refusal:
        code = platform.return_code if refusal.reason in ("full", "paused", "closed") else None
        status = 429 if refusal.reason == "busy" else 200
        response = notice(request, protocol, refusal.reason, visitor.platform_id, code, status)
    response.set_cookie(
        COOKIE, browser, COOKIE_SECONDS, secure=settings.CSRF_COOKIE_SECURE, httponly=True, samesite="Lax"
    )
    return response


class Consent:
    """It counts only if it was given to the text as it now stands."""

    def __init__(self, request: HttpRequest, protocol: Protocol) -> None:
        self.request, self.protocol = request, protocol
        self.version = str(zlib.crc32(protocol.words["consent"].encode()))
        self.amended = request.POST.get("version", self.version) != self.version  # since the page was loaded
        self.is_given = request.POST.get("consent") == "yes" and not self.amended

    def page(self) -> HttpResponse:
        return show(self.request, self.protocol, "consent", version=self.version, amended=self.amended)


def _receive(request: HttpRequest, protocol: Protocol, visitor: Visitor) -> HttpResponse:
    annotator, consent = recognise(protocol, visitor), Consent(request, protocol)
    if annotator is None and consent.is_given:
        leave_out_stranger(annotator := admit(protocol, visitor))
    if annotator:
        return HttpResponseRedirect(current_url(annotator.assignments.all()[0]))
    if request.POST.get("consent") == "no":
        return notice(request, protocol, "declined", visitor.platform_id, protocol.spec.platform.no_consent_code)
    check_room(protocol)
    return consent.page()


def _is_real_id(value: str) -> bool:
    """Not a placeholder left unfilled, such as {{%PROLIFIC_PID%}} or %SURVEY_CODE%."""
    return value.isprintable() and bool(re.fullmatch(r"[^{}%<>\[\]]{1,200}", value))
