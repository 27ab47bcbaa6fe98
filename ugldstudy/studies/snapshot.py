"""From a stored study back to a study file."""

from typing import Any

from annotation.design.evaluation import evaluation_of, stored_evaluation
from annotation.design.ready_made import stored_pairs
from generation.models import Study
from ugldstudy.studies.study_file import HEAD, check_study_file


def snapshot(study: Study) -> dict[str, Any]:
    """A study file with its inputs inside it, so that it needs no other file."""
    data: dict[str, Any] = {name: getattr(study, name) for name in HEAD}
    if original := study.rehearsal_of:
        data["name"] = f"{original.name}-simulated"
        if not study.sources.exists():  # it shows the original's texts
            return snapshot(original) | data | {"evaluation": stored_evaluation(study).model_dump(exclude_none=True)}
    data["evaluation"] = evaluation_of(study).model_dump(exclude_none=True)
    if scoring := study.scoring.model_dump(exclude_none=True):
        data["scoring"] = scoring
    if not study.has_sources:
        return data | {"pairs": {"rows": stored_pairs(study)}}
    if study.generates:
        data |= {"models": _pinned_models(study), "generation": study.generation.model_dump(exclude_none=True)}
    data["sources"] = {"texts": list(study.sources.values_list("text", flat=True))}
    if "lexicon" in study.spec:
        data["lexicon"] = _whole_lexicon(study)
    if systems := [{"name": name, "texts": texts} for name, texts in stored_texts(study).items()]:
        data["systems"] = systems
    return data


def stored_texts(study: Study) -> dict[str, list[str]]:
    """Each imported system's text for every source, empty where it is missing."""
    sources, systems = list(study.sources.values_list("id", flat=True)), {}
    for system in study.imported_systems:
        texts = dict(system.texts.values_list("source", "text"))
        systems[system.name] = [texts.get(source, "") for source in sources]
    return systems


def _pinned_models(study: Study) -> list[dict[str, Any]]:
    revisions = dict(study.language_models.values_list("name", "revision"))
    models = [model.model_dump(exclude_none=True) for model in study.model_specs]
    for model in models:
        if (revision := revisions[model["name"]]) and not revision.startswith("folder-"):
            model["revision"] = revision
    return models


def _whole_lexicon(study: Study) -> dict[str, Any]:
    lexicon = study.lexicon
    kept = study.lexicon_spec.model_dump(include={"tokens", "exclude", "exclude_frequent"}) | {"words": lexicon.entries}
    if forms := {entry: lexicon.forms[entry] for entry in lexicon.entries if lexicon.forms[entry] != [entry]}:
        kept["forms"] = forms
    return kept


def settings_of(study: Study) -> dict[str, Any]:
    """A stored study's settings without their defaults, and with blanks for the inputs, which cannot change."""
    blanks: dict[str, Any] = {name: {"file": ""} for name in ("sources", "lexicon") if name in study.spec}
    blanks = blanks or {"pairs": {"file": ""}}
    blanks["systems"] = [{"name": system.name, "file": ""} for system in study.imported_systems] or None
    sections = {"evaluation": stored_evaluation(study).model_dump()}
    if study.generates:
        sections["generation"] = study.generation.model_dump()
    if scoring := study.scoring.model_dump(exclude_none=True):
        sections["scoring"] = scoring
    models = {"models": [model.model_dump() for model in study.model_specs] or None}
    file = check_study_file({name: getattr(study, name) for name in HEAD} | sections | models | blanks)
    return file.model_dump(exclude_defaults=True)
