from django.db import migrations, models

from annotation.migrations._triggers import freeze


class Migration(migrations.Migration):
    dependencies = [("annotation", "0014_one_link_a_prolific_study")]
    operations = [
        migrations.AddField(
            "questionnaire",
            "counts_short",
            models.BooleanField(default=False, help_text="It counted when the study was closed, and still does."),
        ),
        freeze("annotation_questionnaire", "protocol_id, page_set_id, number, wave, raters, attempt"),
    ]
