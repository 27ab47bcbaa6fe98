from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ugldstudy", "0005_ratings_uploads"), ("generation", "0011_no_jobs")]
    operations = [migrations.RenameField("exportpart", "errand", "task")]
