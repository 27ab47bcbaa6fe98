"""Asking for sentences to be rewritten with a study's setting. The command and the page both come through here."""

from datetime import timedelta

from django.db.models.functions import Now

from annotation.design.comparisons import meanings_of_names
from annotation.design.evaluation import evaluation_of
from annotation.design.systems import name_systems, systems_of
from generation.errors import UserError, suggest
from generation.models import Condition, Study, Task
from generation.tasks.rewriting import rewrite

KEPT_FOR = timedelta(days=7)
MAX_WAITING = 5


def generated_systems(study: Study) -> dict[str, Condition]:
    """By their shortest names."""
    if not study.generates:
        raise UserError(f'The texts of "{study.name}" were made elsewhere, so it has no setting to rewrite with.')
    systems = systems_of(study)
    names = name_systems(study, systems, evaluation_of(study))
    return {name: system.condition for name, system in zip(names, systems, strict=True) if system.condition}


def find_condition(study: Study, name: str) -> Condition:
    """By any name that a study file could use for it."""
    known = generated_systems(study)
    fitting = meanings_of_names(study, systems_of(study), evaluation_of(study)).get(name, [])
    if len(fitting) > 1:
        names = [own for own, condition in known.items() if condition.system in fitting]
        raise UserError(f'"{name}" fits several systems. Choose from: {", ".join(names)}.')
    if not (fitting and fitting[0].condition):
        raise UserError(f'This study generates no system "{name}". {suggest(name, known)}')
    return fitting[0].condition


def queue_rewriting(study: Study, system: str, sources: list[str]) -> Task:
    condition, tasks = find_condition(study, system), rewrite.tasks(study)
    if condition.is_gated and not condition.knows_tau:
        raise UserError(f"The tau of {condition.model.name} is not measured yet. Generate the study's texts first.")
    tasks.exclude(state__in=Task.OPEN).filter(created_at__lt=Now() - KEPT_FOR).delete()
    if tasks.filter(state__in=Task.OPEN).count() >= MAX_WAITING:
        raise UserError(f"{MAX_WAITING} rewritings are waiting already. Check that a worker is running.")
    rule = evaluation_of(study).trim
    return rewrite.queue(
        study, model=condition.model, system=system, condition=condition.pk, sources=sources, rule=rule
    )
