"""Changing a stored study's settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.ready_made import stored_pairs
from generation.errors import UserError
from generation.models import Study
from generation.tasks.model_checks import ask_for_checks, unopened_models
from ugldstudy.dashboard.common import actor, show, study_view
from ugldstudy.dashboard.setup.design import most_pairs
from ugldstudy.dashboard.setup.page import SetupPage
from ugldstudy.dashboard.setup.parts import Situation, models_in
from ugldstudy.studies.snapshot import settings_of
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import changes_nothing, update_study


@study_view()
def change_settings(request: HttpRequest, study: Study) -> HttpResponse:
    if study.simulated:
        raise UserError("A rehearsal has no settings of its own.")
    if request.method != "POST":
        return _show(request, study, SetupPage(_situation(study), {}))
    with transaction.atomic():
        study = study.locked()
        now = _situation(study)
        then = _when_opened(request.POST, now)
        page = SetupPage(then, request.POST)
        file = page.study_file()
        # No edit, or the other half of a double click.
        if file == check_study_file(now.settings) or (file and then != now and changes_nothing(study, file)):
            return _saved(request, study)
        if then != now:
            return _show(request, study, _brought_up_to_date(page, now))
        try:
            if file:
                update_study(study, file, actor(request))
                return _saved(request, study)
        except UserError as error:
            page.report(error)
    return _show(request, study, page)


def _situation(study: Study) -> Situation:
    settings = settings_of(study)
    pairs = most_pairs(study.sources.count(), (pair["comparison"] for pair in stored_pairs(study)))
    return Situation(settings, {}, models_in(settings), pairs, stored=True, published=hasattr(study, "protocol"))


def _when_opened(sent: Mapping[str, Any], now: Situation) -> Situation:
    if "opened" not in sent:
        return now
    try:
        return replace(now, **signing.loads(sent["opened"], salt=__name__))
    except signing.BadSignature:
        raise UserError("Nothing was saved, because the page was too old. Make your changes again.") from None


def _brought_up_to_date(stale: SetupPage, now: Situation) -> SetupPage:
    """Today's settings with the stale page's edits over them, for the user to look at."""
    # A row's number may now be another row's.
    page = SetupPage(now, {name: value for name, value in stale.edits().items() if not name.endswith("-remove")})
    if now.published and not stale.situation.published:
        news = "The study was published after you opened this page."
    else:
        labels = ", ".join(f"“{label}”" for label in page.differences(stale)[:5])
        news = f"The settings were changed elsewhere after you opened this page ({labels or 'in Review'})."
    page.general_errors.append(f"Nothing was saved. {news} Below are today's settings with your edits: save again.")
    return page


def _saved(request: HttpRequest, study: Study) -> HttpResponse:
    ask_for_checks(unopened_models(study))
    messages.success(request, "The settings are saved.")
    return redirect("overview", study.name)


def _show(request: HttpRequest, study: Study, page: SetupPage) -> HttpResponse:
    opened = {"settings": page.situation.settings, "published": page.situation.published}
    return show(request, study, "settings", form=page, opened=signing.dumps(opened, salt=__name__, compress=True))
