"""Before money is spent: power, the preview, a rehearsal and the pre-flight check."""

from dataclasses import fields

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from annotation.preflight import (
    TYPICAL_DISCORDANCE,
    observed_discordance,
    plan_power,
    power_table,
    preflight_table,
    preflight_warnings,
)
from annotation.publishing import draft_study, publish
from annotation.rehearsal import Crowd, rehearse
from annotation.report import study_report
from annotation.stats.power import MAX_PAIRS
from annotation.views.preview import preview_page
from generation.errors import UserError
from generation.models import Study
from ugldstudy.dashboard.access import Role, actor, show, study_view, user_of, visible_studies
from ugldstudy.studyfile import check_evaluation


@study_view()
def publish_study(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        publish(study, actor(request))
        return redirect("collect", study.name)
    draft = draft_study(study)
    return show(request, study, "publish", table=preflight_table(draft), warnings=preflight_warnings(draft))


@study_view(change=Role.VIEWER)
def preview(request: HttpRequest, study: Study, step: int) -> HttpResponse:
    following = reverse("preview", args=[study.name, step + 1])
    return preview_page(request, study, step, following, reverse("publish", args=[study.name]))


class CrowdForm(forms.Form):
    def __init__(self, data: dict | None) -> None:
        super().__init__(data)
        for field in fields(Crowd):
            kind = forms.IntegerField if field.name == "seed" else forms.FloatField
            self.fields[field.name] = kind(initial=field.default, help_text=field.metadata["help"].capitalize() + ".")


@study_view()
def rehearse_study(request: HttpRequest, study: Study) -> HttpResponse:
    form = CrowdForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect("results", rehearse(study, Crowd(**form.cleaned_data), actor(request)).study.name)
        except UserError as error:
            form.add_error(None, str(error))
    return show(request, study, "rehearse", form=form)


class PowerForm(forms.Form):
    pairs = forms.IntegerField(label="Pairs in each comparison", min_value=1, max_value=MAX_PAIRS)
    drop = forms.FloatField(label="Loss to detect", min_value=0, max_value=1, help_text="0.1 is ten points.")
    margin = forms.FloatField(min_value=0, max_value=1, help_text="The largest loss that counts as preserved.")
    discordant = forms.FloatField(
        label="Discordant pairs", min_value=0, max_value=1, help_text="The share with exactly one fluent text."
    )
    comparisons = forms.IntegerField(min_value=1, max_value=1000)
    raters = forms.IntegerField(label="Raters for each pair", min_value=1, max_value=100)
    questionnaire_size = forms.IntegerField(label="Pairs for each person", min_value=1, max_value=500)
    hourly = forms.FloatField(label="Pounds an hour", min_value=0.01, max_value=1000)

    DEFAULTS = {
        "pairs": 50,
        "drop": 0.1,
        "margin": 0.1,
        "discordant": TYPICAL_DISCORDANCE,
        "comparisons": 1,
        "raters": 5,
        "questionnaire_size": 25,
        "hourly": 9,
    }


@login_required
def power(request: HttpRequest) -> HttpResponse:
    form, table = PowerForm(PowerForm.DEFAULTS | request.GET.dict()), None
    pilots = visible_studies(user_of(request)).filter(protocol__isnull=False).order_by("name")
    form.fields["pilot"] = forms.ModelChoiceField(
        pilots, to_field_name="name", required=False, empty_label="None", help_text="Its discordance is used instead."
    )
    if form.is_valid():
        values = form.cleaned_data
        try:
            if values["pilot"]:
                values["discordant"] = observed_discordance(study_report(values["pilot"].protocol))
            plan = plan_power(values["pairs"], values["discordant"], values["drop"], values["margin"])
            design = {name: values[name] for name in ("raters", "questionnaire_size")}
            table = power_table(
                plan, check_evaluation(design | {"pay": {"hourly": values["hourly"]}}), values["comparisons"]
            )
        except UserError as error:
            form.add_error(None, str(error))
    return render(request, "dashboard/power.html", {"form": form, "table": table})
