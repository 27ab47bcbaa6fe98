from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("generation", "0010_jobs_into_tasks")]

    operations = [
        migrations.DeleteModel("Job"),
        migrations.RemoveField("task", "work"),
        migrations.RemoveField("task", "loads_model"),
        migrations.RemoveField("task", "after_texts"),
        migrations.AddConstraint(
            "task",
            models.CheckConstraint(
                condition=~models.Q(state="running") | models.Q(lease__isnull=False, lease_until__isnull=False),
                name="a_running_task_is_leased",
            ),
        ),
    ]
