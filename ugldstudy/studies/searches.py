"""Asking for a search for settings, and accepting what it proposes. The command and the page both come through here."""

from itertools import count
from typing import Any

from annotation.design.evaluation import evaluation_of
from annotation.design.treatments import default_decoding, rated_variants
from annotation.models import is_published, log_event
from generation.errors import UserError, suggest
from generation.models import Study, Task
from generation.presentation.tables import plural
from generation.scoring.scores import scoring_model
from generation.scoring.search import Goal, Setting
from generation.spec import StrengthSpec
from generation.steering import SPARING
from generation.tasks.kinds import task_kind
from generation.tasks.settings_search import FINDING, SEARCH, Finding, Search, find_settings, tuning_sources
from generation.tasks.worker import Run
from ugldstudy.studies.snapshot import settings_of
from ugldstudy.studies.study_file import check_study_file
from ugldstudy.studies.update import update_study

DEFAULT_GAIN = 0.05


def choices_of(study: Study) -> dict[str, list[str]]:
    """What a search can be about. The first of each is what people would rate."""
    spec, evaluation = study.generation, evaluation_of(study)
    decoding, ours = default_decoding(evaluation, spec), [SPARING] if spec.direction == "towards" else []
    rated = [variant for variant in reversed(rated_variants(evaluation, spec)) if variant in spec.variants]
    return {
        "model": [model.name for model in study.language_models.all()],
        "task": list(spec.tasks),
        "decoding": sorted(spec.decoding, key=lambda name: name != decoding),
        "variant": list(dict.fromkeys([*rated, *spec.variants, *ours])),
    }


def queue_search(study: Study, goal: Goal, actor: str, **chosen: str | None) -> Task:
    for name, value in (("gain", goal.gain), ("loss", goal.loss)):
        if value is not None and not 0 < value < 1:
            raise UserError(f"The {name} is a share between 0 and 1: for five points, give 0.05.")
    if goal == Goal():
        raise UserError("Give the gain that you want, the loss that you accept, or both.")
    if goal.loss is not None and not scoring_model(study):
        raise UserError("A loss of meaning cannot be measured with the scoring model turned off. Ask for a gain.")
    asked: dict[str, Any] = {"goal": goal}
    for name, known in choices_of(study).items():
        asked[name] = chosen.get(name) or known[0]
        if asked[name] not in known:
            raise UserError(f'This study has no {name} "{asked[name]}". {suggest(asked[name], known)}')
    tuning_sources(study)  # too few of them is said now, and not by a worker
    log_event(study, actor, "Searched for settings")
    return tune.queue(study, search=SEARCH.dump_python(Search(**asked), mode="json"))


@task_kind("search", Task.Priority.MEASURING)
def tune(run: Run, search: dict[str, Any]) -> dict[str, Any]:
    """A published study's systems are fixed, so there a search can bias nothing, and keeps no source back."""
    study = run.study
    sources = tuning_sources(study)
    finding = find_settings(run, SEARCH.validate_python(search), sources, evaluation_of(study).trim)
    with run.storing():
        study.locked()
        if not is_published(study):
            study.sources.filter(pk__in=[source.pk for source in sources]).update(tuning=True)
    return FINDING.dump_python(finding, mode="json")


def finding_of(task: Task | None) -> Finding | None:
    return FINDING.validate_python(task.result) if task and task.state == Task.State.DONE else None


def describe_sources(study: Study) -> str:
    """What searching costs in sources, before or after the first search."""
    if is_published(study):
        return "The study is published, so a new condition can be generated and scored here, but not rated."
    used = len(tuning_sources(study))
    left, pairs = study.sources.filter(left_out="").count() - used, evaluation_of(study).pairs
    kept = f"The {plural(used, 'source')} used for searching are kept from the annotators, which leaves {left:,}."
    return f"{kept} That is fewer than the {pairs:,} pairs planned, so lower pairs." if left < (pairs or 0) else kept


def strength_of(study: Study, setting: Setting) -> StrengthSpec:
    intensity = "alpha" if study.generation.direction == "towards" else "lambda"
    return StrengthSpec.model_validate({intensity: setting.intensity, "s": setting.s, "tau": setting.tau})


def accepted_as(study: Study, setting: Setting) -> str:
    """The name of the study's strength that is this setting, if it has one."""
    wanted = strength_of(study, setting)
    return next((name for name, own in study.generation.custom_strengths.items() if own == wanted), "")


def accept(study: Study, finding: Finding, actor: str) -> str:
    """Adds the proposal's strength and variant, once however often it is asked to, and returns the strength's name."""
    if not finding.proposal:
        raise UserError("That search found no setting, so there is nothing to accept.")
    names = ("tuned" if number == 1 else f"tuned-{number}" for number in count(1))
    spec, data, setting = study.generation, settings_of(study), finding.proposal.setting
    name = accepted_as(study, setting) or next(name for name in names if name not in spec.strengths)
    if name not in spec.strengths or finding.search.variant not in spec.variants:
        own = data["generation"].setdefault("custom_strengths", {})
        own[name] = strength_of(study, setting).model_dump(exclude_none=True)
        data["generation"]["variants"] = [*spec.variants, finding.search.variant]
        update_study(study, check_study_file(data), actor)
    return name
