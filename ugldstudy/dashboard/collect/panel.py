"""A panel's links, and handing work over."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.collecting import handover
from annotation.collecting.amendments import list_amendments
from annotation.publishing.publication import protocol_of
from generation.errors import UserError
from generation.models import Study
from ugldstudy.accounts.roles import Role
from ugldstudy.dashboard.common import actor, show, study_view


@study_view(see=Role.EDITOR)
def change_panel(request: HttpRequest, study: Study) -> HttpResponse:
    protocol, form, problem = protocol_of(study), request.POST, ""
    if request.method == "POST":
        try:
            person = handover.find_panelist(protocol, form.get("person", ""))
            if form.get("action") == "new-link":
                handover.replace_link(person, actor(request))
                messages.success(request, f"{person.name} has a new link, and the old one leads nowhere. Send it.")
            else:
                handover.hand_over(person, form.get("heir", ""), form.get("reason", ""), actor(request))
                messages.success(request, str(list_amendments(protocol)[-1]))
            return redirect("collect", study.name)
        except UserError as error:
            problem = str(error)
    return show(request, study, "panel", panel=protocol.panelists.all(), sent=form, problem=problem)
