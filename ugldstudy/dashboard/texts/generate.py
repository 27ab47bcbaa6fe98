"""Generating a study's texts."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.texts import queue_scoring
from annotation.models import log_event
from generation.models import Study
from generation.tasks import batches
from generation.tasks.batches import write_batch
from generation.tasks.progress import live_workers, writing_progress
from ugldstudy.dashboard.common import actor, require_generation, show, study_view


@study_view()
def generate(request: HttpRequest, study: Study) -> HttpResponse:
    require_generation(study)
    if request.method == "POST":
        if request.POST.get("action") == "cancel":
            write_batch.cancel(study)
            log_event(study, actor(request), "Cancelled generation")
        else:
            batches.queue_missing(study)
            queue_scoring(study, after_texts=True)
            log_event(study, actor(request), "Started generation")
        return redirect(request.path)
    return show(request, study, "generate", progress=writing_progress(study), workers=live_workers())
