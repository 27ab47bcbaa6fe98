"""The paper's design: which conditions meet their own baseline."""

from collections import defaultdict
from collections.abc import Sequence

from annotation.design.evaluation import evaluation_of
from annotation.spec import EvaluationSpec
from generation.errors import UserError, suggest
from generation.grid import treatments
from generation.models import PROMPT_CONTROL, GridCell, Study
from generation.presentation.messages import Mention, Message
from generation.spec import Decoding, GenerationSpec
from generation.steering import SPARING, VARIANTS


def default_variant(evaluation: EvaluationSpec, generation: GenerationSpec) -> str:
    # The paper lists its variants from the weakest. The order in a study file must not change what is rated.
    return evaluation.variant or max(generation.variants, key=VARIANTS[generation.direction].index)


def rated_variants(evaluation: EvaluationSpec, generation: GenerationSpec) -> list[str]:
    """Unless one is chosen: the paper's best, and ours beside it if the study generates that."""
    ours = [SPARING] if SPARING in generation.variants and not evaluation.variant else []
    return list(dict.fromkeys([default_variant(evaluation, generation), *ours]))


def default_decoding(evaluation: EvaluationSpec, generation: GenerationSpec) -> Decoding:
    return evaluation.decoding or ("nucleus" if "nucleus" in generation.decoding else "greedy")


def choose_treatments(
    evaluation: EvaluationSpec, generation: GenerationSpec, models: Sequence[str]
) -> dict[GridCell, str]:
    """Each with its name within its model and task, which gives the decoding and the variant only if they differ."""
    decoding = default_decoding(evaluation, generation)
    chosen = [GridCell(**comparison.model_dump()) for comparison in evaluation.comparisons or []] or [
        GridCell(model, task, decoding, variant, strength)
        for model in models
        for task in generation.tasks
        for variant in rated_variants(evaluation, generation)
        for strength in ([""] if variant == PROMPT_CONTROL else evaluation.strengths or generation.strengths)
    ]
    for cell in chosen:
        _check_generated(cell, evaluation, generation, models)
    varying = [part for part in ("decoding", "variant") if len({getattr(cell, part) for cell in chosen}) > 1]

    def name(cell: GridCell) -> str:
        ending = cell.strength or ("" if "variant" in varying else PROMPT_CONTROL)
        return "-".join(filter(None, [*(getattr(cell, part) for part in varying), ending]))

    return {cell: name(cell) for cell in chosen}


def _check_generated(
    cell: GridCell, evaluation: EvaluationSpec, generation: GenerationSpec, models: Sequence[str]
) -> None:
    generated: dict[str, Sequence[str]] = {
        "model": models,
        "task": generation.tasks,
        "decoding": generation.decoding,
        "variant": [own.variant for own in treatments(generation)],
        "strength": [own.strength for own in treatments(generation) if own.variant == cell.variant],
    }
    for part, known in generated.items():
        if (value := getattr(cell, part)) not in known:
            reason = f'The evaluation asks for the {part} "{value}", which this study does not generate.'
            if evaluation.comparisons:
                remedy = Mention("comparisons", "change or delete evaluation.comparisons", "untick {label}")
                raise UserError(Message(reason, " To rate what it does, ", remedy, "."), "evaluation.comparisons")
            key = "strengths" if part == "strength" else part
            raise UserError(f"{reason} {suggest(value, known)}", f"evaluation.{key}")


def treatments_of(study: Study) -> list[GridCell]:
    models = [model.name for model in study.language_models.all()]
    return list(choose_treatments(evaluation_of(study), study.generation, models))


def describe_variant(variant: str) -> str:
    whose = "ugldstudy" if variant.startswith(SPARING) else "UGLD"
    return f"{whose}'s {variant} variant"


def describe_treatment(study: Study) -> str:
    """What people rate against the baseline in a study that generates its texts."""
    kinds = defaultdict(list)
    for c in treatments_of(study):
        kinds[c.variant, c.decoding].append(c.strength)
    return "; ".join(
        ("the prompt control" if variant == PROMPT_CONTROL else describe_variant(variant))
        + (f" ({', '.join(dict.fromkeys(strengths))})" if any(strengths) else "")
        + f" with {decoding} decoding"
        for (variant, decoding), strengths in kinds.items()
    )
