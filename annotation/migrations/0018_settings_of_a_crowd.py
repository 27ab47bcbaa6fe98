"""Stored studies have a crowd, and the questionnaires that they were sized for."""

from typing import Any

from django.db import migrations

from annotation.migrations._triggers import freeze

ADDED: dict[str, Any] = {"panel": [], "questionnaire_minutes": None, "long_texts": False}


def convert(apps: Any, _: Any) -> None:
    for study in apps.get_model("generation", "Study")._base_manager.all():
        study.spec["evaluation"] |= ADDED
        study.save()
    for protocol in apps.get_model("annotation", "Protocol").objects.all():
        protocol.plan |= ADDED
        protocol.save()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0017_panels"), ("generation", "0016_what_steering_caused")]
    operations = [
        migrations.RunPython(convert),
        freeze("annotation_protocol", "plan, wording, automatic_gold, language, simulated, preregistration"),
    ]
