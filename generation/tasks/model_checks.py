"""Having a worker open a model's settings and tokenizer, so that a mistyped name is known long before generating."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from generation.errors import UserError
from generation.models import Study, Task
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Run


class Named(NamedTuple):
    location: str
    revision: str


def ask_for_checks(models: Iterable[Named]) -> None:
    """A failure is tried again, since the cause may have been mended."""
    for model in models:
        _checks_of(model).filter(state__in=[Task.State.FAILED, Task.State.CANCELLED]).delete()
        if not _checks_of(model).exists():
            open_model.queue(None, location=model.location, revision=model.revision)


def checks_of(models: Iterable[Named]) -> list[Task]:
    return [check for model in models if (check := _checks_of(model).last())]


def unopened_models(study: Study) -> list[Named]:
    models = study.language_models.filter(lexicon_tokens__isnull=True)
    return [Named(*model) for model in models.values_list("location", "revision")]


@task_kind("check-model")
def open_model(run: Run, location: str, revision: str) -> None:
    from huggingface_hub import errors

    from generation.decoding.model import describe_model  # loads torch, so only a worker may

    try:
        describe_model(location, revision or None)
    except UserError as error:
        match error.__cause__:
            case errors.GatedRepoError():
                reason = "is gated. Accept its terms on the Hugging Face Hub, and give the worker an HF_TOKEN"
            case errors.RevisionNotFoundError():
                reason = f'has no revision "{revision}". Correct it, or leave it empty'
            case errors.RepositoryNotFoundError():
                reason = "is not on the Hugging Face Hub, or is private. Check its spelling"
            case errors.LocalEntryNotFoundError():
                reason = "could not be fetched. Check its spelling, and that the worker reaches the Hugging Face Hub"
            case _:
                raise
        raise UserError(f'The model "{location}" {reason}.') from None


def _checks_of(model: Named) -> QuerySet[Task]:
    return open_model.tasks(None).filter(arguments=model._asdict())
