"""A stored study's settings for the human evaluation."""

from collections.abc import Iterable

from annotation.models import Comparison
from annotation.spec import ComparisonSpec, EvaluationSpec
from generation.models import GridCell, Study, System


def stored_evaluation(study: Study) -> EvaluationSpec:
    return EvaluationSpec.model_validate(study.spec["evaluation"])


def evaluation_of(study: Study) -> EvaluationSpec:
    """A published study keeps the treatments that it published, however its grid grows."""
    spec = stored_evaluation(study)
    if not study.generates or names_systems(spec, study.imported_systems):
        return spec
    published = Comparison.objects.filter(page_set__protocol__study=study)
    parts = (f"candidate_system__condition__{part}" for part in ("model__name", *GridCell._fields[1:]))
    if chosen := [ComparisonSpec(**GridCell(*cell)._asdict()) for cell in published.values_list(*parts)]:
        return spec.model_copy(update={"comparisons": chosen, "decoding": None, "variant": None, "strengths": None})
    return spec


def names_systems(spec: EvaluationSpec, systems: Iterable[System]) -> bool:
    """False for the paper's design and for ready-made pairs, whose sides are simply the baseline and the treatment."""
    return spec.names_systems or any(not (system.condition or system.group) for system in systems)
