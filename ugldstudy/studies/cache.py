"""Caching what is slow to work out from a study, for exactly as long as the study stays the same.

Nothing has to announce a change. The stamp is a hash of every row that a backup would hold, so it covers a new model or
field as soon as the backup does, and of the program itself.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from django.apps import apps
from django.db import Error as DatabaseError
from django.db.models import TextField
from django.db.models.functions import Cast, JSONArray
from django.template import Engine

from annotation.collecting.seats import still_answering
from annotation.models import Protocol
from generation.models import Study
from ugldstudy.backups.backup import TABLES
from ugldstudy.models import Computed

# These columns are long and never change, so hashing the row's id is enough.
NEVER_CHANGED = {
    "generation.Text": {"text"},
    "generation.Trace": {"prompt_token_ids", "token_ids", "pieces", "entropies", "gates", "settings"},
    "annotation.Page": {"source_text"},
    "annotation.PageText": {"words"},
}
NOT_THE_STUDY = {"auth.User", "ugldstudy.Member", "annotation.OfferedPlan"}

Value = TypeVar("Value")


def cached(study: Study, name: str, compute: Callable[[Study], Value]) -> Value:
    """The value must fit in JSON, and depend on neither the time nor who is asking."""
    stamp = stamp_of(study)
    if known := Computed.objects.filter(study=study, name=name, stamp=stamp).first():
        return known.value
    value = compute(Study.objects.get(pk=study.pk))  # read again, so that all of it is newer than the stamp
    if stamp_of(study) == stamp:
        with suppress(DatabaseError):  # a full disk need not hide the results
            Computed.objects.update_or_create(study=study, name=name, defaults={"stamp": stamp, "value": value})
    return value


def stamp_of(study: Study) -> str:
    digest = hashlib.sha256(_program())
    for label, way in TABLES.items():
        if label not in NOT_THE_STUDY:
            # A rehearsal reads settings and texts from the study that it copies.
            keys = [study.pk, study.rehearsal_of_id] if label.startswith("generation.") else [study.pk]
            digest.update(_hash_rows(apps.get_model(label).objects.filter(**{f"{way}__in": keys})))
    if protocol := Protocol.objects.filter(study=study).first():
        digest.update(bytes([still_answering(protocol)]))  # the one thing that changes by waiting alone
    return digest.hexdigest()


def _hash_rows(rows: Any) -> bytes:
    skipped = NEVER_CHANGED.get(rows.model._meta.label, set())
    columns = [field.attname for field in rows.model._meta.fields if field.name not in skipped]
    digest = hashlib.sha256()
    for row in rows.order_by("pk").values_list(Cast(JSONArray(*columns), TextField()), flat=True).iterator(5000):
        digest.update(row.encode())
    return digest.digest()


@cache
def _program() -> bytes:
    folders = [Path(apps.get_app_config(app).path) for app in ("generation", "annotation", "ugldstudy")]
    digest = hashlib.sha256()
    for folder in [*folders, *map(Path, Engine.get_default().dirs)]:
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".py", ".html", ".txt", ".toml", ".json"):
                digest.update(path.read_bytes())
    return digest.digest()
