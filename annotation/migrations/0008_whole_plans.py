"""What depended on a study's format, or was worked out anew at each reading, is written down once."""

from typing import Any

from django.db import migrations
from django.db.models import F

from annotation.migrations._settings import whole_evaluation, whole_study

LEMMINFLECT = "LemmInflect's table, with those of simplemma's forms that wordfreq finds in use"
# The first release deleted a withdrawn person's row, and left only this in the log.
FINISHER_WITHDREW = "An annotator withdrew, and their data was deleted; they had finished, and are due their pay"


def write_out_settings(apps: Any, _: Any) -> None:
    for study in apps.get_model("generation", "Study")._base_manager.all():
        study.spec = whole_study(study.spec, study.format)
        lexicon = study.spec.get("lexicon", {})
        inflection = lexicon.pop("inflection", "simplemma" if study.format == 1 else "improved")
        if lexicon.get("inflect"):
            dictionary = LEMMINFLECT if (inflection, study.language) == ("improved", "en") else "simplemma's dictionary"
            apps.get_model("generation", "Lexicon").objects.filter(study=study).update(inflected_by=dictionary)
        for model in study.spec.get("models", []):
            model["revision"] = model["revision"] and model["revision"][:100]  # the first release took any length
        if study.source_rows is None:
            study.source_rows = study.sources.count()
        study.sources.filter(row=None).update(row=F("number") - 1)
        study.save()
    for draft in apps.get_model("ugldstudy", "Setup").objects.all():
        if draft.data.get("lexicon", {}).pop("inflection", None):
            draft.save()


def write_out_plans(apps: Any, _: Any) -> None:
    # A hidden study was being deleted or restored. It may lack any of its parts, and is deleted anyway.
    apps.get_model("annotation", "Protocol").objects.filter(study__hidden=True).delete()
    for protocol in apps.get_model("annotation", "Protocol").objects.all():
        plan = protocol.plan = whole_evaluation(protocol.plan, protocol.format)
        if protocol.format == 1:  # its attention pages asked yes or no, and it fixed no margin for a scale
            plan["attention_question"] = "yes_no"
            for question in plan["questions"]:
                question["goal"] = "describe" if question["kind"] == "scale" else None
        protocol.save()
        protocol.questionnaires.filter(raters=None).update(raters=plan["raters"])
        _record_withdrawals(protocol)
        _record_stops(protocol)


def _record_withdrawals(protocol: Any) -> None:
    """The log says how many of the missing people had finished but not which, so the first are taken to be those."""
    known = {
        number
        for people in (protocol.annotators, protocol.withdrawals)
        for number in people.values_list("number", flat=True)
    }
    finishers = protocol.study.events.filter(text=FINISHER_WITHDREW).count()
    finishers -= protocol.withdrawals.filter(tokens="", finished__gt=0).count()  # saved since, by being marked as paid
    for place, number in enumerate(sorted(set(range(1, protocol.arrivals + 1)) - known)):
        protocol.withdrawals.create(number=number, id_erased=True, finished=int(place < finishers))


def _record_stops(protocol: Any) -> None:
    names = [
        name
        for page_set in protocol.comparisons.all()
        for name in [contrast[0] for contrast in page_set.planned_contrasts] or [page_set.name]
    ]
    going_on = dict.fromkeys(names, 0)
    for look in protocol.looks.order_by("number"):
        for row in (row for row in look.results if row["question"] == protocol.plan["questions"][0]["name"]):
            going_on[row["name"]] = row["n_pairs"]
            verdict = row["mean_verdict" if row["measure"] == "share" else "verdict"]
            if row["last_look"] or verdict in ("preserved", "worse"):
                del going_on[row["name"]]
        look.going_on = going_on
        look.save()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_pages"), ("ugldstudy", "0006_parts_of_tasks")]
    operations = [migrations.RunPython(write_out_settings), migrations.RunPython(write_out_plans)]
