"""Changing a stored study without changing the meaning of anything that it holds."""

import copy
from collections.abc import Collection
from contextlib import suppress
from itertools import product
from typing import Any

from django.db import transaction

from annotation.design.evaluation import evaluation_of, stored_evaluation
from annotation.design.ready_made import stored_pairs
from annotation.design.sample import texts_of, usable_sources
from annotation.design.systems import systems_of
from annotation.design.texts import queue_scoring
from annotation.models import is_published, log_event
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from generation.grid import store_conditions
from generation.models import Condition, LanguageModel, Study, Task
from generation.scoring.scores import scores_of
from generation.scoring.trimming import TRIMS
from generation.spec import EditionSpec, GenerationSpec, ModelSpec, Section
from generation.tasks.batches import queue_missing, write_batch
from ugldstudy.studies.creation import Prepared, new_model, price_pairs, size_up, sync_source_system
from ugldstudy.studies.defaults import Table, look_up
from ugldstudy.studies.editions import settle_editions
from ugldstudy.studies.snapshot import pinned_models, settings_of, withdrawn_sources
from ugldstudy.studies.study_file import StudyFile, check_labels, check_study_file
from ugldstudy.studies.validation import mistake_in

CHANGING = ("lexicon", "models", "generation", "scoring", "evaluation")  # of the lexicon, only its tokens
GOLD_ALLOWANCE = ("evaluation", "allowed_gold_failures")
# Settings that may grow once texts exist, because that only adds texts.
LISTS = ("tasks", "decoding", "variants", "strengths", "controls")


def kept_settings(data: Table) -> dict[tuple[str, ...], Any]:
    """What a file for an update leaves out, and what its study keeps although the default is another by now.

    Only a translation, and settings that texts, the lexicon or a publication rest on, are kept. Each is under its path.
    """
    file = check_study_file(data)
    if not (study := Study.objects.filter(name=file.name).first()):
        return {}
    paths: list[tuple[str, ...]] = [("lexicon", "exclude_frequent"), ("generation", "max_new_tokens")]
    paths.append(("evaluation", "wording"))
    if is_published(study):
        paths += [("evaluation", "trim"), GOLD_ALLOWANCE]
    if study.systems.filter(condition__isnull=False, texts__isnull=False).exists():
        paths += [("generation", key) for key in ("direction", "tau_max", "control_instruction")]
        paths.append(("lexicon", "tokens"))
        own = [task for task in study.generation.tasks if look_up(data, ("generation", "prompts", task)) is None]
        paths += [("generation", key, task) for key in ("prompts", "base_prompts") for task in own]
    usual = file.sections()
    stored = {path: look_up(study.spec, path) for path in paths if path[0] in usual and look_up(data, path) is None}
    kept = {path: value for path, value in stored.items() if value is not None or path == GOLD_ALLOWANCE}
    differ = {path[-1] for path, value in kept.items() if value != look_up(usual, path)}
    if "direction" in differ:  # these two follow from it
        differ |= {"tokens", "control_instruction"}
    return {path: value for path, value in kept.items() if path[-1] in differ}


def check_same_inputs(study: Study, prepared: Prepared) -> None:
    same = study.generates == prepared.study.generates
    same = same and stored_pairs(study) == [pair.model_dump() for pair in prepared.pairs]
    same = same and (not study.has_sources or [source.text for source in study.sources.all()] == prepared.sources)
    if same and ("lexicon" in study.spec or "lexicon" in prepared.study.spec):
        same = study.has_lexicon and study.lexicon.all_forms == prepared.wordlist.all_forms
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
    if study.generates and file.lexicon and file.generation:
        main = EditionSpec(tokens=file.lexicon.tokens, protect=file.generation.protect)
        settled = settle_editions(before, {"": main, **file.generation.editions})
        editions = {name: own.model_dump() for name, own in settled.items()}
        sections["lexicon"] = study.spec["lexicon"] | {"tokens": editions[""]["tokens"]}
        sections["generation"] |= {"protect": editions.pop("")["protect"], "editions": editions}
        sections["models"] = _models_as_stored(study, sections["models"])
    else:
        sections.pop("lexicon", None)
    study.title = file.title or study.name
    study.spec = study.spec | {name: sections[name] for name in CHANGING if name in sections}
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


def set_trimming(study: Study, rule: Collection[str], actor: str) -> None:
    data = settings_of(study)
    data["evaluation"] = data.get("evaluation", {}) | {"trim": [cut for cut in TRIMS if cut in rule]}
    update_study(study, check_study_file(data), actor)
    if rule and scores_of(study).exists():
        queue_scoring(study, after_texts=True)


def changes_nothing(study: Study, file: StudyFile) -> bool:
    """A file can differ from the stored settings and still lead to them, as by leaving out an edition that it made."""
    with suppress(UserError), transaction.atomic():
        updated = update_study(study, file, actor="")
        transaction.set_rollback(True)
        return (updated.title, updated.spec) == (study.title, study.spec)
    return False


def _models_as_stored(study: Study, given: list[Table]) -> list[Table]:
    """An exported study file gives the revision and the tau that were used, which is no change."""
    as_used = [ModelSpec(**model).model_dump() for model in pinned_models(study)]
    return [study.spec["models"][as_used.index(model)] if model in as_used else model for model in given]


def _agrees(given: object, stored: object) -> bool:
    """In every setting that is given. One that is left out may have had another default when the study was stored."""
    if isinstance(given, Section) and isinstance(stored, Section):
        return all(_agrees(getattr(given, name), getattr(stored, name)) for name in given.model_fields_set)
    if isinstance(given, list) and isinstance(stored, list):
        return len(given) == len(stored) and all(map(_agrees, given, stored))
    return given == stored


def _update_grid(before: Study, study: Study, specs: list[ModelSpec]) -> None:
    """A model that has no texts yet can be replaced freely. Texts that exist must keep their meaning."""
    if all(before.spec[name] == study.spec[name] for name in ("lexicon", "models", "generation")):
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
    unwritten = study.language_models.exclude(name__in=[model.name for model in written])
    unwritten.exclude(token_policy=study.lexicon_spec.tokens).update(
        lexicon_tokens=None, token_policy="", other_tokens={}, common_words_hit=[]
    )
    store_conditions(study)
    if was_queued:
        queue_missing(study)


def _check_it_only_grows(old: GenerationSpec, new: GenerationSpec) -> None:
    kept = {name: getattr(old, name) == getattr(new, name) for name in GenerationSpec.model_fields}
    del kept["custom_strengths"], kept["prompts"], kept["base_prompts"], kept["protect"], kept["editions"]
    kept["runs"] = new.runs >= old.runs
    for name, own in old.custom_strengths.items():
        kept[f"custom_strengths.{name}"] = new.custom_strengths.get(name) == own
    # What no existing text was written with may still be chosen.
    for key, task in product(("prompts", "base_prompts"), set(old.tasks) & set(new.tasks)):
        kept[f"{key}.{task}"] = getattr(new, key).get(task) == getattr(old, key).get(task)
    kept["control_instruction"] |= "prompt" not in set(old.controls) & set(new.controls)
    kept["top_k"] |= "topk" not in old.variants
    kept |= {name: set(getattr(old, name)) <= set(getattr(new, name)) for name in LISTS}
    if changed := [name for name, same in kept.items() if not same]:
        reason = (
            "Texts exist already, so this cannot change; conditions, runs and models can only be added. "
            "To change it, start a new study, from a copy of this one if you like."
        )
        raise mistake_in(f"generation.{changed[0]}", reason)
