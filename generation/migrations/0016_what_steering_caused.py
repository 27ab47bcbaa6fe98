from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("generation", "0015_editions_and_coverage")]
    operations = [
        migrations.AddField(
            "trace", "caused", models.JSONField(help_text="The chance that steering caused the token.", null=True)
        ),
        migrations.AddField(
            "trace",
            "favourites",
            models.JSONField(help_text="The token that the unsteered model liked best.", null=True),
        ),
        migrations.AddField(
            "trace", "favourite_pieces", models.JSONField(help_text="Its text, or null where it was chosen.", null=True)
        ),
    ]
