from dataclasses import fields, replace
from typing import Any

from django.core.management.base import CommandParser

from annotation.analysis.pilot import read_pilots
from annotation.design.draft import draft_study
from annotation.planning.advice import advice_as_dict, advice_tables, recommendation, settings_of
from annotation.planning.brief import PLANNED_KINDS, Brief, brief_of
from annotation.planning.planner import advise
from annotation.publishing.publication import protocol_of
from generation.presentation.formats import to_json
from ugldstudy.management import base
from ugldstudy.server.database import prepare_database
from ugldstudy.studies.creation import find_study


class Command(base.Command):
    help = "Recommend a design for a power or a budget, and say what yours can show."
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true")
        add = parser.add_argument_group("what you want").add_argument
        add("--power", type=float, metavar="P", help="the chance that a true claim is shown to hold (0.8)")
        add("--budget", type=float, metavar="AMOUNT", help="or the most to spend, with fees")
        add("--margin", type=float, help="the largest loss that counts as preserved (0.1; in points for a scale)")
        add("--drop", type=float, metavar="D", help="a true loss, in the same unit (0.1)")
        add("--goal", choices=("no_worse", "better"), help="of the question (no_worse)")
        add("--gain", type=float, metavar="G", help="what a question that aims at better gains, of its range (0.2)")

        add = parser.add_argument_group("your design").add_argument
        add("--study", metavar="NAME", help="start from this study's design, texts and pay")
        add("--pairs", type=int, metavar="N", help="in each comparison (50)")
        add("--comparisons", type=int, metavar="N")
        add("--texts", type=int, metavar="N", help="on a page: 2 for pairs, up to 5 shown together")
        add("--kind", choices=PLANNED_KINDS, help="of the question (yes_no)")
        add("--points", type=int, metavar="N", help="of a scale (5)")
        add("--measure", choices=("majority", "share"), help="what decides a yes/no verdict (majority)")
        add("--raters", type=int, metavar="N", help="for each pair (5)")
        add("--panel", type=int, metavar="N", help="the named people who share the work, in place of a crowd")
        add("--overlap", type=int, metavar="N", help="pairs that get three raters (0)")
        add("--looks", type=int, metavar="N", help="waves (1)")
        add("--questionnaire-size", type=int, metavar="N", help="pages for each person (25)")
        add("--hourly", type=float, help="pay, in pounds or the study's currency (9)")

        add = parser.add_argument_group("how ratings vary").add_mutually_exclusive_group().add_argument
        add("--discordant", type=float, metavar="P", help="the share of pairs with exactly one fluent text (0.44)")
        add("--sd", type=float, help="for a scale or slider: that of one rater's difference on a pair, in points")
        add("--pilot", metavar="NAME", help="measure it in a study's results")

    def handle(self, study: str | None, pilot: str | None, **options: Any) -> None:
        if study or pilot:
            prepare_database()
        given = {field.name: options[field.name] for field in fields(Brief) if options.get(field.name) is not None}
        brief = brief_of(draft_study(find_study(study)), **given) if study else Brief(**given)
        if pilot:
            brief = replace(brief, pilots=read_pilots(protocol_of(find_study(pilot)), brief.kind))
        advice = advise(brief)
        if options["json"]:
            self.stdout.write(to_json(advice_as_dict(advice)))
            return
        tables = advice_tables(advice)
        self.print(recommendation(advice), "")
        if advice.recommended:
            self.print(*settings_of(advice.recommended).splitlines(), "")
        self.print_tables(tables)
