"""Writing the texts that a study lacks, in batches: a task for each."""

import time
from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction
from django.db.models import Count

from generation.errors import UserError
from generation.models import LanguageModel, Study, Task, Text, Trace
from generation.tasks.broker import wake_workers
from generation.tasks.kinds import task_kind
from generation.tasks.worker import Run

# Large enough that the decode loop seldom runs dry, and small enough that several workers can share a study.
BATCH_TEXTS = 1024
BATCH_SOURCES = 64
STORE_EVERY_SECONDS = 1.0


@task_kind("write", Task.Priority.WRITING)
def write_batch(run: Run, conditions: list[int], sources: list[int]) -> None:
    """Writes whichever texts of these conditions and sources are still missing."""
    unsaved: list[Text] = []
    writer, stored_at = run.writer(), time.monotonic()
    for texts in writer.write_missing(conditions, sources):
        unsaved += texts
        if run.stopping or time.monotonic() - stored_at > STORE_EVERY_SECONDS:
            _store(run, unsaved)
            unsaved, stored_at = [], time.monotonic()
            run.give_way()
    _store(run, unsaved)


def _store(run: Run, texts: list[Text]) -> None:
    """A text that another batch has stored meanwhile stays as it is. The empty update only fetches its id."""
    with run.storing(for_good=bool(texts)):
        Text.objects.bulk_create(
            texts, update_conflicts=True, unique_fields=["system", "source", "run"], update_fields=["run"]
        )
        Trace.objects.bulk_create((text.trace for text in texts), ignore_conflicts=True)


def queue_missing(study: Study) -> int:
    """Queue every text that neither exists nor is on its way, and return the number of new tasks."""
    if not study.generates:
        raise UserError(f'"{study.name}" rates pairs that were made elsewhere. Its next step is publish.')
    with transaction.atomic():
        study.locked()
        write_batch.tasks(study).filter(state__in=[Task.State.FAILED, Task.State.CANCELLED]).delete()
        sources = list(study.sources.values_list("id", flat=True))
        tasks = Task.objects.bulk_create(
            task for model in study.language_models.all() for task in _plan(model, sources)
        )
        transaction.on_commit(wake_workers)
    return len(tasks)


def _plan(model: LanguageModel, sources: list[int]) -> Iterator[Task]:
    # Tasks are read before texts, so that one finishing in between is seen in the first or the second.
    promised = {
        (condition, source)
        for task in model.tasks.open().filter(kind=write_batch.name)
        for condition in task.arguments["conditions"]
        for source in task.arguments["sources"]
    }
    texts = Text.objects.filter(system__condition__model=model)
    stored = texts.values_list("system__condition", "source").annotate(Count("id"))
    written = {(condition, source): count for condition, source, count in stored.iterator()}

    # The conditions that paraphrase, or that continue, stay together: they share prompts and often first tokens.
    groups = defaultdict(list)
    for condition in model.conditions.all():
        groups[model.tau is None and condition.is_gated, condition.task].append(condition)
    for (needs_tau, _), conditions in sorted(groups.items()):
        size = max(1, min(BATCH_SOURCES, BATCH_TEXTS // sum(condition.runs for condition in conditions)))
        for start in range(0, len(sources), size):
            chunk = sources[start : start + size]
            lacking = [
                c.id
                for c in conditions
                if any(written.get((c.id, source), 0) < c.runs and (c.id, source) not in promised for source in chunk)
            ]
            if lacking:
                waits_for = Task.Wait.TAU if needs_tau else ""
                yield write_batch.unsaved(
                    model.study, model=model, waits_for=waits_for, conditions=lacking, sources=chunk
                )
