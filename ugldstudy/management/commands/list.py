from typing import Any

from annotation.collecting.progress import with_counts
from generation.models import Study
from generation.presentation.tables import Table
from ugldstudy.management import base
from ugldstudy.studies.steps import next_step, steps_of


class Command(base.Command):
    help = "List the studies, and how far each has come."

    def handle(self, **_: Any) -> None:
        table = Table("Studies", ["Name", "Stage", "Progress", "Title"], labels=4, prose=3)
        for study in with_counts(Study.objects.order_by("created_at")):
            step = next_step(steps_of(study))
            title = f"SIMULATED: {study.title}" if study.simulated else study.title
            table.add(study.name, step.title, step.status, title)
        if table.rows:
            self.print_tables([table])
        else:
            self.say("There are no studies yet. Make one with ugldstudy create, or try ugldstudy demo.")
