"""Deleting the rows of hidden studies: those that were deleted, and those whose restoring or rehearsing was cut off."""

from annotation.rehearsal import run_rehearsal
from annotation.removal import delete_study, hide_study
from annotation.size import count_rows, is_small
from generation.bulk import delete_in_turns
from generation.models import Study, Task
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Run
from ugldstudy.server.database import alone


def delete_without_waiting(study: Study) -> None:
    """A large study's rows are left to a worker."""
    if is_small(sum(map(count_rows, [study, *Study.objects.filter(rehearsal_of=study)]))):
        return delete_study(study)
    hide_study(study)
    return queue_cleanup()


@task_kind("clean-up")
def delete_hidden_studies(run: Run) -> None:
    with alone("restore", wait=False) as no_restore_is_running:
        if no_restore_is_running:
            delete_in_turns(Study.with_hidden.filter(hidden=True))
    delete_hidden_studies.tasks(None).exclude(state__in=Task.OPEN).delete()


def delete_abandoned_rehearsals() -> None:
    """A worker that dies in a rehearsal cannot delete its copy, and none takes over once the task has ended."""
    for copy in Study.objects.exclude(rehearsal_of=None).filter(readings=[]):  # a rehearsal writes them last
        task = run_rehearsal.tasks(copy.rehearsal_of).last()
        if task and task.state in (Task.State.CANCELLED, Task.State.FAILED):
            delete_without_waiting(copy)


def queue_cleanup() -> None:
    delete_abandoned_rehearsals()
    if Study.with_hidden.filter(hidden=True).exists():
        delete_hidden_studies.queue(None)
