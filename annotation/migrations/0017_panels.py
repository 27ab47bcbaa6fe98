import django.db.models.deletion
from django.db import migrations, models

import annotation.models.plan
from annotation.migrations._triggers import thaw

SUBJECTS = ("instructions", "consent", "contact", "withdrawal", "extension", "handover")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0016_start_of_shown_words")]
    operations = [
        thaw("annotation_protocol"),  # until the next migration has converted the plans
        migrations.RenameField("protocol", "drafting_since", "busy_since"),
        migrations.AlterField(
            "protocol",
            "busy_since",
            models.DateTimeField(help_text="While something is being changed on Prolific.", null=True),
        ),
        migrations.AddField(
            "protocol",
            "on_prolific",
            models.JSONField(default=dict, help_text="How the study stood there at the last sync, without ids."),
        ),
        migrations.AlterField(
            "amendment",
            "subject",
            models.CharField(choices=[(subject, subject.title()) for subject in SUBJECTS], max_length=20),
        ),
        migrations.CreateModel(
            "Panelist",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=80)),
                (
                    "token",
                    models.CharField(
                        default=annotation.models.plan.new_token,
                        help_text="The secret in their link.",
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "has_left",
                    models.BooleanField(default=False, help_text="Their work was handed over, and they get no more."),
                ),
                (
                    "protocol",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="panelists", to="annotation.protocol"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("protocol", "number"), name="one_panelist_a_number")],
            },
        ),
        migrations.AddField(
            "seat",
            "panelist",
            models.ForeignKey(
                help_text="Dealt to.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="seats",
                to="annotation.panelist",
            ),
        ),
    ]
