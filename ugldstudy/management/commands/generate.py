from typing import Any

from ugldstudy.management import base
from ugldstudy.management.progress_bar import generate_and_wait
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Write the texts that a study lacks, and wait for them."

    def handle(self, name: str, **_: Any) -> None:
        study = find_study(name)
        if not study.generates:
            return self.print(f"{name} has its pairs already. Next: ugldstudy publish {name}")
        progress = generate_and_wait(study)
        for model in study.language_models.filter(tau_measured=True):
            self.print(f"Measured tau for {model.name}: {model.tau:.3f}")
        return self.print(f"All {progress.total:,} texts are written. Next: ugldstudy score {name}, then coverage.")
