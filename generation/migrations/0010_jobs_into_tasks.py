"""Rows are moved apart from changes to their tables, which PostgreSQL does not allow in one transaction."""

from typing import Any

from django.core.management.color import no_style
from django.db import migrations
from django.db.models import F

KINDS = {
    "generation.jobs.model_checks.open_model": "check-model",
    "annotation.planning.scoring.score_study": "score",
    "annotation.rehearsal.run_rehearsal": "rehearse",
    "ugldstudy.tuning.tune": "search",
    "ugldstudy.leftovers.clear_leftovers": "clean-up",
    "ugldstudy.export_errand.make_export": "export",
    "ugldstudy.analyses.outline": "outline-ratings",
    "ugldstudy.analyses.analyse": "analyse-ratings",
    "ugldstudy.analyses.export": "export-ratings",
}
TRIAL, MEASURING, WRITING = 1, 2, 3
LEASE = ("state", "lease", "lease_until", "attempts", "error", "created_at", "started_at")


def move(apps: Any, editor: Any) -> None:
    Job, Task = apps.get_model("generation", "Job"), apps.get_model("generation", "Task")
    for work, kind in KINDS.items():
        Task.objects.filter(work=work).update(kind=kind)
    Task.objects.filter(loads_model=True).update(priority=MEASURING)
    Task.objects.filter(after_texts=True).update(waits_for="texts")
    # Only a trial and a report on uploaded ratings have their id in their address. The rest make room, in their order.
    room = max([0, *Job.objects.values_list("id", flat=True), *Task.objects.values_list("id", flat=True)])
    apps.get_model("ugldstudy", "ExportPart").objects.update(errand=F("errand") + room)
    Task.objects.exclude(kind="analyse-ratings").update(id=F("id") + room)
    for job in Job.objects.select_related("model").order_by("id"):
        task = Task(study_id=job.model.study_id, model=job.model, **{name: getattr(job, name) for name in LEASE})
        if job.trial:
            task.kind, task.priority = "trial", TRIAL
            task.result, task.arguments = job.trial.pop("texts", None), job.trial
        else:
            task.kind, task.priority, task.waits_for = "write", WRITING, "tau" if job.needs_tau else ""
            task.arguments = {"conditions": job.condition_ids, "sources": job.source_ids}
        task.pk = job.pk + 2 * room if Task.objects.filter(pk=job.pk).exists() else job.pk
        task.save()
    for statement in editor.connection.ops.sequence_reset_sql(no_style(), [Task]):
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("generation", "0009_tasks")]
    operations = [migrations.RunPython(move)]
