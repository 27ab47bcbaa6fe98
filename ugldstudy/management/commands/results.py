from typing import Any

from django.core.management.base import CommandParser

from annotation.analysis.report import Report, study_report
from annotation.design.display_names import display_names
from annotation.design.evaluation import evaluation_of
from annotation.models import Protocol
from generation.results.coverage import coverage_tables
from generation.results.tables import coverage_table
from ugldstudy.management import base
from ugldstudy.management.reports import print_report
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Show the report of the human evaluation."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--json", action="store_true")

    def handle(self, name: str, json: bool, **_: Any) -> None:
        study = find_study(name)
        if protocol := Protocol.objects.filter(study=study).first():
            return print_report(self, study_report(protocol), json)
        self.say(f"{name} is not published, so it has no ratings yet.")
        if json:
            return print_report(self, Report(study.title, evaluation_of(study).margin, [], []), json)
        return self.print_tables(coverage_table(table, display_names(study)) for table in coverage_tables(study))
