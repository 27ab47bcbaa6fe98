"""A follow-up study: a steered system with and without some words protected, on sources that nobody has rated."""

from collections.abc import Sequence
from typing import Any

from annotation.collecting.progress import Progress
from annotation.design.comparisons import comparisons_in, page_sets_of
from annotation.models import Page
from generation.errors import UserError, suggest
from generation.models import Study
from ugldstudy.studies.snapshot import snapshot

OLD = "old"  # the edition that has the earlier setting


def follow_up(study: Study, comparison: str | None, words: Sequence[str]) -> dict[str, Any]:
    """Its study file. Where every source was used, that has none, and keeps the used ones from the annotators."""
    study = study.rehearsal_of or study
    conditions = {own.name: own.candidate_system.condition for own in comparisons_in(page_sets_of(study))}
    steered = {name: condition for name, condition in conditions.items() if condition and condition.ugld_variant}
    if not steered:
        raise UserError(f'"{study.name}" compares no steered system, so there is nothing to protect words from.')
    if not (condition := steered.get(comparison or next(iter(steered)) * (len(steered) == 1))):
        raise UserError(f"Name the comparison whose candidate is to be mended. {suggest(comparison or '', steered)}")
    data, old, strength = snapshot(study), study.editions[condition.edition], condition.strength
    data.pop("systems", None)
    data |= {"name": f"{study.name[:50]}-follow-up", "title": f"Protecting {', '.join(words)}"[:200]}
    data["models"] = [model for model in data["models"] if model["name"] == condition.model.name]
    data["lexicon"]["tokens"], own = old.tokens, data["generation"]["custom_strengths"]
    data["generation"] |= {
        "tasks": [condition.task],
        "decoding": [condition.decoding],
        "variants": [condition.ugld_variant],
        "strengths": [strength],
        "custom_strengths": {strength: own[strength]} if strength in own else {},
        "controls": [condition.control] if condition.control else [],
        "runs": 1,
        "protect": [*old.protect, *words],
        "editions": {OLD: old.model_dump()},
    }
    data["sources"], evaluation = _unused_sources(study, data["sources"]), data["evaluation"]
    for key in ("comparisons", "decoding", "variant", "strengths", "contrasts"):
        evaluation.pop(key, None)
    if evaluation.get("pairs", 0) > len(data["sources"].get("texts", ())):
        del evaluation["pairs"]
    mended = "-".join(filter(None, [strength, condition.control]))
    evaluation["systems"] = ["baseline", f"{condition.ugld_variant}-{OLD}-{mended}", mended]
    return data


def _unused_sources(study: Study, sources: dict[str, Any]) -> dict[str, Any]:
    """The words were chosen by looking at the rated ones, which would therefore flatter the mended setting."""
    pages = Page.objects.filter(questionnaire__protocol__study=study)
    if hasattr(study, "protocol") and not Progress(study).interim:  # its other waves will never open
        pages = pages.filter(questionnaire__seats__isnull=False)
    used = dict.fromkeys(pages.values_list("source_text", flat=True), f"rated in {study.name}")
    used |= dict.fromkeys(sources.get("tuning", ()), f"used to find settings in {study.name}") | sources.get(
        "left_out", {}
    )
    unused = [text for text in sources["texts"] if text not in used]
    return {"texts": unused} if unused else {"file": "new-sentences.txt", "left_out": used}
