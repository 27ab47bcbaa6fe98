from django.db import migrations, models

from annotation.migrations._triggers import freeze


class Migration(migrations.Migration):
    dependencies = [("annotation", "0018_settings_of_a_crowd")]
    operations = [
        migrations.AddField(
            "protocol",
            "despite",
            models.JSONField(default=list, help_text="The faults in its texts that it was published with."),
        ),
        freeze("annotation_protocol", "plan, wording, automatic_gold, language, simulated, preregistration, despite"),
    ]
