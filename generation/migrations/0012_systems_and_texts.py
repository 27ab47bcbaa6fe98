"""The new tables. Annotation's migration 0009 fills them, and 0013 here drops the old ones."""

from django.db import migrations, models
from django.db.models import CASCADE, Q
from django.db.models.functions import Now


class Migration(migrations.Migration):
    dependencies = [("generation", "0011_no_jobs")]

    operations = [
        migrations.CreateModel(
            "System",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("study", models.ForeignKey("generation.study", CASCADE, related_name="systems")),
                ("condition", models.OneToOneField("generation.condition", CASCADE, null=True, related_name="system")),
                ("name", models.CharField(max_length=60, blank=True)),
                (
                    "group",
                    models.CharField(
                        max_length=200, blank=True, help_text="The comparison that its ready-made pairs are in."
                    ),
                ),
                ("readings", models.JSONField(default=list, help_text="Its part of the study's.")),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=["study", "group", "name"],
                        condition=Q(condition=None),
                        name="one_system_a_group_and_name",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            "Text",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("system", models.ForeignKey("generation.system", CASCADE, related_name="texts", db_index=False)),
                ("source", models.ForeignKey("generation.source", CASCADE, related_name="texts")),
                ("run", models.PositiveIntegerField(default=1)),
                ("text", models.TextField(blank=True)),
                (
                    "finish_reason",
                    models.CharField(max_length=10, blank=True, choices=[("stop", "stop"), ("length", "length")]),
                ),
                ("word_coverage", models.FloatField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=["system", "source", "run"], name="one_text_a_source_and_run")
                ]
            },
        ),
        migrations.CreateModel(
            "Trace",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.OneToOneField("generation.text", CASCADE, related_name="trace")),
                ("length", models.PositiveIntegerField(help_text="In tokens.")),
                ("token_coverage", models.FloatField(null=True)),
                ("open_steps", models.PositiveIntegerField()),
                ("log_prob", models.FloatField(help_text="Of all steps together, under the unsteered model.")),
                ("created_at", models.DateTimeField(db_default=Now(), db_index=True)),
                ("prompt_token_ids", models.JSONField()),
                ("token_ids", models.JSONField(help_text="Without the end token.")),
                ("pieces", models.JSONField(help_text="Each token's text, since the site has no tokenizer.")),
                (
                    "entropies",
                    models.JSONField(help_text="One for each step, the one that chose the end token included."),
                ),
                ("gates", models.JSONField()),
                ("settings", models.JSONField(help_text="Everything needed to write this text again.")),
            ],
        ),
        migrations.AddField(
            "source",
            "origin",
            models.CharField(
                max_length=200, blank=True, help_text='"source 3", or a ready-made pair\'s id in its file.'
            ),
        ),
        migrations.AlterField(
            "source", "text", models.TextField(blank=True, help_text="A ready-made pair may come without one.")
        ),
        migrations.AddField(
            "lexicon",
            "inflected_by",
            models.CharField(max_length=200, blank=True, help_text="The dictionary, as the methods name it."),
        ),
        migrations.RemoveConstraint("score", "one_score_a_text"),
        migrations.AddField(
            "score", "text", models.ForeignKey("generation.text", CASCADE, null=True, related_name="scores")
        ),
        migrations.AddField(
            "score",
            "trimmed",
            models.TextField(blank=True, help_text="The words that were scored, unless they are the whole text."),
        ),
    ]
