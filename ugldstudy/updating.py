"""Changing a stored study without changing the meaning of anything that it holds."""

import copy
from collections.abc import Iterable

from django.db import transaction

from annotation.models import Event, ImportedPair, Protocol
from annotation.pairs import evaluation_of, sample_pairs
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from generation.grid import cells, store_conditions
from generation.models import Condition, Job, LanguageModel, Study
from generation.planning import bulk_jobs
from generation.spec import ModelSpec
from ugldstudy.studies import Prepared, new_model, size_up
from ugldstudy.studyfile import SettingError, StudyFile, blaming

# Settings that may change once texts exist, because they only add texts.
GROWABLE = {"tasks", "decoding", "variants", "strengths", "custom_strengths", "controls", "runs"}


def check_same_inputs(study: Study, prepared: Prepared) -> None:
    def texts(pairs: Iterable[ImportedPair]) -> list[tuple[str, ...]]:
        return [(pair.comparison, pair.source, pair.baseline, pair.treatment) for pair in pairs]

    same = study.generates == prepared.study.generates and texts(study.imported_pairs.all()) == texts(prepared.pairs)
    if same and study.generates:
        stored = (
            [source.text for source in study.sources.all()],
            study.lexicon.all_forms,
            study.lexicon_spec.tokens,
        )
        same = stored == (prepared.sources, prepared.wordlist.all_forms, prepared.study.lexicon_spec.tokens)
    if not same:
        raise UserError(
            f'The sources, lexicon or pairs of "{study.name}" cannot change. Give the new study another name.'
        )


@transaction.atomic
def update_study(study: Study, file: StudyFile, actor: str) -> Study:
    """The grid may grow, and the evaluation may change until it is published. Inputs are not looked at."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    before, sections = copy.copy(study), file.sections()
    for name in ("language", "seed"):
        if getattr(file, name) != getattr(study, name):
            raise SettingError(name, "This cannot change. Give the new study another name.")
    evaluation = file.evaluation or EvaluationSpec()
    as_published = (EvaluationSpec.model_validate(study.spec.get("evaluation", {})), evaluation_of(study))
    if Protocol.objects.filter(study=study).exists() and evaluation not in as_published:
        raise SettingError("evaluation", "The study is published, so this is frozen. Copy the study to change it.")
    study.title = file.title or study.name
    study.spec = study.spec | {
        name: sections[name] for name in ("models", "generation", "evaluation") if name in sections
    }
    if "evaluation" not in sections:
        study.spec.pop("evaluation", None)
    study.save()
    if study.generates:
        size_up(file, study.sources.count())
        _update_grid(before, study, file.models or [])
    else:
        with blaming("evaluation.pairs"):
            sample_pairs(study, evaluation)
    Event.objects.create(study=study, actor=actor, text="Changed the settings")
    return study


def _update_grid(before: Study, study: Study, specs: list[ModelSpec]) -> None:
    """A model that has no texts yet can be replaced freely. Texts that exist must keep their meaning."""
    if all(before.spec[name] == study.spec[name] for name in ("models", "generation")):
        return
    if bulk_jobs(study).filter(state=Job.State.RUNNING).exists():
        raise UserError("Texts are being generated. Cancel that, or let it finish, before changing the grid.")
    bulk_jobs(study).exclude(state=Job.State.DONE).delete()  # they were planned for the old grid
    old, new = before.generation, study.generation
    old_specs = {spec["name"]: ModelSpec.model_validate(spec) for spec in before.spec["models"]}
    written = LanguageModel.objects.filter(study=study, conditions__outputs__isnull=False).distinct()
    kept = {model.name for model in written}
    if kept:
        changed = [
            name for name in type(old).model_fields if name not in GROWABLE and getattr(old, name) != getattr(new, name)
        ]
        changed += ["runs"] * (new.runs < old.runs) + ["strengths"] * (not set(cells(old)) <= set(cells(new)))
        changed += ["custom_strengths"] * (new.custom_strengths != new.custom_strengths | old.custom_strengths)
        if changed:
            reason = "Texts exist already, so the grid can only grow. Copy the study to change or remove anything."
            raise SettingError(f"generation.{changed[0]}" if changed[0] != "strengths" else "generation", reason)
    for name in kept:
        if old_specs[name] not in specs:
            raise SettingError("models", f'"{name}" has texts already, so it cannot change. Add another model instead.')
    if not kept and before.spec["generation"] != study.spec["generation"]:
        Condition.objects.filter(model__study=study).delete()
    unchanged = [spec.name for spec in specs if old_specs.get(spec.name) == spec]
    study.language_models.exclude(name__in=unchanged).delete()
    LanguageModel.objects.bulk_create(new_model(study, spec) for spec in specs if spec.name not in unchanged)
    store_conditions(study)
