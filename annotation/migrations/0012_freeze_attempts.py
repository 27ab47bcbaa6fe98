"""Apart from the conversion, since PostgreSQL alters no table in a transaction that has changed its rows."""

from django.db import migrations

from annotation.migrations._triggers import freeze


class Migration(migrations.Migration):
    dependencies = [("annotation", "0011_goals_and_attempts")]
    operations = [
        freeze("annotation_protocol", "plan, wording, automatic_gold, language, simulated, preregistration"),
        freeze("annotation_questionnaire", "protocol_id, page_set_id, number, wave, raters, attempt"),
        freeze("annotation_look", "protocol_id, number, wave, complete, results, going_on, counted, at"),
    ]
