from typing import Any

from django.db import migrations, models

ADDED = {"sources": ("encoding", "id"), "lexicon": ("encoding",), "pairs": ("encoding",)}


def add_settings(apps: Any, _: Any) -> None:
    for study in apps.get_model("generation", "Study")._base_manager.all():
        for section in ADDED.keys() & study.spec.keys():
            study.spec[section] |= dict.fromkeys(ADDED[section])
        study.save()


class Migration(migrations.Migration):
    dependencies = [("generation", "0016_what_steering_caused"), ("annotation", "0018_settings_of_a_crowd")]
    operations = [
        migrations.AddField(
            "source",
            "ids",
            models.JSONField(default=dict, help_text="Those of its row, by column, for matching a system's texts."),
        ),
        migrations.RunPython(add_settings),
    ]
