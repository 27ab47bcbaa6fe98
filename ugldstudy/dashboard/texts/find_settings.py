"""Finding the tau and the strength that give a wanted effect."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from generation.errors import UserError
from generation.models import Study, Task
from generation.results.search_findings import describe_finding, finding_table
from generation.scoring.search import Goal
from generation.tasks.progress import live_workers
from generation.tasks.settings_search import SEARCH
from ugldstudy.dashboard.common import actor, require_generation, show, study_view
from ugldstudy.dashboard.numbers import RealNumber
from ugldstudy.studies import searches


class SearchForm(forms.Form):
    gain = RealNumber(
        label="The gain in fair coverage that you want",
        help_text="As a share: 0.05 is five more words in a hundred.",
        required=False,
    )
    loss = RealNumber(
        label="The loss of meaning that you accept",
        help_text="In the automatic score, which runs up to 1. Try 0.08.",
        required=False,
    )

    def __init__(self, study: Study, data: dict | None, last: Task | None) -> None:
        initial: dict[str, Any] = {"gain": searches.DEFAULT_GAIN}
        if last:
            search = SEARCH.validate_python(last.arguments["search"])
            initial = vars(search) | vars(search.goal)
        super().__init__(data, initial=initial)
        if study.generation.direction == "against":
            self.fields["gain"].label = "The fall in fair coverage that you want"
            self.fields["gain"].help_text = "As a share: 0.05 is five fewer of the lexicon's words in a hundred."
        for name, values in searches.choices_of(study).items():
            if len(values) > 1:
                self.fields[name] = forms.ChoiceField(choices=[(value, value) for value in values])


@study_view()
def find_settings(request: HttpRequest, study: Study) -> HttpResponse:
    require_generation(study)
    if request.POST.get("action") == "cancel":
        searches.tune.cancel(study)
        return redirect(request.path)
    if "accept" in request.POST:
        return _accept(request, study)
    last = searches.tune.tasks(study).last()
    form = SearchForm(study, request.POST or None, last)
    if form.is_valid():
        chosen = dict(form.cleaned_data)
        try:
            searches.queue_search(study, Goal(chosen.pop("gain"), chosen.pop("loss")), actor(request), **chosen)
            return redirect(request.path)
        except UserError as error:
            form.add_error(None, str(error))
    context: dict[str, Any] = {"form": form, "task": last, "sources": searches.describe_sources(study)}
    context["found_by"] = searches.tune.tasks(study).filter(state=Task.State.DONE).last()
    if finding := searches.finding_of(context["found_by"]):
        accepted = finding.proposal and searches.accepted_as(study, finding.proposal.setting)
        context |= {"finding": finding, "sentences": describe_finding(finding), "accepted": accepted}
        context["table"] = finding_table(finding)
    return show(request, study, "tune", workers=live_workers(), **context)


def _accept(request: HttpRequest, study: Study) -> HttpResponse:
    """The button names its search, so that a stale tab accepts what it showed."""
    shown = next((task for task in searches.tune.tasks(study) if str(task.pk) == request.POST["accept"]), None)
    if not (finding := searches.finding_of(shown)):
        raise UserError("That search is no longer kept. Search again.")
    name = searches.accept(study, finding, actor(request))
    messages.success(request, f'The setting is now the strength "{name}". Generate its texts, then review them.')
    return redirect("generate", study.name)
