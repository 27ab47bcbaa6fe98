from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from generation.models import Study, Task


def _keep_owners(collector: Any, field: Any, members: Any, using: str) -> None:
    """An account takes its roles with it, but cannot be deleted while it owns a study."""
    if owned := members.filter(role=Member.Role.OWNER):
        models.PROTECT(collector, field, owned, using)
    models.CASCADE(collector, field, members, using)


class Member(models.Model):
    class Role(models.IntegerChoices):
        VIEWER = 1
        EDITOR = 2
        OWNER = 3

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, _keep_owners, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="one_role_a_person"),
            models.UniqueConstraint(fields=["study"], condition=Q(role=3), name="one_owner_a_study"),
        ]


class Setup(models.Model):
    """A study being set up in the browser. It keeps the uploads, so that an error costs no retyping."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="setups")
    data = models.JSONField(help_text="A study file, possibly incomplete.")
    typed = models.JSONField(default=dict, help_text="What was typed over it, by the form's field names.")
    trusted_folders = models.JSONField(default=list, help_text="Model folders of the study that this one copies.")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="+", help_text="Once it is created.")
    created_at = models.DateTimeField(default=timezone.now)


class Upload(models.Model):
    setup = models.ForeignKey(Setup, models.CASCADE, related_name="uploads")
    slot = models.CharField(max_length=30, help_text='The setting that it is for, such as "sources.file".')
    name = models.CharField(max_length=255)
    data = models.BinaryField()

    class Meta:
        ordering = ["name"]


class Computed(models.Model):
    """Something slow to work out from a study, and the state of the study that it holds for. See `studies/cache.py`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="computed")
    name = models.CharField(max_length=100)
    stamp = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now, help_text="When the study was read.")
    value = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_value_a_name")]


class ExportPart(models.Model):
    """A piece of a zip that a worker made. It is here because the worker and the site share no disk."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="export_parts")
    data = models.BinaryField()

    class Meta:
        ordering = ["id"]


class RatingsUpload(models.Model):
    """A ratings file that someone analyses in the browser, or the key to one. It is private, and kept for a week."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="ratings_uploads")
    key_for = models.ForeignKey("self", models.CASCADE, null=True, related_name="keys")
    name = models.CharField(max_length=255)
    data = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)
