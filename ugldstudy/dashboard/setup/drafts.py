"""A study that is being set up. Each POST stores what was sent and redirects, so Back and Reload are harmless."""

from dataclasses import replace

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.design.evaluation import stored_evaluation
from annotation.design.sample import count_pairs
from annotation.planning.advice import power_warnings
from generation.errors import UserError
from generation.inputs.sources import word_list_warning
from generation.models import Study
from generation.tasks.model_checks import ask_for_checks
from ugldstudy.dashboard.common import actor, checks_context, user_of
from ugldstudy.dashboard.setup import uploads
from ugldstudy.dashboard.setup.design import most_pairs
from ugldstudy.dashboard.setup.page import SetupPage
from ugldstudy.dashboard.setup.parts import Situation
from ugldstudy.dashboard.setup.submission import receive
from ugldstudy.models import Setup
from ugldstudy.studies.creation import Prepared, check_name_is_free, prepare_study, settle_design, store_study


@login_required
@never_cache
def set_up(request: HttpRequest, number: int) -> HttpResponse:
    setup = get_object_or_404(Setup, pk=number, user=user_of(request))
    if setup.study:
        messages.success(request, "This study has been created. Its settings are now under Set up.")
        return redirect("overview", setup.study.name)
    if request.method != "POST":
        page = _page(setup)
        if "models" in request.GET:
            return render(request, "setup/model_checks.html", checks_context(page.models))
        return _show(request, setup, page, _prepare(page, setup) if "check" in request.GET else None)

    refused = receive(request, setup, SetupPage(_situation(setup), request.POST))
    page = _page(setup)
    ask_for_checks(page.models)
    for error in refused:
        page.report(error)
    if refused:
        return _show(request, setup, page, None)
    if request.POST.get("action") == "create" and (study := _create(request, setup, page)):
        return redirect("overview", study.name)
    return redirect(f"{request.path}?check")


@login_required
@require_POST
def discard(request: HttpRequest, number: int) -> HttpResponse:
    Setup.objects.filter(pk=number, user=user_of(request), study=None).delete()
    messages.success(request, "The draft is deleted.")
    return redirect("studies")


def _situation(setup: Setup) -> Situation:
    return Situation(setup.data, uploads.names(setup), setup.trusted_folders)


def _page(setup: Setup) -> SetupPage:
    return SetupPage(_situation(setup), setup.typed)


def _prepare(page: SetupPage, setup: Setup) -> Prepared | None:
    if not (file := page.study_file()):
        return None
    try:
        check_name_is_free(file.name)
        prepared = prepare_study(file, uploads.finder(setup))
        if file.sources and (doubt := word_list_warning(file.sources, prepared.sources)):
            raise UserError(doubt, "sources.file")
        # Only now is it known how many pairs there are, which a named design is fitted to.
        pairs = most_pairs(sum(prepared.usable), (pair.comparison for pair in prepared.pairs))
        settle_design(prepared, SetupPage(replace(page.situation, pairs=pairs), setup.typed).study_file() or file)
        return prepared
    except UserError as error:
        page.report(error)
        return None


def _create(request: HttpRequest, setup: Setup, page: SetupPage) -> Study | None:
    """If this fails, checking the draft says why."""
    if not (prepared := _prepare(page, setup)):
        return None
    with transaction.atomic():
        if not Setup.objects.select_for_update().filter(pk=setup.pk, study=None).first():
            return None  # the other half of a double click
        try:
            study = store_study(prepared, actor(request), user_of(request))
        except UserError:
            return None
        Setup.objects.filter(pk=setup.pk).update(study=study, data={}, typed={})
        setup.uploads.all().delete()
    return study


def _show(request: HttpRequest, setup: Setup, page: SetupPage, prepared: Prepared | None) -> HttpResponse:
    readings = [page.with_labels(reading) for reading in prepared.study.readings] if prepared else []
    context = {"setup": setup, "form": page, "prepared": prepared, "readings": readings}
    context["fee_note"] = page.with_labels(prepared.cost.fee_note) if prepared and prepared.cost else ""
    context["power_warnings"] = _power_warnings(prepared) if prepared else []
    return render(request, "setup/draft.html", context | checks_context(page.models))


def _power_warnings(prepared: Prepared) -> list[str]:
    """Told before the study is created, since no source can be added afterwards."""
    if not prepared.sources:
        return []
    evaluation = stored_evaluation(prepared.study)
    return list(power_warnings(evaluation, count_pairs(evaluation, sum(prepared.usable), "sources")))
