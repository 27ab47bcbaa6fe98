"""Sharing a study."""

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from generation.errors import UserError
from generation.models import Study
from ugldstudy.accounts.roles import Role, set_role
from ugldstudy.dashboard.common import actor, show, study_view


class MemberForm(forms.Form):
    username = forms.ModelChoiceField(
        User.objects.filter(is_active=True),
        to_field_name="username",
        widget=forms.TextInput,
        help_text="An administrator makes accounts.",
        error_messages={"invalid_choice": "There is no account with that username."},
    )
    role = forms.TypedChoiceField(choices=[*Role.choices, (0, "No access")], coerce=int)


@study_view(change=Role.OWNER)
def people(request: HttpRequest, study: Study) -> HttpResponse:
    if study.simulated:
        raise UserError("A rehearsal has the people of the study that it copies.")
    form = MemberForm(request.POST or None)
    if form.is_valid():
        set_role(study, form.cleaned_data["username"], form.cleaned_data["role"], actor(request))
        return redirect(request.path)
    return show(
        request, study, "people", form=form, members=study.members.select_related("user").order_by("-role", "id")
    )
