"""The new tables and names. Migrations 0008 and 0009 convert the rows, and 0010 drops what is old."""

from django.db import migrations, models
from django.db.models import CASCADE, RESTRICT

from annotation.migrations._triggers import thaw


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_preregistration"), ("generation", "0012_systems_and_texts")]

    operations = [
        thaw(*(f"annotation_{table}" for table in ("protocol", "comparison", "questionnaire", "pair", "wave", "look"))),
        migrations.RemoveConstraint("comparison", "one_comparison_a_name"),
        migrations.RemoveConstraint("response", "one_response_a_page"),
        migrations.RemoveConstraint("response", "a_page_is_a_pair_or_a_check"),
        migrations.RenameModel("Comparison", "PageSet"),
        migrations.RenameModel("Pair", "Page"),
        migrations.RenameField("questionnaire", "comparison", "page_set"),
        migrations.RenameField("page", "source", "source_text"),
        migrations.RenameField("response", "page", "number"),
        migrations.RenameField("response", "pair", "page"),
        migrations.RenameField("wave", "contrasts", "comparisons"),
        migrations.AddField(
            "pageset",
            "group",
            models.CharField(max_length=200, blank=True, help_text="Within a group, a name stands for one system."),
        ),
        migrations.AddField(
            "pageset",
            "model",
            models.CharField(max_length=60, blank=True, help_text="With the task, if it is one model's set."),
        ),
        migrations.AddField("pageset", "task", models.CharField(max_length=20, blank=True)),
        migrations.AddField(
            "page", "source", models.ForeignKey("generation.source", RESTRICT, null=True, related_name="pages")
        ),
        migrations.AddField(
            "look",
            "going_on",
            models.JSONField(
                default=dict, help_text="The comparisons that it did not stop, each with its pairs so far."
            ),
            preserve_default=False,
        ),
        migrations.CreateModel(
            "Comparison",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("page_set", models.ForeignKey("annotation.pageset", CASCADE)),
                ("name", models.TextField()),
                ("short_name", models.TextField(help_text="Without the model and the task.")),
                ("reference", models.TextField(help_text="The name that its system has in the ratings.")),
                ("candidate", models.TextField()),
                ("reference_system", models.ForeignKey("generation.system", RESTRICT, related_name="as_reference")),
                ("candidate_system", models.ForeignKey("generation.system", RESTRICT, related_name="as_candidate")),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=["page_set", "name"], name="one_comparison_a_set_and_name")
                ],
            },
        ),
        migrations.CreateModel(
            "PageText",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("page", models.ForeignKey("annotation.page", CASCADE, db_index=False)),
                (
                    "slot",
                    models.PositiveSmallIntegerField(help_text="Its system's place among those of the page's set."),
                ),
                ("text", models.ForeignKey("generation.text", RESTRICT, related_name="on_pages")),
                (
                    "words",
                    models.TextField(blank=True, help_text="The text after any trimming, which only cuts at its ends."),
                ),
            ],
            options={"constraints": [models.UniqueConstraint(fields=["page", "slot"], name="one_text_a_slot")]},
        ),
    ]
