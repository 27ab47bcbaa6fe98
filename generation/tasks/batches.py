"""Turning the texts that a study lacks into jobs."""

from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction
from django.db.models import Count, QuerySet

from generation.errors import UserError
from generation.models import Job, LanguageModel, Output, Study
from generation.tasks.broker import wake_workers

# Large enough that a batch seldom runs dry, and small enough that several workers can share a study.
JOB_TEXTS = 1024
JOB_SOURCES = 64


def queue_missing(study: Study) -> int:
    """Queue every text that neither exists nor is on its way, and return the number of new jobs."""
    if not study.generates:
        raise UserError(f'"{study.name}" rates pairs that were made elsewhere. Its next step is publish.')
    with transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)
        bulk_jobs(study).filter(state__in=[Job.State.FAILED, Job.State.CANCELLED]).delete()
        sources = list(study.sources.values_list("id", flat=True))
        jobs = Job.objects.bulk_create(job for model in study.language_models.all() for job in _plan(model, sources))
        transaction.on_commit(wake_workers)
    return len(jobs)


def cancel(study: Study) -> None:
    bulk_jobs(study).filter(state__in=Job.OPEN).update(state=Job.State.CANCELLED)


def bulk_jobs(study: Study) -> QuerySet[Job]:
    return Job.objects.filter(model__study=study, trial__isnull=True)


def _plan(model: LanguageModel, sources: list[int]) -> Iterator[Job]:
    # Jobs are read before outputs, so that one finishing in between is seen in the first or the second.
    promised = {
        (condition, source)
        for job in model.jobs.filter(state__in=Job.OPEN)
        for condition in job.condition_ids
        for source in job.source_ids
    }
    stored = Output.objects.filter(condition__model=model).values_list("condition", "source").annotate(Count("id"))
    written = {(condition, source): count for condition, source, count in stored.iterator()}

    # A task's conditions stay together, because they share prompts and often their first tokens.
    groups = defaultdict(list)
    for condition in model.conditions.all():
        groups[model.tau is None and condition.is_gated, condition.task].append(condition)
    for (needs_tau, _), conditions in sorted(groups.items()):
        size = max(1, min(JOB_SOURCES, JOB_TEXTS // sum(condition.runs for condition in conditions)))
        for start in range(0, len(sources), size):
            chunk = sources[start : start + size]
            lacking = [
                c.id
                for c in conditions
                if any(written.get((c.id, source), 0) < c.runs and (c.id, source) not in promised for source in chunk)
            ]
            if lacking:
                yield Job(model=model, condition_ids=lacking, source_ids=chunk, needs_tau=needs_tau)
