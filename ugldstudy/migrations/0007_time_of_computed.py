from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("ugldstudy", "0006_parts_of_tasks")]

    operations = [
        migrations.AddField(
            model_name="computed",
            name="at",
            field=models.DateTimeField(default=timezone.now, help_text="When the study was read."),
        ),
        migrations.RunSQL("DELETE FROM ugldstudy_computed"),  # under their old names, nothing would replace them
    ]
