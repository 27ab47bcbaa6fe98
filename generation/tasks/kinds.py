"""The registry of the kinds of task.

To add a kind, put `@task_kind` on a function and list its module in the setting `TASK_MODULES`. The function takes a
`Run`, and keyword arguments that fit in JSON. What it returns is the task's result, and a `UserError` is its failure.
A worker may die in it, so it must be safe to start again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from generation.models import LanguageModel, Study, Task
from generation.tasks.broker import wake_workers

Work = Callable[..., object]


@dataclass(frozen=True)
class TaskKind:
    name: str  # stored with each task, so the function may be moved or renamed
    work: Work
    priority: Task.Priority

    def queue(
        self, study: Study | None, *, model: LanguageModel | None = None, waits_for: str = "", **arguments: Any
    ) -> Task:
        """Asking twice for the same, as a double click does, gives one task."""
        with transaction.atomic():
            if study:
                study.locked()
            unfinished = self.tasks(study).filter(state__in=Task.OPEN, model=model, waits_for=waits_for)
            if same := next((task for task in unfinished if task.arguments == arguments), None):
                return same
            transaction.on_commit(wake_workers)
            task = self.unsaved(study, model=model, waits_for=waits_for, **arguments)
            task.save()
            return task

    def unsaved(self, study: Study | None, *, model: LanguageModel | None, waits_for: str, **arguments: Any) -> Task:
        return Task(
            kind=self.name, study=study, model=model, priority=self.priority, waits_for=waits_for, arguments=arguments
        )

    def tasks(self, study: Study | None) -> QuerySet[Task]:
        """Oldest first."""
        return Task.objects.filter(kind=self.name, study=study)

    def cancel(self, study: Study | None) -> None:
        Task.objects.filter(kind=self.name, study=study).cancel()


_KINDS: dict[str, TaskKind] = {}


def task_kind(name: str, priority: Task.Priority = Task.Priority.LIGHT) -> Callable[[Work], TaskKind]:
    def register(work: Work) -> TaskKind:
        _KINDS[name] = TaskKind(name, work, priority)
        return _KINDS[name]

    return register


def kind_named(name: str) -> TaskKind:
    """Modules are imported only until the kind is found, since some take seconds."""
    for module in settings.TASK_MODULES:
        if name not in _KINDS:
            import_module(module)
    return _KINDS[name]
