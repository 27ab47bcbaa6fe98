"""Work for the workers, and which of them are alive."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from generation.models.studies import LanguageModel, Study


class _Tasks(models.QuerySet["Task"]):
    def open(self) -> Self:
        return self.filter(state__in=Task.OPEN)

    def cancel(self) -> None:
        self.open().update(state=Task.State.CANCELLED)


class Task(models.Model):
    """Work that one worker at a time may do, under a lease. `generation/tasks/kinds.py` says how to add a kind."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Priority(models.IntegerChoices):
        """The most urgent first. All but the first load a model."""

        LIGHT = 0
        TRIAL = 1
        MEASURING = 2
        WRITING = 3

    class Wait(models.TextChoices):
        TAU = "tau"  # until its model's tau is measured
        TEXTS = "texts"  # while its study's texts are being written

    OPEN = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=40)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="tasks")
    model = models.ForeignKey(LanguageModel, models.CASCADE, null=True, related_name="tasks")
    arguments = models.JSONField(default=dict)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.LIGHT)
    waits_for = models.CharField(max_length=10, choices=Wait, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(db_default=Now())
    started_at = models.DateTimeField(null=True)

    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0, help_text="Zero while it is not known.")
    note = models.TextField(blank=True, help_text="How far it has come, in words.")
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    objects = _Tasks.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=~Q(state="running") | Q(lease__isnull=False, lease_until__isnull=False),
                name="a_running_task_is_leased",
            )
        ]

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN


class WorkerStatus(models.Model):
    name = models.CharField(max_length=300, unique=True)
    device = models.CharField(max_length=100, blank=True)
    model = models.CharField(max_length=500, blank=True)
    seen_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "worker statuses"
