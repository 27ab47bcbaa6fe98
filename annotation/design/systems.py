"""A study's systems, and what they are called."""

from collections.abc import Sequence

from annotation.design.treatments import default_decoding, default_variant, describe_variant
from annotation.models import BASELINE
from annotation.spec import EvaluationSpec
from generation.grid import grid_conditions
from generation.models import PROMPT_CONTROL, UNGATED, GridCell, Study, System
from generation.spec import GenerationSpec


def systems_of(study: Study) -> list[System]:
    """The generated ones in the grid's order, and then those made elsewhere."""
    stored = study.systems.select_related("condition__model").defer("condition__model__lexicon_tokens")
    by_key = {system.key: system for system in stored}
    grid = grid_conditions(study.generation, study.language_models.only("study", "name")) if study.generates else []
    generated = [by_key[condition.cell] for condition in grid if condition.cell in by_key]
    return generated + [system for system in by_key.values() if not system.condition]


def name_systems(study: Study, systems: Sequence[System], evaluation: EvaluationSpec) -> list[str]:
    """The shortest name of each."""
    several_models = len({system.condition.model.name for system in systems if system.condition}) > 1

    def name(cell: GridCell) -> str:
        home = [cell.model] * several_models + [cell.task] * (len(study.generation.tasks) > 1)
        return "-".join([*home, names_within_task(cell, study.generation, evaluation)[0]])

    return [name(system.condition.cell) if system.condition else system.name for system in systems]


def describe_system(system: System) -> str:
    if not system.condition:
        return "the sources themselves" if system.is_source else "texts made elsewhere"
    cell = system.condition.cell
    return f"{cell.model}, {cell.task}, {describe_steering(cell)}"


def describe_steering(cell: GridCell) -> str:
    if not cell.variant:
        steering = "not steered"
    elif cell.variant == PROMPT_CONTROL:
        steering = "asked in the prompt and not steered"
    elif cell.variant.endswith(UNGATED):
        steering = f"{describe_variant(cell.variant.removesuffix(UNGATED))} ({cell.strength}) with its gate held open"
    else:
        steering = f"{describe_variant(cell.variant)} ({cell.strength})"
    return f"{cell.decoding} decoding, {steering}"


def names_within_task(cell: GridCell, generation: GenerationSpec, evaluation: EvaluationSpec) -> list[str]:
    """Its names within one model and task, the shortest first. What the evaluation takes by default may go unsaid."""
    variant = cell.variant.removesuffix(UNGATED)
    if not cell.strength:
        names = [cell.variant or BASELINE]
    else:
        strength = cell.strength + cell.variant.removeprefix(variant)
        names = [f"{variant}-{strength}"]
        if variant == default_variant(evaluation, generation):
            names.insert(0, strength)
    spelled_out = [f"{cell.decoding}-{name}" for name in names]
    return names + spelled_out if cell.decoding == default_decoding(evaluation, generation) else spelled_out
