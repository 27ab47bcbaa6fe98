from django.db import migrations, models
from django.db.models import CASCADE, Q


class Migration(migrations.Migration):
    dependencies = [("generation", "0012_systems_and_texts"), ("annotation", "0010_no_old_pairs")]

    operations = [
        migrations.DeleteModel("Output"),
        migrations.DeleteModel("ImportedText"),
        migrations.DeleteModel("ImportedSystem"),
        migrations.RemoveField("study", "format"),
        migrations.AlterField(
            "study", "spec", models.JSONField(help_text="The study file's sections, with every setting written out.")
        ),
        migrations.AlterField(
            "study",
            "source_rows",
            models.PositiveIntegerField(default=0, help_text="In the sources' file, before any was dropped."),
        ),
        migrations.AlterField(
            "source", "row", models.PositiveIntegerField(help_text="Its place among its file's rows, from 0.")
        ),
        migrations.RemoveField("score", "study"),
        migrations.RemoveField("score", "key"),
        migrations.AlterField("score", "text", models.ForeignKey("generation.text", CASCADE, related_name="scores")),
        migrations.AddConstraint(
            "score", models.UniqueConstraint(fields=["text"], condition=Q(trimmed=""), name="one_score_a_whole_text")
        ),
        migrations.AddConstraint(
            "score", models.UniqueConstraint(fields=["text"], condition=~Q(trimmed=""), name="one_score_a_trimmed_text")
        ),
    ]
