"""Adding a system to a stored study, and removing one."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.comparisons import describe_design
from annotation.design.evaluation import stored_evaluation
from annotation.design.systems import describe_system, name_systems, systems_of
from generation.errors import UserError, concerning
from generation.models import Study
from generation.presentation.names import Names
from ugldstudy.dashboard.common import actor, show, study_view, user_of
from ugldstudy.dashboard.setup import uploads
from ugldstudy.dashboard.setup.comparisons import OnlySystem
from ugldstudy.dashboard.setup.page import SetupPage
from ugldstudy.dashboard.setup.parts import Situation
from ugldstudy.dashboard.setup.submission import receive
from ugldstudy.studies.imported_systems import add_system, remove_system

BLANK = {"name": "blank", "sources": {"file": ""}, "systems": [{"file": ""}]}


class NextSystem(OnlySystem):
    most = 1


@study_view()
def systems(request: HttpRequest, study: Study) -> HttpResponse:
    if study.simulated or not study.has_sources:
        raise UserError("Systems are matched to a study's own sources, and this one has none.")
    if request.method != "POST":
        return _show(request, study, _page({}, {}))
    if "remove" in request.POST:
        remove_system(study, request.POST["remove"].replace("\0", ""), actor(request))
        return redirect(request.path)
    setup = uploads.held_for(user_of(request), study)
    if "kept" not in request.POST:  # a new page, which shows no earlier upload
        setup.uploads.all().delete()
    refused = receive(request, setup, _page(request.POST, uploads.names(setup)))
    page = _page(setup.typed, uploads.names(setup))
    for error in refused:
        page.report(error)
    if (file := page.study_file()) and file.systems:
        try:
            with concerning("systems.1.file"):
                add_system(study, file.systems[0], uploads.finder(setup), actor(request))
        except UserError as error:
            page.report(error)
        else:
            setup.uploads.all().delete()
            messages.success(request, f"Added {file.systems[0].name}.")
            return redirect(request.path)
    return _show(request, study, page)


def _page(sent: Mapping[str, Any], uploaded: Mapping[str, str]) -> SetupPage:
    return SetupPage(Situation(BLANK, uploaded), sent, [("Add a system", [NextSystem])])


def _show(request: HttpRequest, study: Study, page: SetupPage) -> HttpResponse:
    own = systems_of(study)
    names = name_systems(study, own, stored_evaluation(study))
    rows = [
        (
            name,
            Names(study.display_names).of("system", name),
            describe_system(s),
            None if s.condition or s.is_source else s.readings,
        )
        for name, s in zip(names, own, strict=True)
    ]
    return show(request, study, "systems", form=page, rows=rows, design=describe_design(study)[-1])
