"""Clearing away the rows of hidden studies: those that were deleted, and those whose restoring was cut off."""

from annotation.removal import delete_study, hide_study
from annotation.size import is_small
from generation.bulk import delete_in_turns
from generation.models import Errand, Study
from generation.tasks import queue
from generation.tasks.worker import Run
from ugldstudy.server.database import alone


def delete_without_waiting(study: Study) -> None:
    """A large study's rows are left to a worker."""
    if all(map(is_small, [study, *Study.objects.filter(rehearsal_of=study)])):
        return delete_study(study)
    hide_study(study)
    return have_leftovers_cleared()


def clear_leftovers(run: Run) -> None:
    with alone("restore", wait=False) as no_restore_is_running:
        if no_restore_is_running:
            delete_in_turns(Study.with_hidden.filter(hidden=True))
    queue.errands_of(clear_leftovers, None).exclude(state__in=Errand.OPEN).delete()


def have_leftovers_cleared() -> None:
    if Study.with_hidden.filter(hidden=True).exists():
        queue.queue(clear_leftovers, None)
