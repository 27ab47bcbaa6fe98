from django.db import migrations, models

from annotation.migrations._triggers import freeze


class Migration(migrations.Migration):
    dependencies = [("annotation", "0015_counts_short")]
    operations = [
        migrations.AddField(
            "pagetext",
            "start",
            models.PositiveIntegerField(help_text="Of those words in the text. An older page lacks it.", null=True),
        ),
        freeze("annotation_pagetext", "page_id, slot, text_id, words, start"),
    ]
