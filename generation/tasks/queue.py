"""Work that is too long for a request, other than writing a study's texts.

A kind of errand is a module-level function. It takes a `Run`, and keyword arguments that fit in JSON; what it returns
is the errand's result, and a `UserError` is its failure. A worker may die in it, so it must be safe to start again.
"""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from generation.models import Errand, Study
from generation.tasks.broker import wake_workers
from generation.tasks.worker import Worker

Work = Callable[..., object]


def queue(
    work: Work, study: Study | None, *, loads_model: bool = False, after_texts: bool = False, **arguments: Any
) -> Errand:
    """Asking twice for the same, as a double click does, gives one errand. One that loads a model must say so."""
    with transaction.atomic():
        if study:
            Study.objects.select_for_update().get(pk=study.pk)
        unfinished = errands_of(work, study).filter(state__in=Errand.OPEN, after_texts=after_texts)
        if same := next((errand for errand in unfinished if errand.arguments == arguments), None):
            return same
        transaction.on_commit(wake_workers)
        return Errand.objects.create(
            work=path_of(work), study=study, loads_model=loads_model, after_texts=after_texts, arguments=arguments
        )


def errands_of(work: Work, study: Study | None) -> QuerySet[Errand]:
    """Oldest first."""
    return Errand.objects.filter(work=path_of(work), study=study)


def cancel(errands: QuerySet[Errand]) -> None:
    errands.filter(state__in=Errand.OPEN).update(state=Errand.State.CANCELLED)


def run_here(errand: Errand) -> None:
    """For one so small that waiting for a worker would take longer. If a worker has it already, this only refreshes."""
    Worker().run_next(Errand.objects.filter(pk=errand.pk))
    errand.refresh_from_db()


def path_of(work: Work) -> str:
    return f"{work.__module__}.{work.__name__}"
