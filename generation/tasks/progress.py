from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Expression, F, Func, IntegerField, Min, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Now
from django.utils import timezone

from generation.models import Condition, Source, Study, Task, Text, Trace, WorkerStatus
from generation.tasks.batches import write_batch

SPEED_WINDOW = timedelta(minutes=2)


@dataclass(frozen=True)
class WritingProgress:
    done: int
    total: int
    active: bool
    failures: list[str]
    tokens_per_second: float | None = None
    time_left: timedelta | None = None

    @property
    def complete(self) -> bool:
        return self.done >= self.total

    def __str__(self) -> str:
        speed = (
            f", {self.tokens_per_second:,.0f} tokens a second, {self.time_left} left" if self.tokens_per_second else ""
        )
        starting = "; starting can take some minutes" if self.active and not self.done else ""
        return f"{self.done:,} of {self.total:,} texts{speed or starting}"


def total(rows: QuerySet, function: str = "COUNT", column: str = "id") -> Coalesce:
    """Over rows that belong to the study of an outer query."""
    return Coalesce(
        Subquery(rows.order_by().values(total=Func(F(column), function=function))), 0, output_field=IntegerField()
    )


def text_counts() -> dict[str, Expression]:
    """For a query of studies: the generated texts that each has, and those that its grid asks for."""
    study = OuterRef("pk")
    runs = total(Condition.objects.filter(model__study=study), "SUM", "runs")
    return {
        "written": total(Text.objects.filter(system__study=study, system__condition__isnull=False)),
        "to_write": runs * total(Source.objects.filter(study=study)),
    }


def count_written(study: Study) -> tuple[int, int]:
    return Study.with_hidden.filter(pk=study.pk).values_list(*text_counts().values()).first() or (0, 0)


def writing_progress(study: Study) -> WritingProgress:
    # Batches are read first: once none is open, the count of texts that follows is final.
    batches = write_batch.tasks(study)
    queued_at = batches.filter(state__in=Task.OPEN).aggregate(first=Min("created_at"))["first"]
    failures = sorted(set(batches.filter(state=Task.State.FAILED).values_list("error", flat=True)))
    traces = Trace.objects.filter(text__system__study=study)
    done, wanted = count_written(study)
    started = queued_at and batches.filter(created_at__gte=queued_at).aggregate(first=Min("started_at"))["first"]
    if started:
        since = max(started, timezone.now() - SPEED_WINDOW)
        seconds = (timezone.now() - since).total_seconds()
        recent = traces.filter(created_at__gte=since).aggregate(texts=Count("id"), tokens=Sum("length"))
        if recent["texts"] and seconds > 0:
            left = timedelta(seconds=round((wanted - done) * seconds / recent["texts"]))
            return WritingProgress(done, wanted, True, failures, recent["tokens"] / seconds, left)
    return WritingProgress(done, wanted, queued_at is not None, failures)


def live_workers() -> QuerySet[WorkerStatus]:
    return WorkerStatus.objects.filter(seen_at__gt=Now() - timedelta(seconds=settings.LEASE_SECONDS)).order_by("name")
