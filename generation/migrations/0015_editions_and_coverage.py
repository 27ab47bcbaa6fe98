"""Stored studies keep their prompts and their unlimited tau, and their texts get the two new kinds of coverage."""

from typing import Any

from django.db import migrations, models

from generation.inputs.coverage import Coverage, CoverageMeter
from generation.migrations._prompts import CONTROL_INSTRUCTIONS, INSTRUCTIONS, OPENINGS

BATCH = 1000


def write_out_settings(apps: Any, _: Any) -> None:
    for study in apps.get_model("generation", "Study")._base_manager.all():
        if not (generation := study.spec.get("generation")):
            continue
        generation |= {"protect": [], "editions": {}, "tau_max": 100.0, "base_prompts": dict(generation["prompts"])}
        for task in set(generation["tasks"]) - generation["prompts"].keys():
            generation["prompts"][task] = INSTRUCTIONS[study.language][task]
            generation["base_prompts"][task] = OPENINGS[study.language][task]
        if "prompt" in generation["controls"] and not generation["control_instruction"]:
            generation["control_instruction"] = CONTROL_INSTRUCTIONS[study.language][generation["direction"]]
        study.save(update_fields=["spec"])
        study.language_models.exclude(lexicon_tokens__isnull=True).update(token_policy=study.spec["lexicon"]["tokens"])


def name_the_searches_measure(apps: Any, _: Any) -> None:
    for search in apps.get_model("generation", "Task").objects.filter(kind="search", state="done"):
        search.result["measure"] = "word coverage"
        search.save(update_fields=["result"])


def measure_coverage(apps: Any, schema_editor: Any) -> None:
    """With today's code, so that old and new texts are measured alike."""
    texts = apps.get_model("generation", "Text").objects
    change = "UPDATE generation_text SET other_coverage = %s, fair_coverage = %s WHERE id = %s"
    for lexicon in apps.get_model("generation", "Lexicon").objects.filter(study__spec__has_key="generation"):
        study, forms = lexicon.study, {form for own in lexicon.forms.values() for form in own}
        meter = CoverageMeter(forms, study.language, study.spec["generation"]["direction"])
        own = texts.filter(system__study=study, system__condition__isnull=False).order_by("pk")
        rows, last = own.values_list("pk", "source__text", "text", "system__condition__task"), 0
        while batch := list(rows.filter(pk__gt=last)[:BATCH]):
            measured: dict[int, Coverage] = {
                pk: meter.measure(source, text, continues=task == "continue") for pk, source, text, task in batch
            }
            with schema_editor.connection.cursor() as cursor:
                cursor.executemany(change, [(c.other_coverage, c.fair_coverage, pk) for pk, c in measured.items()])
            last = batch[-1][0]


class Migration(migrations.Migration):
    dependencies = [("generation", "0014_source_system"), ("annotation", "0015_counts_short")]
    operations = [
        migrations.AlterField(
            "condition",
            "variant",
            models.CharField(blank=True, help_text="Its name in tables and exports.", max_length=30),
        ),
        migrations.AddField(
            "condition",
            "edition",
            models.CharField(blank=True, help_text="Of `tokens` and `protect`, unless the main one.", max_length=12),
        ),
        migrations.AddField(
            "languagemodel",
            "token_policy",
            models.CharField(blank=True, help_text="That chose them. Coverage counts these.", max_length=10),
        ),
        migrations.AddField(
            "languagemodel",
            "other_tokens",
            models.JSONField(default=dict, help_text="By policy, for editions: the ids and the words hit."),
        ),
        migrations.AddField("text", "other_coverage", models.FloatField(null=True)),
        migrations.AddField("text", "fair_coverage", models.FloatField(null=True)),
        migrations.RunPython(write_out_settings),
        migrations.RunPython(name_the_searches_measure),
        migrations.RunPython(measure_coverage),
    ]
