"""Translating or correcting what annotators read."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.evaluation import stored_evaluation
from annotation.design.study_wording import still_in_english
from annotation.design.wording_file import store_wording, wording_file
from annotation.wording import LANGUAGES, catalogue
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.models import Study
from generation.presentation.formats import text_file
from ugldstudy.dashboard.common import actor, attachment, show, study_view

MAX_BYTES = 2**20


@study_view()
def wording(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        upload = request.FILES.get("file")
        if not upload or (upload.size or 0) > MAX_BYTES:
            raise UserError("Choose the wording file that you filled in. It is a text file of a few kilobytes.")
        store_wording(study, InputFile(str(upload.name), upload.read()), actor(request))
        messages.success(request, "The wording is stored. Look at it in the preview.")
        return redirect("wording", study.name)
    english = {key: catalogue("en")[key] for key in still_in_english(study, stored_evaluation(study))}
    return show(request, study, "wording", english=english, built_in=study.language in LANGUAGES)


@study_view()
def download_wording(request: HttpRequest, study: Study) -> HttpResponse:
    return attachment(text_file(f"wording-{study.language}.toml", wording_file(study)), "text/plain; charset=utf-8")
