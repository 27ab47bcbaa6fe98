from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("generation", "0013_no_old_texts")]
    operations = [
        migrations.AddField(
            "system",
            "is_source",
            models.BooleanField(default=False, help_text="Its texts are the sources themselves."),
        )
    ]
