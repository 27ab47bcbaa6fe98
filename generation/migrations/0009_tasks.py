"""Jobs, trials and errands become one table of tasks."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("generation", "0008_display_names"), ("ugldstudy", "0005_ratings_uploads")]

    operations = [
        migrations.RenameModel("Errand", "Task"),
        migrations.AddField("task", "kind", models.CharField(default="", max_length=40), preserve_default=False),
        migrations.AlterField(
            "task",
            "study",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="generation.study"
            ),
        ),
        migrations.AddField(
            "task",
            "model",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tasks",
                to="generation.languagemodel",
            ),
        ),
        migrations.AddField(
            "task",
            "priority",
            models.PositiveSmallIntegerField(
                choices=[(0, "Light"), (1, "Trial"), (2, "Measuring"), (3, "Writing")], default=0
            ),
        ),
        migrations.AddField(
            "task",
            "waits_for",
            models.CharField(blank=True, choices=[("tau", "Tau"), ("texts", "Texts")], max_length=10),
        ),
    ]
