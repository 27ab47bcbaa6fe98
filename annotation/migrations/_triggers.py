"""The triggers that keep a published study from changing.

SQLite drops a table's triggers when a migration rebuilds it, so a migration that alters one ends with `freeze`.
"""

from typing import Any

from django.db import migrations


def freeze(table: str, columns: str) -> migrations.RunPython:
    def replace_trigger(_: Any, editor: Any) -> None:
        trigger = f"TRIGGER {table}_frozen BEFORE UPDATE OF {columns} ON {table} FOR EACH ROW"
        if editor.connection.vendor == "sqlite":
            editor.execute(f"DROP TRIGGER IF EXISTS {table}_frozen")
            editor.execute(f"CREATE {trigger} BEGIN SELECT RAISE(ABORT, 'a published study cannot change'); END")
        else:
            editor.execute(f"CREATE OR REPLACE {trigger} EXECUTE FUNCTION refuse_change()")

    return migrations.RunPython(replace_trigger)


def thaw(*tables: str) -> migrations.RunPython:
    """For a migration that converts published rows. A later one must freeze them again."""

    def drop_triggers(_: Any, editor: Any) -> None:
        for table in tables:
            on = "" if editor.connection.vendor == "sqlite" else f" ON {table}"
            editor.execute(f"DROP TRIGGER IF EXISTS {table}_frozen{on}")

    return migrations.RunPython(drop_triggers)
