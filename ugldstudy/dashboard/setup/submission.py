"""Keeping what a set-up form sent, whether or not it is right."""

from django.http import HttpRequest

from generation.errors import UserError, concerning
from ugldstudy.dashboard.setup import uploads
from ugldstudy.dashboard.setup.fields import File
from ugldstudy.dashboard.setup.page import SetupPage
from ugldstudy.models import Setup


def receive(request: HttpRequest, setup: Setup, page: SetupPage) -> list[UserError]:
    """`page` is bound to the request. Returns the reasons why any upload could not be kept."""
    refused = []
    typed = {"name": page.situation.settings.get("name", "")} | page.edits()  # the list of drafts shows the name
    # PostgreSQL cannot store a NUL.
    typed = {name: value.replace("\0", "") if isinstance(value, str) else value for name, value in typed.items()}
    if typed.pop("lexicon-without_forms", False):
        uploads.replace(setup, "lexicon-forms", [])
    for slot in (bound.html_name for bound in page if isinstance(bound.field, File)):
        chosen, part = request.FILES.getlist(slot), slot.removesuffix("-file")
        prefer_paste = typed.pop(f"{part}-prefer_paste", False)
        try:
            with concerning(slot.replace("-", ".")):
                uploads.keep(setup, slot, chosen, typed.get(f"{part}-paste", ""), prefer_paste=prefer_paste)
        except UserError as error:
            refused.append(error)
    setup.typed = typed
    Setup.objects.filter(pk=setup.pk).update(typed=typed)
    return refused
