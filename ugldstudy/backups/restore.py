"""Reading a backup. One of an earlier format goes through the very migrations that upgrade a database."""

import io
import json
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, IntegrityError, connection, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from generation.bulk import BATCH
from generation.errors import ZIP_ERRORS, UserError
from ugldstudy.backups.backup import FORMAT, TABLES, back_up
from ugldstudy.backups.loader import Rows, add_studies

# The last migrations of the release that wrote each earlier format.
SCHEMAS = {
    1: [("generation", "0001_initial"), ("annotation", "0002_freeze_published_studies"), ("ugldstudy", "0001_initial")],
    2: [
        ("generation", "0008_display_names"),
        ("annotation", "0006_preregistration"),
        ("ugldstudy", "0005_ratings_uploads"),
    ],
}


def restore(source: Path, only: Sequence[str] = ()) -> list[str]:
    """Adds a backup's studies, or only those named: all or none. An account that exists already is kept as it is."""
    try:
        with zipfile.ZipFile(source) as archive:
            head = json.loads(archive.read("backup.json"))
            if head["format"] > FORMAT:
                raise UserError(f"{source.name} was made by ugldstudy {head['version']}. Upgrade this one first.")
            if unknown := [name for name in only if name not in head["studies"]]:
                held = ", ".join(head["studies"]) or "no studies"
                raise UserError(f'{source.name} has no study named "{unknown[0]}". It holds {held}.')
            if head["format"] < FORMAT:
                with tempfile.TemporaryDirectory(dir=settings.HOME) as folder:
                    return restore(_upgraded(archive, SCHEMAS[head["format"]], Path(folder)), only)
            names = [name for name in head["studies"] if name in only or not only]
            add_studies(names, _tables_of(archive, names) if only else {t: _rows(archive, t) for t in TABLES})
    except (*ZIP_ERRORS, IntegrityError):
        raise UserError(f"{source.name} is not a whole ugldstudy backup. Nothing was restored.") from None
    return names


def _tables_of(archive: zipfile.ZipFile, names: list[str]) -> dict[str, Rows]:
    """The rows that a backup of only those studies would hold. A table must be read after its parent."""
    studies = {row["id"] for row in _rows(archive, "generation.Study") if row["name"] in names}
    people = {row["user_id"] for row in _rows(archive, "ugldstudy.Member") if row["study_id"] in studies}
    roots = {"generation.Study": studies, "auth.User": people}
    kept = defaultdict[str, set[int]](set, roots)

    def own_rows(label: str) -> Rows:
        column, parent = "id", label
        if label not in roots:
            key = apps.get_model(label)._meta.get_field(TABLES[label].partition("__")[0])
            column, parent = key.attname, key.related_model._meta.label
        for row in _rows(archive, label):
            if row[column] in kept[parent]:
                kept[label].add(row["id"])
                yield row

    return {label: own_rows(label) for label in TABLES}


def _upgraded(archive: zipfile.ZipFile, schema: list[tuple[str, str]], folder: Path) -> Path:
    """Loads the backup into a database of its own time, migrates that, and backs it up again."""
    with _scratch_database(folder / "db.sqlite3"):
        executor = MigrationExecutor(connection)
        then = executor.migrate([*executor.loader.graph.leaf_nodes("auth"), *schema]).apps
        with transaction.atomic():
            for model in then.get_models():
                if _was_backed_up(model._meta.label):
                    rows = (model(**row) for row in _rows(archive, model._meta.label))
                    while batch := list(islice(rows, BATCH)):
                        model._base_manager.bulk_create(batch)
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())
        back_up(folder / "backup.zip")
    return folder / "backup.zip"


def _was_backed_up(label: str) -> bool:
    """A backup that lacks one of these tables is damaged."""
    passing = ("generation.Job", "generation.Errand", "generation.WorkerStatus")
    return label in TABLES or (label.startswith(("generation.", "annotation.")) and label not in passing)


@contextmanager
def _scratch_database(path: Path) -> Iterator[None]:
    """It takes the default's place in this thread alone, since migrations and backups work on the default."""
    live = connections[DEFAULT_DB_ALIAS]
    own = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"}}
    connections[DEFAULT_DB_ALIAS] = DatabaseWrapper(live.settings_dict | own)
    try:
        yield
    finally:
        connection.close()
        connections[DEFAULT_DB_ALIAS] = live


def _rows(archive: zipfile.ZipFile, label: str) -> Iterator[dict[str, Any]]:
    with archive.open(f"{label}.jsonl") as member:
        yield from map(json.loads, io.TextIOWrapper(member, "ascii"))
