"""The grid of conditions that a study's settings describe."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from generation.errors import UserError
from generation.models import PROMPT_CONTROL, UNGATED, UNGATED_CONTROL, Condition, Study
from generation.spec import GenerationSpec

MAX_TEXTS = 1_000_000


class Cell(NamedTuple):
    task: str
    decoding: str
    variant: str
    strength: str


class _Treatment(NamedTuple):
    variant: str
    strength: str
    ugld_variant: str = ""
    control: str = ""


def treatments(spec: GenerationSpec) -> Iterator[tuple[str, str]]:
    """Each variant and strength but the baseline."""
    return ((treatment.variant, treatment.strength) for treatment in _treatments(spec))


def _treatments(spec: GenerationSpec) -> Iterator[_Treatment]:
    steered = list(product(spec.variants, spec.strengths))
    for variant, strength in steered:
        yield _Treatment(variant, strength, variant)
    if UNGATED_CONTROL in spec.controls:
        for variant, strength in steered:
            yield _Treatment(variant + UNGATED, strength, variant, UNGATED_CONTROL)
    if PROMPT_CONTROL in spec.controls:
        yield _Treatment(PROMPT_CONTROL, "", control=PROMPT_CONTROL)


def cells(spec: GenerationSpec) -> list[Cell]:
    return [
        Cell(task, decoding, *treatment)
        for task in spec.tasks
        for decoding in spec.decoding
        for treatment in [("", ""), *treatments(spec)]
    ]


def runs_of(cell: Cell, spec: GenerationSpec) -> int:
    return spec.runs if cell.decoding == "nucleus" else 1


def count_texts(spec: GenerationSpec, sources: int, models: int) -> int:
    texts = sources * models * sum(runs_of(cell, spec) for cell in cells(spec))
    if texts > MAX_TEXTS:
        raise UserError(
            f"This grid has {texts:,} texts, and the limit is {MAX_TEXTS:,}. Sample the sources or lower runs."
        )
    return texts


def store_conditions(study: Study) -> None:
    """Add the conditions that the study lacks, and bring the runs of the others up to date."""
    spec = study.generation
    by_name = {treatment.variant: treatment for treatment in [_Treatment("", ""), *_treatments(spec)]}
    conditions = []
    for model, cell in product(study.language_models.all(), cells(spec)):
        condition, treatment = Condition(model=model, **cell._asdict(), runs=runs_of(cell, spec)), by_name[cell.variant]
        condition.ugld_variant, condition.control = treatment.ugld_variant, treatment.control
        if cell.strength:
            condition.intensity, condition.s = spec.strength_parameters(cell.strength)
            condition.tau = spec.own_tau(cell.strength)
        conditions.append(condition)
    Condition.objects.bulk_create(
        conditions, update_conflicts=True, unique_fields=["model", *Cell._fields], update_fields=["runs"]
    )
