"""Questions get a direction and a goal, looks get one verdict, and extensions become attempts."""

from typing import Any

from django.db import migrations, models
from django.db.models import Max
from django.utils import timezone

from annotation.migrations._triggers import thaw

CORRECTION = (
    "On {:%Y-%m-%d} an upgrade corrected the analysis that this text describes: every verdict allows for raters and "
    "for pairs that share a source, none is favourable unless half of the raters pass any checks, waves stop on "
    "all questions together, and an extension is judged on its own pairs. Looks recorded before then stand."
)


def convert(apps: Any, _: Any) -> None:
    for study in apps.get_model("generation", "Study")._base_manager.all():
        _state_goals(study.spec["evaluation"])
        study.save()
    for protocol in apps.get_model("annotation", "Protocol").objects.all():
        _state_goals(protocol.plan)
        protocol.correction = CORRECTION.format(timezone.now()) if protocol.preregistration else ""
        protocol.save()
        _number_attempts(protocol)
        for look in protocol.looks.all():
            look.results = list(map(_with_one_verdict, look.results))
            look.save()


def _state_goals(evaluation: dict[str, Any]) -> None:
    """Yes and high answers were taken for good, and a preference had no verdict."""
    for question in evaluation["questions"]:
        asked = question["kind"]
        question["good"] = "yes" if asked == "yes_no" else "high"
        question["goal"] = question["goal"] or ("describe" if asked == "preference" else "no_worse")


def _number_attempts(protocol: Any) -> None:
    """Each extension added one wave after the planned ones."""
    extensions = list(protocol.amendments.filter(subject="extension").order_by("number"))
    last_wave, attempt = protocol.questionnaires.aggregate(last=Max("wave"))["last"] or 0, 1
    for wave, extension in enumerate(extensions, last_wave - len(extensions) + 1):
        attempt += extension.results_visible
        protocol.questionnaires.filter(wave=wave).update(attempt=attempt)


def _with_one_verdict(row: dict[str, Any]) -> dict[str, Any]:
    """The recorded verdict and the figures that it rested on, under the names that they now have."""
    own = ("difference", "ci_low", "ci_high")
    new = dict.fromkeys(("survives_correction", "df", "identical_pairs", *(f"others_{name}" for name in own)))
    for name, old in zip(("rate_difference", "tango_low", "tango_high"), own, strict=True):
        new[name] = None if row["kind"] in ("scale", "slider") else row[old]
    if row["kind"] in ("scale", "slider") or row["measure"] == "share":
        new |= {name: row[f"mean_{name}"] for name in own}
        new["verdict"] = row["mean_verdict"] if row["measure"] else None
    if row["kind"] == "preference":  # its difference was that of the pairs won
        new |= {f"share_{side}": row[f"rate_{side}"] for side in ("baseline", "treatment")}
    return row | new | {"attentive": True}


class Migration(migrations.Migration):
    dependencies = [("annotation", "0010_no_old_pairs"), ("generation", "0014_source_system")]
    operations = [
        thaw("annotation_protocol", "annotation_look"),
        migrations.AddField(
            "protocol",
            "automatic_gold",
            models.JSONField(default=list, help_text="The gold pairs from which each person gets a few."),
        ),
        migrations.AddField(
            "protocol",
            "correction",
            models.TextField(blank=True, help_text="What an upgrade has since changed in its analysis."),
        ),
        migrations.AddField(
            "questionnaire",
            "attempt",
            models.PositiveIntegerField(default=1, help_text="An extension begins a new one once figures were seen."),
        ),
        migrations.RunPython(convert),
    ]
