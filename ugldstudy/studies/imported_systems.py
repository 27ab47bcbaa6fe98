"""Adding and removing the systems of a stored study, which may be done until it is published."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from annotation.design.comparisons import plan_page_sets
from annotation.design.evaluation import stored_evaluation
from annotation.design.systems import systems_of
from annotation.models import is_published, log_event
from annotation.removal import delete_system
from generation.errors import UserError
from generation.inputs.files.inputs import FileFinder, one_file
from generation.inputs.sources import SourceRows
from generation.inputs.system_texts import SystemTexts, read_system
from generation.models import Study
from generation.spec import SystemSpec
from ugldstudy.studies.creation import store_system, sync_source_system
from ugldstudy.studies.snapshot import stored_texts
from ugldstudy.studies.study_file import MAX_SYSTEMS


def add_system(study: Study, spec: SystemSpec, find: FileFinder, actor: str) -> list[str]:
    """Returns what was read. It joins the systems that the evaluation names, unless that lists its contrasts too."""
    if not study.has_sources:
        raise UserError("This study was made from ready-made pairs, so it has no sources to match a system's texts to.")
    sources, ids = (dict(study.sources.values_list("row", name)) for name in ("text", "ids"))
    texts = read_system(spec, SourceRows(sources, study.source_rows, ids=ids), find)
    with transaction.atomic():
        study = _lock_unpublished(study)
        if study.imported_systems.filter(name__iexact=spec.name).exists():
            reason = f'There is a system named "{spec.name}" already. Remove it, or choose another name.'
            raise UserError(reason, "systems.1.name")
        if study.imported_systems.count() >= MAX_SYSTEMS:
            raise UserError(f"A study may have at most {MAX_SYSTEMS} imported systems.")
        _add(study, texts)
        if spec.file:
            file = one_file(find, spec.file)
            study.checksums[f"{spec.name}: {file.name}"] = file.sha256
        evaluation = stored_evaluation(study)
        if evaluation.systems and isinstance(evaluation.contrasts, str) and spec.name not in evaluation.systems:
            study.spec["evaluation"]["systems"].append(spec.name)
        _save(study, actor, f"Added the system {spec.name}")
    return texts.readings


@transaction.atomic
def remove_system(study: Study, name: str, actor: str) -> None:
    study = _lock_unpublished(study)
    if not study.imported_systems.filter(name=name).exists():
        return  # a second click
    _remove(study, name)
    evaluation = stored_evaluation(study)
    if evaluation.systems and name in evaluation.systems:
        if len(evaluation.systems) == 2 or not isinstance(evaluation.contrasts, str):
            raise UserError(f'The evaluation compares "{name}". Change what it compares first.')
        study.spec["evaluation"]["systems"].remove(name)
    _save(study, actor, f"Removed the system {name}")


@transaction.atomic
def replace_systems(study: Study, systems: Sequence[SystemTexts], checksums: Mapping[str, str]) -> None:
    """Makes them those of a study file. Whether the evaluation still fits is for the caller to check."""
    stored = stored_texts(study)
    if list(stored.items()) == [(system.name, system.texts) for system in systems]:
        return
    study = _lock_unpublished(study)
    for name in stored:
        _remove(study, name)
    for system in systems:
        _add(study, system)
    study.checksums = dict(checksums)
    study.save()


def _lock_unpublished(study: Study) -> Study:
    study = study.locked()
    if is_published(study):
        raise UserError("The study is published, so its systems are frozen. Copy the study to change them.")
    return study


def _add(study: Study, texts: SystemTexts) -> None:
    for built_in in study.systems.filter(is_source=True, name=texts.name):
        delete_system(built_in)
    store_system(study, texts)
    study.readings += texts.readings


def _remove(study: Study, name: str) -> None:
    system = study.imported_systems.get(name=name)
    study.readings = [reading for reading in study.readings if reading not in system.readings]
    study.checksums.pop(next((key for key in study.checksums if key.startswith(f"{name}: ")), None), None)
    delete_system(system)


def _save(study: Study, actor: str, event: str) -> None:
    sync_source_system(study)
    # This raises, and so undoes the change, if the design no longer works.
    plan_page_sets(study, systems_of(study), stored_evaluation(study))
    study.save()
    log_event(study, actor, event)
