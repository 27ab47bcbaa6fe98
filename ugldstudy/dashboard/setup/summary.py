"""What a study is, at a glance."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.design.comparisons import describe_design
from annotation.design.display_names import display_names
from annotation.design.evaluation import evaluation_of
from annotation.questions import rules_of
from annotation.questions.claim_text import describe_claim
from generation.models import LanguageModel, Study
from generation.presentation.tables import listed, number, plural
from generation.tasks.model_checks import unopened_models
from ugldstudy.dashboard.common import checks_context, show, study_view
from ugldstudy.studies.steps import next_step, steps_of


@study_view()
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    if study.simulated:
        return redirect("results", study.name)
    context = {
        "design": (describe_design(study) or ["People will rate your pairs, each treatment against its baseline."])[-1],
        "next": next_step(steps_of(study)),
        "summary": _summary(study),
        "warnings": [reading for reading in study.readings if reading.startswith("Warning:")],
        "readings": [reading for reading in study.readings if not reading.startswith("Warning:")],
        "rehearsal": Study.objects.filter(rehearsal_of=study).first(),
    }
    return show(request, study, "overview", **context, **checks_context(unopened_models(study)))


def _summary(study: Study) -> dict[str, str]:
    spec, names = evaluation_of(study), display_names(study)
    summary = {"Sources" if study.has_sources else "Pairs": f"{study.sources.count():,}"}
    if study.generates:
        summary["Steering"] = f"{study.direction} {plural(len(study.lexicon.entries), 'word')}"
        summary["Model"] = "; ".join(map(_model, study.language_models.all()))
    claim = describe_claim(rules_of(spec), names)
    summary["Questions"] = listed([names.of("question", question.name) for question in spec.questions])
    summary["The claim"] = f"Each candidate is {claim}." if claim else "Nothing is claimed."
    people = f"a panel of {len(spec.panel)}" if spec.panel else "a crowd"
    waves = f", in up to {spec.looks} waves" if spec.looks > 1 else ""
    return summary | {"Raters": f"{spec.raters} for each pair, from {people}{waves}"}


def _model(model: LanguageModel) -> str:
    if model.tau is None:
        return f"{model.location}, with τ still to be measured"
    return f"{model.location}, with τ = {number(model.tau)}{' (measured)' * model.tau_measured}"
