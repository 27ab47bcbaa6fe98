"""Sharing a study, and deleting it."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.models import Response, log_event
from generation.errors import UserError
from generation.models import Study
from ugldstudy.dashboard.access import Role, actor, show, study_view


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


@transaction.atomic
def set_role(study: Study, user: User, role: int, by: str) -> None:
    """Naming a new owner makes the old one an editor. Role 0 removes access."""
    if role != Role.OWNER and study.members.filter(user=user, role=Role.OWNER).exists():
        raise UserError("A study needs its owner. Make someone else the owner first.")
    study.members.filter(user=user).delete()
    if role == Role.OWNER:
        study.members.filter(role=Role.OWNER).update(role=Role.EDITOR)
    if role:
        study.members.create(user=user, role=role)
    text = f"Made {user.username} {Role(role).label.lower()}" if role else f"Removed {user.username}"
    log_event(study, by, text)


@study_view(see=Role.OWNER)
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    pages = 0 if study.simulated else Response.objects.filter(assignment__annotator__protocol__study=study).count()
    if request.method != "POST":
        return show(request, study, "delete", pages=pages)
    if pages and request.POST.get("name", "").strip() != study.name:
        raise UserError(f"Nothing was deleted. Type {study.name} exactly to confirm.")
    study.delete()
    messages.success(request, f"Deleted {study.name}.")
    return redirect("studies")
