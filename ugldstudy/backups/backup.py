"""Backups that any of our databases can read, and that can be added to a site which has other studies."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from django.apps import apps
from django.db import connection

from generation.errors import UserError
from generation.models import Study
from generation.presentation.archive import write_zip
from generation.presentation.formats import ExportFile, jsonl_file, text_file, to_json
from generation.version import __version__

FORMAT = 3
# Parents first, each with its way to the study. Tasks are left out: generate queues whatever is missing.
TABLES = {
    "auth.User": "memberships__study",
    "generation.Study": "pk",
    "generation.Source": "study",
    "generation.Lexicon": "study",
    "generation.LanguageModel": "study",
    "generation.Condition": "model__study",
    "generation.System": "study",
    "generation.Text": "system__study",
    "generation.Trace": "text__system__study",
    "generation.Score": "text__system__study",
    "annotation.OfferedPlan": "study",
    "annotation.Protocol": "study",
    "annotation.Amendment": "protocol__study",
    "annotation.Wave": "protocol__study",
    "annotation.Look": "protocol__study",
    "annotation.PageSet": "protocol__study",
    "annotation.Comparison": "page_set__protocol__study",
    "annotation.Questionnaire": "protocol__study",
    "annotation.Page": "questionnaire__protocol__study",
    "annotation.PageText": "page__questionnaire__protocol__study",
    "annotation.Panelist": "protocol__study",
    "annotation.Seat": "questionnaire__protocol__study",
    "annotation.Annotator": "protocol__study",
    "annotation.Assignment": "annotator__protocol__study",
    "annotation.Response": "assignment__annotator__protocol__study",
    "annotation.Withdrawal": "protocol__study",
    "annotation.Event": "study",
    "ugldstudy.Member": "study",
}


def back_up(target: Path, only: Study | None = None) -> list[str]:
    """Returns the names of the studies saved. Rehearsals are left out, since they can be run again."""
    if target.exists():
        raise UserError(f"{target} exists already. Choose another name, so that no backup is overwritten.")
    partial = target.with_name(f"{target.name}.partial")
    try:
        partial.touch(mode=0o600)  # it holds platform ids and password hashes
        with _one_moment(), partial.open("wb") as stream:
            studies = Study.objects.filter(rehearsal_of=None, **({"pk": only.pk} if only else {}))
            names = dict(studies.values_list("id", "name"))
            write_zip(_files(names, every_account=only is None), stream)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return list(names.values())


@contextmanager
def _one_moment() -> Iterator[None]:
    """A read-only transaction, which sees one state of the data and keeps no annotator waiting."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _files(studies: dict[int, str], every_account: bool) -> Iterator[ExportFile]:
    yield text_file(
        "backup.json", to_json({"format": FORMAT, "version": __version__, "studies": list(studies.values())})
    )
    for label, way in TABLES.items():
        rows = apps.get_model(label).objects.order_by("pk")
        if label != "auth.User":
            rows = rows.filter(**{f"{way}__in": studies})
        elif not every_account:
            rows = rows.filter(**{f"{way}__in": studies}).distinct()
        plain = (
            {name: value.isoformat() if isinstance(value, datetime) else value for name, value in row.items()}
            for row in rows.values().iterator(500)
        )
        yield jsonl_file(f"{label}.jsonl", plain)
