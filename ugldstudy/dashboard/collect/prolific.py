"""Paying annotators, and their personal data."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from annotation.models import Protocol
from annotation.paying import personal_data
from annotation.paying.prolific import actions, drafts, lists
from annotation.planning.cost import cost_of
from annotation.publishing.publication import protocol_of
from generation.errors import UserError
from generation.models import Study
from generation.presentation.tables import plural
from ugldstudy.accounts.prolific_token import may_use_token
from ugldstudy.accounts.roles import Role
from ugldstudy.dashboard.collect.ledger import LEDGER_ACTIONS, enter_in_ledger, ledger_context
from ugldstudy.dashboard.common import actor, show, study_view, user_of
from ugldstudy.dashboard.setup.uploads import received
from ugldstudy.server.error_pages import error_page

WITHOUT_TOKEN = (*LEDGER_ACTIONS, "demographics", "erase")


@study_view(see=Role.EDITOR)
def prolific(request: HttpRequest, study: Study) -> HttpResponse:
    protocol = protocol_of(study)
    if protocol.simulated:
        raise UserError("A rehearsal has nothing to do with Prolific.")
    allowed = may_use_token(user_of(request))
    if request.method == "POST" and request.POST.get("action") not in WITHOUT_TOKEN and not allowed:
        return error_page(403, "Your account may not use the site's Prolific token", "An administrator can allow it.")
    if request.POST.get("action") == "review":
        return show(request, study, "approve", people=list(actions.awaiting_approval(protocol)))
    if request.POST.get("action") == "choose-project":
        drafts.check_draftable(protocol)
        return show(request, study, "draft", projects=drafts.projects(), cost=cost_of(protocol))
    if request.method == "POST":
        messages.success(request, f"{_act(request, protocol)}.")
        return redirect(request.get_full_path())
    context = ledger_context(request, protocol) | {"has_token": bool(settings.PROLIFIC_TOKEN), "may_use_token": allowed}
    return show(request, study, "prolific", table=lists.setup_table(protocol), **context)


def _act(request: HttpRequest, protocol: Protocol) -> str:
    form, who = request.POST, actor(request)
    match form.get("action"):
        case action if action in LEDGER_ACTIONS:
            return enter_in_ledger(request, protocol)
        case "demographics" if files := request.FILES.getlist("file"):
            return personal_data.import_demographics(protocol, received(files[0]), who)
        case "draft":
            draft = actions.create_draft(protocol, who, form.get("project", ""))
            return f"Created the draft {draft}. Publish it on Prolific"
        case "link":
            for warning in actions.link(protocol, form.get("id", "").strip(), who):
                messages.error(request, warning)
            return "The studies are linked"
        case "unlink":
            actions.unlink(protocol, who)
            return "The studies are no longer linked. Nothing was changed on Prolific"
        case "sync":
            return f"Matched {plural(len(actions.sync(protocol)), 'submission')}"
        case "approve":
            confirmed = {person for value in form.getlist("person") for person in value.split()}
            return f"Approved {plural(actions.approve(protocol, confirmed, who), 'submission')}"
        case "erase" if form.get("confirm"):
            erased = personal_data.erase_platform_ids(protocol, who, settled_only=not form.get("all"))
            return f"Erased {plural(erased, 'platform id')}"
    raise UserError("Nothing was done: the form was incomplete.")


@study_view(see=Role.EDITOR)
def download_private(request: HttpRequest, study: Study) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{study.name}-private.csv") or ""}
    return StreamingHttpResponse(
        personal_data.private_file(protocol_of(study)).chunks, content_type="text/csv; charset=utf-8", headers=headers
    )
