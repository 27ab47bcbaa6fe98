"""The display names and the example, which can be set at any time."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.display_names import MAX_LENGTH, choose_example, nameable, set_names
from generation.errors import UserError
from generation.models import Study
from generation.presentation.names import Named
from ugldstudy.accounts.roles import Role
from ugldstudy.dashboard.common import actor, show, study_view
from ugldstudy.dashboard.numbers import WholeNumber

MAX_FIELDS = 150  # of one kind; a request may hold only so many, and the command has no limit


class NamesForm(forms.Form):
    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.known = {what: names[:MAX_FIELDS] for what, names in nameable(study).items() if names}
        for what, names in self.known.items():
            for name in names:
                shown = study.display_names.get(what, {}).get(name, "")
                field = forms.CharField(label=name, initial=shown, required=False, max_length=MAX_LENGTH)
                self.fields[f"{what}:{name}"] = field
        if study.generates:
            self.fields["example"] = WholeNumber(
                label="The source's number",
                help_text="Left empty, a rule takes the source with most room to move. The caption says which it was.",
                initial=study.example_source,
                required=False,
            )

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        sections = [(f"{what}s", [self[f"{what}:{name}"] for name in names]) for what, names in self.known.items()]
        return [*sections, ("the example table", [self["example"]])] if "example" in self.fields else sections

    def changes(self) -> dict[Named, dict[str, str]]:
        """A name that came after the page was opened stays as it is."""
        return {
            what: {name: self.cleaned_data[key] for name in names if (key := f"{what}:{name}") in self.data}
            for what, names in self.known.items()
        }


@study_view(see=Role.EDITOR)
def names(request: HttpRequest, study: Study) -> HttpResponse:
    if study.simulated:
        raise UserError("A rehearsal shows the names of the study that it copies. Set them there.")
    form = NamesForm(study, request.POST or None)
    if form.is_valid():
        try:
            with transaction.atomic():
                set_names(study, form.changes(), actor(request))
                choose_example(study, form.cleaned_data.get("example"), actor(request))
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "Saved. Tables, figures and sentences now use these names.")
            return redirect("names", study.name)
    return show(request, study, "names", form=form)
