"""The administrator's pages for accounts."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache

from generation.models import Study
from ugldstudy.accounts.passwords import locked_out, random_password
from ugldstudy.accounts.prolific_token import allow_token, is_allowed_token
from ugldstudy.accounts.roles import Role, hand_over, owned_by
from ugldstudy.dashboard.common import actor, paged
from ugldstudy.server.error_pages import error_page

OWN_ACCOUNT = "Only another administrator can do that to your account, so that the site always has one."


class NewPassword(forms.Form):
    """The password is in the form, so that sending it twice cannot replace one that was already passed on."""

    password = forms.CharField(
        initial=random_password, validators=[validate_password], help_text="Pass it on to them. They can change it."
    )


class NewAccount(NewPassword, forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "is_superuser"]
        labels = {"is_superuser": "Administrator"}
        help_texts = {"username": "Without spaces.", "is_superuser": "Sees every study, and manages accounts."}

    field_order = ["username", "password"]


class Heir(forms.Form):
    def __init__(self, data: Any, leaving: User) -> None:
        super().__init__(data)
        others = User.objects.filter(is_active=True).exclude(pk=leaving.pk).order_by("username")
        self.fields["heir"] = forms.ModelChoiceField(others, label="New owner", empty_label="Choose an account")


def _for_administrators(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_required
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_superuser:
            return error_page(403, "Only administrators manage accounts", "Ask one of them to do it.")
        return view(request, **arguments)

    return guarded


@_for_administrators
def accounts(request: HttpRequest) -> HttpResponse:
    form = NewAccount(request.POST or None)
    if form.is_valid():
        form.instance.is_staff = form.instance.is_superuser
        return _give_password(request, form.instance, form.cleaned_data["password"])
    namesake = User.objects.filter(username=form.instance.username).first() if form.is_bound else None
    if namesake and not namesake.last_login and namesake.check_password(request.POST.get("password", "")):
        return _show_password(request, namesake, request.POST["password"])  # the form was sent twice
    users = User.objects.annotate(owns=Count("memberships", filter=Q(memberships__role=Role.OWNER)))
    looked_after = Study.objects.filter(members__role=Role.OWNER, members__user__is_active=True)
    context = {
        "form": form,
        "page": paged(request, users.order_by("-is_active", "username")),
        "locked": locked_out(),
        "orphans": Study.objects.filter(rehearsal_of=None).exclude(pk__in=looked_after).order_by("name"),
    }
    return render(request, "account/list.html", context)


@_for_administrators
def account(request: HttpRequest, number: int) -> HttpResponse:
    person, action = get_object_or_404(User, pk=number), request.POST.get("action")
    password = NewPassword(request.POST if action == "reset" else None)
    current = _password_stamp(person)
    heir = Heir(request.POST if action == "hand-over" else None, person)
    if heir.is_valid():
        hand_over(person, heir.cleaned_data["heir"], actor(request))
        messages.success(request, f"{heir.cleaned_data['heir']} now owns the studies, and {person} can edit them.")
        return redirect(request.path)
    if action and not heir.is_bound and person == request.user:
        messages.error(request, OWN_ACCOUNT)
        return redirect(request.path)
    if password.is_valid():
        if person.check_password(new := password.cleaned_data["password"]):  # the form was sent twice
            return _show_password(request, person, new)
        if request.POST.get("replaces", current) == current:
            return _give_password(request, person, new)
        messages.error(request, f"Nothing was reset: the password of {person} has changed since that form was opened.")
        return redirect(request.path)
    if action == "delete":
        return _delete(request, person)
    if action in ("deactivate", "activate", "promote", "demote"):
        _change_standing(person, action)
        return redirect(request.path)
    if action in ("allow-token", "forbid-token"):
        allow_token(person, allowed=action == "allow-token")
        return redirect(request.path)
    context = {
        "person": person,
        "password": password,
        "replaces": current,
        "heir": heir,
        "studies": owned_by(person),
        "locked": person.username in locked_out(),
        "token_allowed": is_allowed_token(person),
    }
    return render(request, "account/one.html", context)


def _password_stamp(person: User) -> str:
    """Tells a reset form which password it replaces, so that reloading it later cannot undo a newer one."""
    return salted_hmac("password reset", person.password, algorithm="sha256").hexdigest()


def _change_standing(person: User, action: str) -> None:
    if action in ("activate", "deactivate"):
        person.is_active = action == "activate"
    else:
        person.is_superuser = person.is_staff = action == "promote"
    person.save()


def _delete(request: HttpRequest, person: User) -> HttpResponse:
    if owned_by(person).exists():
        messages.error(request, f"Nothing was deleted. Hand over the studies that {person} owns first.")
        return redirect(request.path)
    person.delete()
    messages.success(request, f"Deleted the account {person}.")
    return redirect("accounts")


def _give_password(request: HttpRequest, person: User, password: str) -> HttpResponse:
    person.set_password(password)
    person.save()
    return _show_password(request, person, password)


def _show_password(request: HttpRequest, person: User, password: str) -> HttpResponse:
    return render(request, "account/password.html", {"person": person, "password": password})
