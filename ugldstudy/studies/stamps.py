"""Stamps: hashes of a study's rows and of the program, which tell whether something made from them is still current.

Nothing has to announce a change. The tables are those of a backup, so a new model or field is covered as soon as the
backup has it.
"""

import hashlib
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast, JSONArray
from django.template import Engine

from annotation.collecting.seats import still_answering
from annotation.models import Assignment, Protocol
from generation.models import Study
from ugldstudy.backups.backup import TABLES

PROGRAM_LENGTH = 16  # a stamp begins with that of the program
# These columns are long and never change, so hashing the row's id is enough.
NEVER_CHANGED = {
    "generation.Text": {"text"},
    "generation.Trace": {
        *("prompt_token_ids", "token_ids", "pieces", "entropies", "gates", "settings"),
        *("caused", "favourites", "favourite_pieces"),
    },
    "annotation.Page": {"source_text"},
    "annotation.PageText": {"words"},
}
NOT_THE_STUDY = {"auth.User", "ugldstudy.Member", "annotation.OfferedPlan"}

# The rest is for `stamp_for_pages`, which every reload takes, and which therefore reads few rows.
# These rows are written only along with a text, a page and an assignment's `active_at`.
IMPLIED = {"generation.Trace", "annotation.PageText", "annotation.Response"}
# Of these tables the ids are summed, and only the rows that can have been edited are read.
LONG_TABLES = {
    "generation.Source": ~Q(left_out="") | Q(tuning=True),
    "generation.Text": None,
    "generation.Score": None,
    "annotation.Page": Q(withdrawn_by__isnull=False),
    "annotation.Seat": None,
}
FINISHED_WORK = {
    "annotation.Annotator": Q(Exists(Assignment.objects.filter(annotator=OuterRef("pk")).exclude(finished_at=None))),
    "annotation.Assignment": Q(finished_at__isnull=False),
}
NOT_SHOWN = {
    "annotation.Protocol": {"arrivals", "busy_since", "on_prolific", "synced_at", "sync_error", "turned_away_at"},
    "annotation.Annotator": {"consent_text", "comment", "demographics", "browser", "session_id"},
    "annotation.Assignment": {"items", "token"},
}


def stamp_of(study: Study) -> str:
    """Any change to the study changes it, as an export needs."""
    tables = _tables(study.pk, study.rehearsal_of_id).values()
    return _stamp(study, (row for rows in tables for row in _as_text(rows).iterator(5000)))


def stamp_for_pages(study: Study) -> str:
    """An arrival or a saved page leaves it as it is, since no figure counts an unfinished questionnaire."""
    with connection.cursor() as cursor:
        cursor.execute(*_query_for_pages(study.pk, study.rehearsal_of_id))
        return _stamp(study, map(repr, cursor.fetchone()))


def program_stamp() -> str:
    return hashlib.sha256(_program() + settings.SCORING_MODEL.encode()).hexdigest()[:PROGRAM_LENGTH]


def _stamp(study: Study, rows: Iterator[str]) -> str:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(row.encode())
    if protocol := Protocol.objects.filter(study=study).first():
        digest.update(bytes([still_answering(protocol)]))  # the one thing that changes by waiting alone
    return program_stamp() + digest.hexdigest()[PROGRAM_LENGTH:]


def _tables(study: int, original: int | None) -> dict[str, QuerySet]:
    """A rehearsal reads settings and texts from the study that it copies."""
    return {
        label: apps.get_model(label).objects.filter(
            **{f"{way}__in": [study, original] if label.startswith("generation.") else [study]}
        )
        for label, way in TABLES.items()
        if label not in NOT_THE_STUDY
    }


def _as_text(rows: QuerySet, skipped: Collection[str] = ()) -> QuerySet:
    skipped = {*skipped, *NEVER_CHANGED.get(rows.model._meta.label, ())}
    columns = [field.attname for field in rows.model._meta.fields if field.name not in skipped]
    return rows.order_by("pk").annotate(line=Cast(JSONArray(*columns), TextField())).values_list("line", flat=True)


@lru_cache(maxsize=256)
def _query_for_pages(study: int, original: int | None) -> tuple[str, list[Any]]:
    """One query with one row: building queries and fetching rows would hold Python's lock, which annotators need."""
    join = "group_concat(line, '')" if connection.vendor == "sqlite" else "string_agg(line, '')"
    parts = []
    for label, rows in _tables(study, original).items():
        if label in LONG_TABLES:
            parts.append(("COUNT(*) || ' ' || SUM(id)", rows.order_by().values("id")))
        if label not in IMPLIED and (read := (LONG_TABLES | FINISHED_WORK).get(label, Q())) is not None:
            parts.append((join, _as_text(rows.filter(read), NOT_SHOWN.get(label, ()))))
    columns, values = list[str](), list[Any]()
    for aggregate, rows in parts:
        sql, own = rows.query.sql_with_params()
        columns.append(f"(SELECT {aggregate} FROM ({sql}) part)")
        values += own
    return f"SELECT {', '.join(columns)}", values


@cache
def _program() -> bytes:
    """The same for a checkout and an installed package, which keeps the templates inside itself."""
    folders = [Path(apps.get_app_config(app).path) for app in ("generation", "annotation", "ugldstudy")]
    templates = sorted(Path(Engine.get_default().dirs[0]).rglob("*"))
    code = [path for folder in folders for path in sorted(set(folder.rglob("*")).difference(templates))]
    digest = hashlib.sha256()
    for path in code + templates:
        if path.suffix in (".py", ".html", ".txt", ".toml", ".json"):
            digest.update(path.read_bytes())
    return digest.digest()
