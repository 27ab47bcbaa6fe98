"""Which conditions meet their baseline, and what each such comparison is called."""

from collections import defaultdict
from collections.abc import Sequence

from annotation.spec import ComparisonSpec, EvaluationSpec
from generation.errors import UserError, suggest
from generation.models import PROMPT_CONTROL, Condition, Study
from generation.spec import Decoding, GenerationSpec
from generation.steering import VARIANTS
from generation.tasks.grid import treatments


def stored_evaluation(study: Study) -> EvaluationSpec:
    return EvaluationSpec.stored(study.spec.get("evaluation", {}), study.format)


def evaluation_of(study: Study) -> EvaluationSpec:
    """A published study keeps the comparisons that it published, however its grid grows."""
    spec = stored_evaluation(study)
    published = Condition.objects.filter(comparison__protocol__study=study, comparison__systems=[]).order_by(
        "comparison"
    )
    if comparisons := [as_comparison(condition) for condition in published.select_related("model")]:
        return spec.model_copy(
            update={"comparisons": comparisons, "decoding": None, "variant": None, "strengths": None}
        )
    return spec


def as_comparison(condition: Condition) -> ComparisonSpec:
    parts = {part: getattr(condition, part) for part in ("task", "decoding", "variant", "strength")}
    return ComparisonSpec(model=condition.model.name, **parts)


def default_variant(evaluation: EvaluationSpec, generation: GenerationSpec) -> str:
    # The paper lists its variants from the weakest. The order in a study file must not change what is rated.
    return evaluation.variant or max(generation.variants, key=VARIANTS[generation.direction].index)


def default_decoding(evaluation: EvaluationSpec, generation: GenerationSpec) -> Decoding:
    return evaluation.decoding or ("nucleus" if "nucleus" in generation.decoding else "greedy")


def choose_comparisons(
    evaluation: EvaluationSpec, generation: GenerationSpec, models: Sequence[str]
) -> dict[str, ComparisonSpec]:
    """By name. A name gives the decoding and the variant only where the comparisons differ in them."""
    variant = default_variant(evaluation, generation)
    chosen = evaluation.comparisons or [
        ComparisonSpec(
            model=model,
            task=task,
            decoding=default_decoding(evaluation, generation),
            variant=variant,
            strength=strength,
        )
        for model in models
        for task in generation.tasks
        for strength in ([""] if variant == PROMPT_CONTROL else evaluation.strengths or generation.strengths)
    ]
    for comparison in chosen:
        generated: dict[str, Sequence[str]] = {
            "model": models,
            "task": generation.tasks,
            "decoding": generation.decoding,
            "variant": [name for name, _ in treatments(generation)],
            "strength": [strength for name, strength in treatments(generation) if name == comparison.variant],
        }
        for part, known in generated.items():
            if (value := getattr(comparison, part)) not in known:
                raise UserError(
                    f'[evaluation] asks for the {part} "{value}", which this study does not generate. '
                    + suggest(value, known)
                )
    varying = [part for part in ("decoding", "variant") if len({getattr(c, part) for c in chosen}) > 1]
    return {
        "-".join(filter(None, [c.model, c.task, *(getattr(c, part) for part in varying), c.strength]))
        + ("-prompt" if not c.strength and "variant" not in varying else ""): c
        for c in chosen
    }


def comparisons_of(study: Study) -> list[ComparisonSpec]:
    models = [model.name for model in study.language_models.all()]
    return list(choose_comparisons(evaluation_of(study), study.generation, models).values())


def describe_treatment(study: Study) -> str:
    """What people rate against the baseline in a study that generates its texts."""
    kinds = defaultdict(list)
    for c in comparisons_of(study):
        kinds[c.variant, c.decoding].append(c.strength)
    return "; ".join(
        ("the prompt control" if variant == PROMPT_CONTROL else f"UGLD's {variant} variant")
        + (f" ({', '.join(dict.fromkeys(strengths))})" if any(strengths) else "")
        + f" with {decoding} decoding"
        for (variant, decoding), strengths in kinds.items()
    )
