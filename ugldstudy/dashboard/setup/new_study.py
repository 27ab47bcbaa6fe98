"""The ways to start a new study: from a preset, a study file or an earlier study."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from generation.errors import UserError
from generation.models import Study
from generation.spec import LexiconSpec
from ugldstudy.accounts.roles import Role, role_of, visible_studies
from ugldstudy.dashboard.common import user_of
from ugldstudy.dashboard.setup import uploads
from ugldstudy.dashboard.setup.parts import models_in
from ugldstudy.dashboard.setup.presets import PRESETS, read_preset
from ugldstudy.models import Setup
from ugldstudy.studies.snapshot import forget_codes, snapshot
from ugldstudy.studies.study_file import check_study_file, parse_toml


@login_required
def start(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            return redirect("setup", _begin(request).pk)
        except UserError as error:
            messages.error(request, str(error))
    return render(
        request, "dashboard/new.html", {"studies": visible_studies(user_of(request)).order_by("name").values("name")}
    )


def _begin(request: HttpRequest) -> Setup:
    user = user_of(request)
    if request.POST.get("preset") in PRESETS:
        settings, typed = read_preset(request.POST["preset"])
        return uploads.begin(user, settings, typed=typed)
    if "copy" in request.POST:
        study = get_object_or_404(visible_studies(user), name=request.POST["copy"].replace("\0", ""))
        return _copy(study, user)
    files = [uploads.received(upload) for upload in request.FILES.getlist("files")]
    study_files = [file for file in files if file.suffix == ".toml"]
    if len(study_files) != 1:
        raise UserError("Choose one study file, ending in .toml, together with any files that it names.")
    return uploads.begin_from_file(user, check_study_file(parse_toml(study_files[0])), files)


def _copy(study: Study, user: User) -> Setup:
    data: dict[str, Any] = snapshot(study) | {"name": f"{study.name[:55]}-copy"}
    if data.get("pairs") == {"rows": []}:
        raise UserError(f"Every pair of {study.name} was withdrawn, so there is nothing to copy.")
    for model, given in zip(data.get("models", []), study.model_specs, strict=True):
        model["tau"] = given.tau  # an automatic one is measured anew, since the copy may get another model
    return begin_from_study(study, user, data)


def begin_from_study(study: Study, user: User, data: dict[str, Any]) -> Setup:
    """`data` is the study's snapshot, with any changes."""
    platform = data["evaluation"]["platform"]
    forget_codes(platform)
    if role_of(user, study) < Role.EDITOR:  # the return address may hold a credit token
        del platform["return_url"]
    file = check_study_file(data)
    if file.lexicon:
        settings = (study.rehearsal_of or study).lexicon_spec.model_copy(update={"tokens": file.lexicon.tokens})
        file.lexicon = _copied_lexicon(settings, file.lexicon)
    return uploads.begin_from_file(user, file, [], models_in(data))


def _copied_lexicon(settings: LexiconSpec, stored: LexiconSpec) -> LexiconSpec:
    """Forms that the settings can make again are left to them, so that changing a setting has its effect."""
    if settings.expert or settings.forms:
        return stored  # the corpora and the table are not kept, only what came of them
    inflecting = {"forms": None, "inflect": settings.inflect}
    return settings if settings.frequent else stored.model_copy(update=inflecting)
