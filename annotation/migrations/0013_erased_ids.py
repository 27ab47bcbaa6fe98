"""Platform ids leave the stored texts, erased ids leave a trace, and studies that share a link to Prolific part."""

from typing import Any

from django.db import migrations, models

from annotation.migrations._triggers import freeze
from annotation.models.platform_ids import replace_stored_ids

SHAPES = [("usual", "Usual"), ("plain", "Plain"), ("other", "Other")]


def convert(apps: Any, _: Any) -> None:
    protocols = apps.get_model("annotation", "Protocol").objects
    for protocol in protocols.all():
        replace_stored_ids(protocol, apps)
        # The shape of an id that is gone already can only be told from the platform that the study was set up for.
        shape = "usual" if protocol.plan["platform"]["id_parameter"] == "PROLIFIC_PID" else "plain"
        for people in (protocol.annotators, protocol.withdrawals):
            people.filter(id_erased=True).update(erased_shape=shape)
    taken = set()
    for protocol in sorted(protocols.exclude(prolific_id=""), key=_precedence):
        if protocol.prolific_id.lower() in taken:
            _unlink(protocol)
        else:
            taken.add(protocol.prolific_id.lower())


def _precedence(protocol: Any) -> tuple[Any, ...]:
    """The study that has had the link longest keeps it, unless it is being deleted."""
    linking = protocol.study.events.filter(text=f"Linked to the Prolific study {protocol.prolific_id}").order_by("at")
    return protocol.study.hidden, linking.values_list("at", flat=True).last() or protocol.published_at


def _unlink(protocol: Any) -> None:
    text = f"Unlinked from the Prolific study {protocol.prolific_id}, since another study was linked to it first"
    protocol.study.events.create(actor="ugldstudy", text=text)
    protocol.prolific_id, protocol.synced_at, protocol.sync_error = "", None, ""
    protocol.save(update_fields=["prolific_id", "synced_at", "sync_error"])
    for people in (protocol.annotators, protocol.withdrawals):
        people.filter(platform_status="NOT LISTED").update(platform_status="")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0012_freeze_attempts")]
    operations = [
        *(
            migrations.AddField(
                model,
                "erased_shape",
                models.CharField(blank=True, choices=SHAPES, help_text="Of the id that is gone.", max_length=10),
            )
            for model in ("annotator", "withdrawal")
        ),
        migrations.AddField(
            "protocol",
            "erased_ids",
            models.TextField(blank=True, help_text="Their fingerprints, sorted so that none points to a person."),
        ),
        freeze("annotation_protocol", "plan, wording, automatic_gold, language, simulated, preregistration"),
        migrations.RunPython(convert),
    ]
