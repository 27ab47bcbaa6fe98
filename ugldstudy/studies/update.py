"""Changing a stored study without changing the meaning of anything that it holds."""

import copy

from django.db import transaction

from annotation.design.evaluation import evaluation_of, stored_evaluation
from annotation.design.ready_made import stored_pairs
from annotation.design.sample import texts_of, usable_sources
from annotation.design.systems import systems_of
from annotation.models import is_published, log_event
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from generation.grid import store_conditions
from generation.models import Condition, LanguageModel, Study, Task
from generation.spec import GenerationSpec, ModelSpec, Section
from generation.tasks.batches import queue_missing, write_batch
from ugldstudy.studies.creation import Prepared, new_model, price_pairs, size_up, sync_source_system
from ugldstudy.studies.snapshot import withdrawn_sources
from ugldstudy.studies.study_file import StudyFile, check_labels
from ugldstudy.studies.validation import mistake_in

# Settings that may grow once texts exist, because that only adds texts.
LISTS = ("tasks", "decoding", "variants", "strengths", "controls")


def check_same_inputs(study: Study, prepared: Prepared) -> None:
    same = study.generates == prepared.study.generates
    same = same and stored_pairs(study) == [pair.model_dump() for pair in prepared.pairs]
    same = same and (not study.has_sources or [source.text for source in study.sources.all()] == prepared.sources)
    if same and ("lexicon" in study.spec or "lexicon" in prepared.study.spec):
        same = "lexicon" in study.spec.keys() & prepared.study.spec.keys() and (
            (study.lexicon.all_forms, study.lexicon_spec.tokens)
            == (prepared.wordlist.all_forms, prepared.study.lexicon_spec.tokens)
        )
    if not same:
        raise UserError(
            f'The sources, lexicon or pairs of "{study.name}" cannot change. '
            f"Give the new study another name, or start over with: ugldstudy delete {study.name}"
        )
    gone = withdrawn_sources(study)
    if shown := [s.number for s in usable_sources(study) if s.number in prepared.withheld and s.text not in gone]:
        raise UserError(
            f"The file keeps source {shown[0]} from the annotators, but an update cannot. "
            f"Use: ugldstudy clean {study.name} --leave-out {shown[0]} --reason REASON"
        )


@transaction.atomic
def update_study(study: Study, file: StudyFile, actor: str) -> Study:
    """The grid may grow, and the evaluation may change until it is published. Inputs are not looked at."""
    study = study.locked()
    before, sections = copy.copy(study), file.sections()
    for name in ("language", "seed"):
        if getattr(file, name) != getattr(study, name):
            raise mistake_in(name, "This cannot change. Give the new study another name.")
    evaluation = file.evaluation or EvaluationSpec()
    as_published = (stored_evaluation(study), evaluation_of(study))
    if is_published(study):
        if not any(_agrees(evaluation, published) for published in as_published):
            raise mistake_in("evaluation", "The study is published, so this is frozen. Copy the study to change it.")
        del sections["evaluation"]
    else:
        check_labels(evaluation)
    study.title = file.title or study.name
    study.spec = study.spec | {
        name: sections[name] for name in ("models", "generation", "scoring", "evaluation") if name in sections
    }
    study.save()
    if study.has_sources:
        size_up(study, study.sources.count(), [system.name for system in study.imported_systems])
        sync_source_system(study)
        if study.generates:
            _update_grid(before, study, file.models or [])
    else:
        systems = systems_of(study)
        price_pairs(study, evaluation, systems, texts_of(systems, first_run_only=True))
    log_event(study, actor, "Changed the settings")
    return study


def _agrees(given: object, stored: object) -> bool:
    """In every setting that is given. One that is left out may have had another default when the study was stored."""
    if isinstance(given, Section) and isinstance(stored, Section):
        return all(_agrees(getattr(given, name), getattr(stored, name)) for name in given.model_fields_set)
    if isinstance(given, list) and isinstance(stored, list):
        return len(given) == len(stored) and all(map(_agrees, given, stored))
    return given == stored


def _update_grid(before: Study, study: Study, specs: list[ModelSpec]) -> None:
    """A model that has no texts yet can be replaced freely. Texts that exist must keep their meaning."""
    if (before.model_specs, before.generation) == (study.model_specs, study.generation):
        return
    if write_batch.tasks(study).filter(state=Task.State.RUNNING).exists():
        raise UserError("Texts are being generated. Cancel that, or let it finish, before changing the grid.")
    was_queued = write_batch.tasks(study).filter(state=Task.State.QUEUED).exists()
    write_batch.tasks(study).exclude(state=Task.State.DONE).delete()  # they were planned for the old grid
    old_specs = {spec.name: spec for spec in before.model_specs}
    written = study.language_models.filter(conditions__system__texts__isnull=False).distinct()
    if written:
        _check_it_only_grows(before.generation, study.generation)
    else:
        Condition.objects.filter(model__study=study).delete()
    for model in written:
        if old_specs[model.name] not in specs:
            rows = [f"models.{number}" for number, spec in enumerate(specs, 1) if spec.name == model.name]
            reason = f'"{model.name}" has texts already, so it cannot change. Add another model.'
            raise mistake_in("models", reason, *rows)
    unchanged = [spec.name for spec in specs if old_specs.get(spec.name) == spec]
    study.language_models.exclude(name__in=unchanged).delete()
    LanguageModel.objects.bulk_create(new_model(study, spec) for spec in specs if spec.name not in unchanged)
    store_conditions(study)
    if was_queued:
        queue_missing(study)


def _check_it_only_grows(old: GenerationSpec, new: GenerationSpec) -> None:
    kept = {name: getattr(old, name) == getattr(new, name) for name in GenerationSpec.model_fields}
    del kept["custom_strengths"], kept["prompts"]
    kept["runs"] = new.runs >= old.runs
    for name, own in old.custom_strengths.items():
        kept[f"custom_strengths.{name}"] = new.custom_strengths.get(name) == own
    # What no existing text was written with may still be chosen.
    kept |= {f"prompts.{task}": new.prompts.get(task) == old.prompts.get(task) for task in old.tasks}
    kept["control_instruction"] |= "prompt" not in old.controls
    kept["top_k"] |= "topk" not in old.variants
    kept |= {name: set(getattr(old, name)) <= set(getattr(new, name)) for name in LISTS}
    if changed := [name for name, same in kept.items() if not same]:
        reason = (
            "Texts exist already, so this cannot change; conditions, runs and models can only be added. "
            "To change it, start a new study, from a copy of this one if you like."
        )
        raise mistake_in(f"generation.{changed[0]}", reason)
