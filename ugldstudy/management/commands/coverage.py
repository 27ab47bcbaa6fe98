from typing import Any

from django.core.management.base import CommandParser

from annotation.design.display_names import display_names
from annotation.design.texts import scoring_of
from generation.errors import UserError
from generation.models import Study
from generation.results.coverage import coverage_tables
from generation.results.reach import describe_reach
from generation.results.score_tables import scores_table, tradeoff_table
from generation.results.tables import coverage_table, example_table, lexicon_table, steps_table
from generation.results.tradeoff import cautions, recommendation
from ugldstudy.management import base
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Show the automatic evaluation: the paper's Tables 1 to 4 and 6, and coverage against meaning."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--source", type=int, metavar="N", help="show source N in every condition")
        parser.add_argument("--steps", action="store_true", help="with --source, each token's entropy and gate")

    def handle(self, name: str, source: int | None, steps: bool, **_: Any) -> None:
        study = find_study(name)
        names = display_names(study)
        if source is None and not steps:
            if study.generates:
                self.print_tables([lexicon_table(study), *(coverage_table(t, names) for t in coverage_tables(study))])
                self.print(
                    *(f"Out of steering's reach, for {sentence}" for sentence in describe_reach(study, names)), ""
                )
            return self._trade_off(study)
        if not study.generates:
            raise UserError(f"The texts of {name} were made elsewhere, so it has no conditions to show.")
        if not (chosen := study.sources.filter(number=source or 0).first()):
            raise UserError(f"Give --source a number from 1 to {study.sources.count()}.")
        return self.print_tables([steps_table(chosen) if steps else example_table(chosen, names)])

    def _trade_off(self, study: Study) -> None:
        scoring = scoring_of(study)
        for panel in scoring.panels:
            self.print_tables([scores_table(panel), tradeoff_table(panel)])
            self.print(*filter(None, [recommendation(panel)]), *(f"Warning: {text}" for text in cautions(panel)), "")
        if not scoring.texts:
            self.say(f"No texts yet. Next: ugldstudy generate {study.name}")
        elif scoring.lacking:
            self.say(
                f"{scoring.lacking:,} texts lack automatic scores. For the trade-off: ugldstudy score {study.name}"
            )
        elif scoring.turned_off:
            self.say("The scoring model is turned off, so there is no meaning score and no recommendation.")
