"""Apart from the conversion, since PostgreSQL alters no table in a transaction that has changed its rows."""

from django.db import migrations, models
from django.db.models.functions import Lower


class Migration(migrations.Migration):
    dependencies = [("annotation", "0013_erased_ids")]
    operations = [
        migrations.AddConstraint(
            "protocol",
            models.UniqueConstraint(
                Lower("prolific_id"), condition=~models.Q(prolific_id=""), name="one_link_a_prolific_study"
            ),
        ),
        migrations.AlterModelOptions(
            "protocol", {"permissions": [("use_prolific_token", "Can use the site's Prolific token")]}
        ),
    ]
