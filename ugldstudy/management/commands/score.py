from typing import Any

from annotation.design.texts import queue_scoring, scoring_of
from generation.errors import UserError
from generation.results.score_tables import AUTOMATIC, scores_table
from generation.scoring.scores import describe_encoder
from generation.tasks.progress import writing_progress
from ugldstudy.management import base
from ugldstudy.management.progress_bar import wait_for_task
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Give each text its automatic scores and flags, and wait for them."

    def handle(self, name: str, **_: Any) -> None:
        study = find_study(name)
        if study.simulated:
            raise UserError(f"{name} is a rehearsal. Score the study that it copies.")
        wait_for_task(queue_scoring(study))
        scoring = scoring_of(study)
        if not scoring.texts:
            raise UserError(f"{name} has no texts to score yet. Next: ugldstudy generate {name}")
        if study.generates and not (progress := writing_progress(study)).complete:
            self.say(f"{progress.total - progress.done:,} texts are not written yet. Score again once they are.")
        self.print_tables(map(scores_table, scoring.panels))
        if encoder := describe_encoder(study):
            self.print(f"Meaning is by {encoder}.")
        else:
            self.say(f"No meaning: {'the scoring model is turned off' if scoring.turned_off else 'it needs sources'}.")
        self.print(AUTOMATIC, f"{len(scoring.scored):,} texts are scored. Next: ugldstudy coverage {name}")
