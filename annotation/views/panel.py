"""A panelist's personal link, which leads to wherever they stopped."""

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from annotation.collecting.panel import go_on, work_left
from annotation.collecting.seats import TurnedAway
from annotation.models import Panelist, Protocol
from annotation.views.common import annotator_page, missing_page, notice, show
from annotation.views.entry import REHEARSAL_KEY, Consent
from annotation.views.questionnaire import current_url
from annotation.views.withdrawal import withdraw_url


@annotator_page
def personal(request: HttpRequest, token: str) -> HttpResponse:
    panel = Panelist.objects.select_related("protocol__study").filter(protocol__simulated=REHEARSAL_KEY in request.META)
    if not (panelist := panel.filter(token=token).first()):
        return missing_page(request)
    protocol = panelist.protocol
    if withdrawal := protocol.withdrawals.filter(number=panelist.number).first():
        return HttpResponseRedirect(withdraw_url(withdrawal.tokens.split()[0]))
    if annotator := panelist.annotator:
        latest = annotator.assignments.all().reverse()[0]
        if panelist.has_left or (annotator.exclusion and not latest.finished_at):
            return show(request, protocol, "rest", withdraw_url=withdraw_url(latest.token))
        return HttpResponseRedirect(current_url(latest))
    if request.POST.get("consent") == "no":
        return notice(request, protocol, "declined")
    if protocol.state != Protocol.State.OPEN:
        return notice(request, protocol, protocol.state)
    if not work_left(panelist).pages:
        return show(request, protocol, "rest")
    if not (consent := Consent(request, protocol)).is_given:
        return consent.page()
    try:
        return HttpResponseRedirect(current_url(go_on(panelist)))
    except TurnedAway:
        return HttpResponseRedirect(request.path)
