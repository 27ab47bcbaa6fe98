"""Triggers that keep a published study's texts, questions and analysis plan from changing.

SQLite drops a table's triggers when a migration rebuilds it, so such a migration must run `freeze` again.
"""

from typing import Any

from django.db import migrations

FROZEN = {
    "annotation_protocol": "plan, wording, language, simulated",
    "annotation_comparison": "protocol_id, name",
    "annotation_questionnaire": "protocol_id, comparison_id, number",
    "annotation_pair": "questionnaire_id, number, source, baseline, treatment, origin, baseline_first",
}
MESSAGE = "a published study cannot change"


def freeze(_: Any, editor: Any) -> None:
    if editor.connection.vendor == "sqlite":
        create, action = "CREATE TRIGGER IF NOT EXISTS", f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
    else:
        create, action = "CREATE OR REPLACE TRIGGER", "EXECUTE FUNCTION refuse_change()"
        editor.execute(
            "CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{MESSAGE}'; END $$"
        )
    for table, columns in FROZEN.items():
        editor.execute(f"{create} {table}_frozen BEFORE UPDATE OF {columns} ON {table} FOR EACH ROW {action}")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]
    operations = [migrations.RunPython(freeze)]
