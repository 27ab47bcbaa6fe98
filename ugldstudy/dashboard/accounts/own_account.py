from typing import Any

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.crypto import constant_time_compare

from ugldstudy.accounts.passwords import first_account_token


class Login(LoginView):
    template_name = "account/login.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(no_administrator=first_account_token() is not None, **context)


class ChangePassword(SuccessMessageMixin, PasswordChangeView):
    template_name = "account/form.html"
    extra_context = {"title": "Change your password"}
    success_url = reverse_lazy("studies")
    success_message = "Your password is changed."


@transaction.atomic
def first_account(request: HttpRequest, token: str) -> HttpResponse:
    expected = first_account_token()
    if not (expected and constant_time_compare(token, expected)):
        raise Http404
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "account/form.html", {"form": form, "title": "Make the first account"})
    form.instance.is_superuser = form.instance.is_staff = True
    login(request, form.save(), backend="django.contrib.auth.backends.ModelBackend")
    return redirect("studies")
