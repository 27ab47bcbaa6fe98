"""The planner: which design to use, what it can show and what it costs."""

from dataclasses import replace
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.analysis.pilot import read_pilots
from annotation.design.draft import Draft, draft_study
from annotation.design.sample import usable_sources
from annotation.models import Protocol
from annotation.planning.advice import advice_tables, recommendation, settings_of
from annotation.planning.brief import LIMITS, Brief, Pilot, brief_of
from annotation.planning.planner import advise
from generation.errors import UserError
from generation.models import Study
from ugldstudy.accounts.roles import visible_studies
from ugldstudy.dashboard.common import user_of
from ugldstudy.dashboard.numbers import RealNumber, WholeNumber
from ugldstudy.dashboard.planning import lessons_of
from ugldstudy.dashboard.setup.design import MEASURES, Design
from ugldstudy.dashboard.setup.evaluation import Pay, Question


def _count(name: str, label: str, help_text: str = "") -> WholeNumber:
    return WholeNumber(label=label, help_text=help_text, min_value=LIMITS[name][0], max_value=LIMITS[name][1])


def _amount(label: str, help_text: str = "", required: bool = False) -> RealNumber:
    return RealNumber(label=label, help_text=help_text, min_value=0, required=required)


class PowerForm(forms.Form):
    power = _amount("Power", "The chance that a true claim is shown to hold.", required=True)
    budget = _amount("Or a budget", "The most to spend, with fees.")
    margin = _amount(
        Design.label_of("margin"), "The largest loss that counts as preserved. Empty is a tenth of the range."
    )
    drop = _amount("Loss to detect", "Like the margin: 0.1 for ten points of yes/no, or the points of a scale.")
    goal = forms.ChoiceField(label=Question.label_of("goal"), choices={"no_worse": "No worse", "better": "Better"})
    gain = _amount("Gain to show", "Where the goal is better: a share of the range.", required=True)

    kind = forms.ChoiceField(
        label=Question.label_of("choice"),
        choices={
            "yes_no": "Yes or no",
            "scale": "A scale",
            "slider": "A slider, 0 to 100",
            "preference": "A preference",
        },
    )
    points = _count("points", Question.label_of("points"))
    comparisons = _count("comparisons", "Comparisons")
    texts = _count("texts", "Texts on a page", "2 for pairs; more are shown together.")
    panel = _count("panel", "People on a panel", "0 for a crowd.")
    hourly = _amount(Pay.label_of("pay__hourly"), required=True)

    discordant = _amount("Discordant pairs", "The share with exactly one fluent text.", required=True)
    sd = _amount("Standard deviation", "Of one rater's difference on a pair, in points.")

    pairs = _count("pairs", Design.label_of("pairs"))
    raters = _count("raters", Design.label_of("raters"))
    questionnaire_size = _count("questionnaire_size", Design.label_of("questionnaire_size"))
    measure = forms.ChoiceField(label=Design.label_of("measure"), choices=MEASURES)
    overlap = _count("overlap", Design.label_of("overlap"))
    looks = _count("looks", Design.label_of("looks"))

    GROUPS = {
        "What you want": ("power", "budget", "margin", "drop", "goal", "gain"),
        "The study": ("kind", "points", "comparisons", "texts", "panel", "hourly"),
        "How ratings vary": ("pilot", "discordant", "sd"),
        "A design of your own, to compare": ("pairs", "raters", "questionnaire_size", "measure", "overlap", "looks"),
    }

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(legend, [self[name] for name in names]) for legend, names in self.GROUPS.items()]


@login_required
def power(request: HttpRequest) -> HttpResponse:
    studies = visible_studies(user_of(request))
    study = get_object_or_404(studies, name=request.GET["study"]) if request.GET.get("study") else None
    try:
        draft = draft_study(study) if study else None
        start = brief_of(draft) if draft else Brief()
    except UserError as error:
        return render(request, "dashboard/power.html", {"planned": study, "problem": str(error)})

    form = PowerForm(_values(start, request.GET.dict()))
    form.fields["pilot"] = forms.ModelChoiceField(
        studies.filter(protocol__isnull=False).order_by("name"),
        to_field_name="name",
        required=False,
        empty_label="None",
        help_text="Its variation is used instead.",
    )
    context = {"planned": study, "form": form}
    if form.is_valid():
        try:
            context |= _answer(draft, **form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "dashboard/power.html", context)


def _values(start: Brief, sent: dict[str, str]) -> dict[str, Any]:
    values = {name: getattr(start, name) for name in PowerForm.base_fields} | sent
    if values["kind"] != start.kind:  # a study's own margin is in the unit of its own question
        values |= {name: None for name in ("margin", "drop") if str(values[name]) == str(getattr(start, name))}
    return values


def _stored_pilots(protocol: Protocol) -> tuple[Pilot, ...]:
    if not (lessons := lessons_of(protocol.study)):
        raise UserError(f'A worker is reading the ratings of "{protocol.study.name}". Reload in a moment.')
    return lessons.pilots


def _answer(draft: Draft | None, pilot: Study | None, **given: Any) -> dict[str, Any]:
    brief = brief_of(draft, **given) if draft else Brief(**given)
    advice = advise(replace(brief, pilots=read_pilots(pilot.protocol, brief.kind, _stored_pilots)) if pilot else brief)
    sources = len(usable_sources(draft.study)) if draft and draft.study.has_sources else 0
    return {
        "too_few_sources": sources if advice.recommended and sources < advice.recommended.design.pairs else 0,
        "recommendation": recommendation(advice),
        "settings": advice.recommended and settings_of(advice.recommended),
        "tables": advice_tables(advice),
    }
