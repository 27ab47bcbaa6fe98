from typing import Any

from django.core.management.base import CommandParser

from generation.errors import UserError
from generation.models import Study, Task
from generation.presentation.formats import to_json
from generation.results.search_findings import describe_finding, finding_table
from generation.scoring.search import Goal
from generation.tasks.settings_search import FINDING, Finding
from ugldstudy.management import base
from ugldstudy.management.progress_bar import wait_for_task
from ugldstudy.studies import searches
from ugldstudy.studies.creation import find_study

PARTS = ("model", "task", "decoding", "variant")


class Command(base.StudyCommand):
    help = "Search tau and the strength for a wanted effect, and propose a setting."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        gain = f"the change in fair coverage that you want ({searches.DEFAULT_GAIN}, unless --loss is given)"
        parser.add_argument("--gain", type=float, metavar="SHARE", help=gain)
        parser.add_argument("--loss", type=float, metavar="COSINE", help="the loss of meaning that you accept")
        for part in PARTS:
            parser.add_argument(f"--{part}", help=f"the {part} to search with, if the study has several")
        parser.add_argument(
            "--accept", action="store_true", help="add the proposal as a strength; alone, that of the last search"
        )
        parser.add_argument("--json", action="store_true", help="print what was found as JSON")

    def handle(self, name: str, gain: float | None, loss: float | None, accept: bool, json: bool, **more: Any) -> None:
        study, chosen = find_study(name), {part: more[part] for part in PARTS}
        if not study.generates:
            raise UserError(f"The texts of {name} were made elsewhere, so it has no settings to find.")
        no_goal = gain is None and loss is None
        finding = None
        if accept and no_goal and not any(chosen.values()):
            finding = searches.finding_of(searches.tune.tasks(study).filter(state=Task.State.DONE).last())
        if not finding:
            goal = Goal(searches.DEFAULT_GAIN) if no_goal else Goal(gain, loss)
            task = searches.queue_search(study, goal, base.ACTOR, **chosen)
            self.say(searches.describe_sources(study))
            finding = FINDING.validate_python(wait_for_task(task))
        if json:
            self.stdout.write(to_json(FINDING.dump_python(finding, mode="json")))
        else:
            self.print_tables([finding_table(finding)])
            self.print(*describe_finding(finding))
        if accept:
            self._accept(find_study(name), finding)
        elif finding.proposal:
            self.say(f"To add it as a condition: ugldstudy tune {name} --accept")

    def _accept(self, study: Study, finding: Finding) -> None:
        was_generated = finding.search.variant in study.generation.variants
        name = searches.accept(study, finding, base.ACTOR)
        strength = find_study(study.name).generation.custom_strengths[name].model_dump(exclude_none=True)
        values = ", ".join(f"{key} = {value:g}" for key, value in strength.items())
        self.say(f'It is now the strength "{name}". If you keep a study file, add this under its [generation]:')
        self.say(f"  custom_strengths.{name} = {{ {values} }}")
        if not was_generated:
            self.say(f'  and "{finding.search.variant}" among its variants')
        self.say(f"Next: ugldstudy generate {study.name}")
