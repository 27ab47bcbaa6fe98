"""The grid of conditions that a study's settings describe."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from generation.errors import UserError
from generation.models import PROMPT_CONTROL, UNGATED_CONTROL, Condition, GridCell, LanguageModel, Study, System
from generation.presentation.messages import Mention, Message
from generation.spec import GenerationSpec

MAX_TEXTS = 1_000_000


class Treatment(NamedTuple):
    variant: str
    strength: str
    ugld_variant: str = ""
    control: str = ""
    edition: str = ""


def treatments(spec: GenerationSpec) -> Iterator[Treatment]:
    """Each variant and strength but the baseline."""
    controls = ["", UNGATED_CONTROL] if UNGATED_CONTROL in spec.controls else [""]
    for edition, control, variant, strength in product(["", *spec.editions], controls, spec.variants, spec.strengths):
        yield Treatment(variant_name(variant, edition, control), strength, variant, control, edition)
    if PROMPT_CONTROL in spec.controls:
        yield Treatment(PROMPT_CONTROL, "", control=PROMPT_CONTROL)


def variant_name(ugld_variant: str, edition: str, control: str) -> str:
    return "-".join(filter(None, [ugld_variant, edition, control]))


def grid_conditions(spec: GenerationSpec, models: Iterable[LanguageModel]) -> list[Condition]:
    """Unsaved, and in the grid's order."""
    conditions = []
    baseline = Treatment("", "")
    for model, task, decoding, treatment in product(models, spec.tasks, spec.decoding, [baseline, *treatments(spec)]):
        runs = spec.runs if decoding == "nucleus" else 1
        condition = Condition(model=model, task=task, decoding=decoding, runs=runs, **treatment._asdict())
        if treatment.strength:
            condition.intensity, condition.s = spec.strength_parameters(treatment.strength)
            condition.tau = spec.own_tau(treatment.strength)
        conditions.append(condition)
    return conditions


def count_texts(conditions: Iterable[Condition], sources: int) -> int:
    texts = sources * sum(condition.runs for condition in conditions)
    if texts > MAX_TEXTS:
        problem = f"This grid has {texts:,} texts, and the limit is {MAX_TEXTS:,}."
        raise UserError(Message(problem, " Sample the sources or lower ", Mention("runs"), "."))
    return texts


def store_conditions(study: Study) -> None:
    """Add the conditions that the study lacks, each with its system, and bring the others' runs up to date."""
    conditions = grid_conditions(study.generation, study.language_models.all())
    Condition.objects.bulk_create(
        conditions, update_conflicts=True, unique_fields=GridCell._fields, update_fields=["runs"]
    )
    new = Condition.objects.filter(model__study=study, system=None)
    System.objects.bulk_create(System(study=study, condition=condition) for condition in new)
