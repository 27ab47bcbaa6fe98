"""Trying one sentence with and without UGLD."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.design.marked_texts import read_text
from annotation.models import PageText
from generation.inputs.words import WordMatcher
from generation.models import Study, Task, Text, Trace
from generation.spec import MAX_TEXT_LENGTH
from generation.steering import STRENGTHS, VARIANTS
from generation.tasks.progress import live_workers
from generation.tasks.trials import queue_trial, write_trial
from ugldstudy.dashboard.common import require_generation, show, study_view
from ugldstudy.dashboard.compared_texts import Side, compare
from ugldstudy.dashboard.numbers import RealNumber, WholeNumber
from ugldstudy.dashboard.setup.generation import Model
from ugldstudy.dashboard.texts.one_text import with_steps


class TrialForm(forms.Form):
    source = forms.CharField(label="Sentence", max_length=MAX_TEXT_LENGTH, widget=forms.Textarea({"rows": 2}))

    def __init__(self, study: Study, data: dict | None, initial: dict | None) -> None:
        spec, models = study.generation, study.language_models.all()
        first = {"source": study.sources.all()[0].text, "variant": spec.variants[-1], "strength": "strong", "sample": 1}
        super().__init__(
            data,
            initial=initial
            or first | {"tau": round(min(spec.tau_max, 1) if models[0].tau is None else models[0].tau, 2)},
        )
        options = {
            "model": [model.name for model in models],
            "task": spec.tasks,
            "variant": VARIANTS[spec.direction],
            "strength": [*STRENGTHS[spec.direction], *spec.custom_strengths],
        }
        for name, values in options.items():
            self.fields[name] = forms.ChoiceField(choices=[(value, value) for value in values])  # type: ignore[attr-defined]
        self.fields["tau"] = RealNumber(
            label=Model.label_of("tau"),
            min_value=0,
            max_value=100,
            help_text="Lower steers more often. A strength with its own τ keeps that.",
        )
        self.fields["sample"] = WholeNumber(min_value=0, max_value=10**6, help_text="Another draw; 0 is greedy.")


@study_view()
def try_it(request: HttpRequest, study: Study, number: int | None = None) -> HttpResponse:
    require_generation(study)
    trial = get_object_or_404(write_trial.tasks(study), pk=number) if number else None
    form = TrialForm(study, request.POST or None, trial.arguments["choices"] if trial else None)
    if form.is_valid():
        return redirect("try", study.name, queue_trial(study, **form.cleaned_data).pk)
    context = _both_texts(study, trial) if trial and trial.result else {}
    return show(request, study, "try", form=form, task=trial, workers=live_workers(), **context)


def _both_texts(study: Study, trial: Task) -> dict[str, Any]:
    words, sides, traced = WordMatcher(study.lexicon.all_forms), [], []
    known = [trial.arguments["choices"]["source"], trial.result[0]["text"]]
    for label, stored in zip(("Baseline", "UGLD"), trial.result, strict=True):
        text = Text(**{name: value for name, value in stored.items() if hasattr(Text, name)})
        text.trace = Trace(**{name: value for name, value in stored.items() if not hasattr(Text, name)})
        sides.append(Side(label, read_text(PageText(words=text.text, start=0), text.trace, study.language, known)))
        traced.append(with_steps(label, text, words))
    return {"sides": compare(*sides), "traced": traced}
