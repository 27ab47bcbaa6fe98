from django.db import migrations, models
from django.db.models import CASCADE, RESTRICT, Q

from annotation.migrations._triggers import freeze

OLD_FIELDS = {
    "protocol": ["format"],
    "pageset": ["condition", "systems", "planned_contrasts"],
    "page": ["baseline", "treatment", "origin", "baseline_first", "together"],
    "response": ["baseline_first"],
}


class Migration(migrations.Migration):
    dependencies = [("annotation", "0009_pages_of_texts")]

    operations = [
        migrations.DeleteModel("ImportedPair"),
        *(migrations.RemoveField(model, name) for model, names in OLD_FIELDS.items() for name in names),
        migrations.AlterField(
            "protocol",
            "plan",
            models.JSONField(help_text="Every evaluation setting, with the codes and the estimated time filled in."),
        ),
        migrations.AlterField(
            "look",
            "results",
            models.JSONField(help_text="Of the comparisons that were still going on, in the export's columns."),
        ),
        migrations.AlterField(
            "pageset", "protocol", models.ForeignKey("annotation.protocol", CASCADE, related_name="page_sets")
        ),
        migrations.AlterField("questionnaire", "raters", models.PositiveIntegerField()),
        migrations.AlterField(
            "page", "questionnaire", models.ForeignKey("annotation.questionnaire", CASCADE, related_name="pages")
        ),
        migrations.AlterField("page", "number", models.PositiveIntegerField(help_text="Within its set.")),
        migrations.AlterField("page", "source", models.ForeignKey("generation.source", RESTRICT, related_name="pages")),
        migrations.AlterField(
            "page",
            "order",
            models.JSONField(
                db_column="text_order", help_text="For each position, the slot of the text that is there."
            ),
        ),
        migrations.AlterField(
            "page", "withdrawn_by", models.ForeignKey("annotation.amendment", CASCADE, null=True, related_name="pages")
        ),
        migrations.AlterField(
            "assignment", "items", models.JSONField(help_text="The pages in this person's order, each as an `Item`.")
        ),
        migrations.AlterField(
            "response", "number", models.PositiveIntegerField(help_text="Among this person's pages.")
        ),
        migrations.AlterField(
            "response",
            "order",
            models.JSONField(db_column="text_order", help_text="As a page's, but as this person saw it."),
        ),
        migrations.AlterField(
            "response",
            "answers",
            models.JSONField(help_text="For each question, the answer about each text, in that order."),
        ),
        migrations.AddConstraint(
            "pageset", models.UniqueConstraint(fields=["protocol", "name"], name="one_page_set_a_name")
        ),
        migrations.AddConstraint(
            "response", models.UniqueConstraint(fields=["assignment", "number"], name="one_response_a_number")
        ),
        migrations.AddConstraint(
            "response",
            models.CheckConstraint(
                condition=Q(page__isnull=True, passed__isnull=False) | Q(page__isnull=False, passed__isnull=True),
                name="a_response_is_to_a_page_or_a_check",
            ),
        ),
        freeze("annotation_protocol", "plan, wording, language, simulated, preregistration"),
        freeze("annotation_pageset", 'protocol_id, name, "group", model, task'),
        freeze(
            "annotation_comparison",
            "page_set_id, name, short_name, reference, candidate, reference_system_id, candidate_system_id",
        ),
        freeze("annotation_questionnaire", "protocol_id, page_set_id, number, wave, raters"),
        freeze("annotation_page", "questionnaire_id, number, source_id, source_text, text_order"),
        freeze("annotation_pagetext", "page_id, slot, text_id, words"),
        freeze("annotation_wave", "protocol_id, number, comparisons, opened_at"),
        freeze("annotation_look", "protocol_id, number, wave, complete, results, going_on, counted, at"),
    ]
