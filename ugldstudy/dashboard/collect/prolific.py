"""Paying annotators, and their personal data."""

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from annotation.models import Protocol
from annotation.paying import personal_data
from annotation.paying.prolific import actions, drafts, lists, syncing
from annotation.paying.prolific.notices import notices_of
from annotation.paying.prolific.unreviewed import unreviewed_table
from annotation.planning.cost import cost_of
from annotation.publishing.publication import protocol_of
from generation.errors import UserError
from generation.models import Study
from generation.presentation.tables import plural
from ugldstudy.accounts.prolific_token import may_use_token
from ugldstudy.accounts.roles import Role, visible_studies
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
    allowed = may_use_token(user_of(request)) and not protocol.spec.panel
    if request.method == "POST" and request.POST.get("action") not in WITHOUT_TOKEN and not allowed:
        return error_page(403, "Your account may not use the site's Prolific token", "An administrator can allow it.")
    if question := _confirmation(request, protocol):
        return question
    if request.method == "POST":
        messages.success(request, f"{_act(request, protocol)}.")
        return redirect(request.get_full_path())
    context = ledger_context(request, protocol) | {"has_token": bool(settings.PROLIFIC_TOKEN), "may_use_token": allowed}
    return show(request, study, "prolific", table=lists.setup_table(protocol), notices=notices_of(protocol), **context)


def _confirmation(request: HttpRequest, protocol: Protocol) -> HttpResponse | None:
    """The page that asks before something is changed on Prolific."""
    study = protocol.study
    match request.POST.get("action"):
        case "review":
            return show(request, study, "approve", approval=actions.awaiting_approval(protocol))
        case "places":
            return show(request, study, "places", places=actions.price_places(protocol))
        case "returns":
            unreviewed = syncing.sync(protocol).unreviewed
            keys = [own.submission.id for own in unreviewed if own.may_be_asked]
            return show(request, study, "returns", table=unreviewed_table(unreviewed), keys=keys)
        case "choose-project":
            drafts.check_draftable(protocol)
            context = {"projects": drafts.projects(), "earlier": _linked_studies(request), "cost": cost_of(protocol)}
            return show(request, study, "draft", **context)
    return None


def _linked_studies(request: HttpRequest) -> QuerySet[Protocol]:
    protocols = Protocol.objects.filter(study__in=visible_studies(user_of(request)))
    return protocols.exclude(prolific_id="").select_related("study")


def _act(request: HttpRequest, protocol: Protocol) -> str:
    form, who = request.POST, actor(request)
    match form.get("action"):
        case action if action in LEDGER_ACTIONS:
            return enter_in_ledger(request, protocol)
        case "demographics" if files := request.FILES.getlist("file"):
            return personal_data.import_demographics(protocol, received(files[0]), who)
        case "draft":
            earlier = [own.prolific_id for own in _linked_studies(request) if own.study.name in form.getlist("without")]
            draft = actions.create_draft(protocol, who, form.get("project", ""), earlier)
            return f"Created the draft {draft}. Publish it on Prolific"
        case "link":
            for warning in actions.link(protocol, form.get("id", "").strip(), who):
                messages.error(request, warning)
            return "The studies are linked"
        case "unlink":
            actions.unlink(protocol, who)
            return "The studies are no longer linked. Nothing was changed on Prolific"
        case "sync":
            return f"Matched {plural(len(syncing.sync(protocol).submissions), 'submission')}"
        case "approve":
            confirmed = {person for value in form.getlist("person") for person in value.split()}
            return f"Approved {plural(actions.approve(protocol, confirmed, who), 'submission')}"
        case "request-returns":
            return f"Requested {plural(actions.request_returns(protocol, form.get('keys', '').split(), who), 'return')}"
        case "add-places" if (total := form.get("total", "")[:9]).isdecimal():
            return f"Added {actions.add_places(protocol, int(total), who)}"
        case "start":
            actions.start_again(protocol, who)
            return "The study recruits again on Prolific"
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
