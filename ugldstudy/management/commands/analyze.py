from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.analysis.report import file_report
from annotation.ratings_files import follow_recipe
from annotation.ratings_files.advice import draft_for
from annotation.ratings_files.exported_marks import is_exported_marks, read_exported_marks
from annotation.ratings_files.recipe import (
    ACROSS,
    DEFAULT_MARGIN,
    RATER_CASES,
    REPEATS,
    Recipe,
    parse_columns,
    parse_contrasts,
    parse_judging,
    parse_values,
)
from annotation.ratings_files.table import open_table
from generation.inputs.files.columns import parse_keep
from generation.inputs.files.inputs import Reading, open_file
from generation.presentation.archive import save
from ugldstudy.management import base
from ugldstudy.management.reports import print_report

AS_GIVEN = ("baseline", "across", "sheet", "encoding", "missing", "real", "repeats", "rater_case", "measure", "margin")
BY_QUESTION = [
    ("--good", "good", "ANSWER", "high or low, yes or no; without it only a built-in question gets a verdict"),
    ("--goal", "goals", "GOAL", "no_worse, better or describe"),
    ("--range", "ranges", "LOW:HIGH", "a scale's ends, if the answers do not reach them"),
    ("--points-margin", "margins", "POINTS", "a scale's own margin"),
]


class Command(base.Command):
    help = "Make the report from a ratings file, with no study."
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ratings", type=Path, nargs="+", help="several are read as one, with a column named file")
        parser.add_argument("--json", action="store_true")
        parser.add_argument("--out", type=Path, metavar="DIR", help="also write the export")

        layout = parser.add_argument_group("what the file holds").add_argument
        layout("--column", action="append", default=[], metavar="OURS=YOURS", help="as in pair=item_id")
        layout("--across", choices=ACROSS, default="question", help="what the names of several answer columns are")
        layout("--key", type=Path, metavar="FILE", help="a table that says which item each column is about")
        layout("--draft-key", action="store_true", help="print a key to fill in, and stop")
        layout("--sheet", help='a workbook\'s sheet, or "all"')
        layout("--encoding", help="such as cp1251, if its letters come out wrong")
        layout("--keep", action="append", default=[], metavar="COLUMN=A,B", help="read only these rows")

        answers = parser.add_argument_group("what its answers mean").add_argument
        answers("--value", action="append", default=[], metavar="YOURS=OURS", help="as in good=4 or c=tie")
        answers("--scale", action="append", default=[], metavar="QUESTION", help="its numbers are a scale")
        answers("--missing", action="append", default=[], metavar="CODE", help="stands for no answer")
        answers("--real", action="append", default=[], metavar="NUMBER", help="is an answer, though it lies apart")
        answers(
            "--repeats", choices=REPEATS, help="if someone rated a text twice, by its time; or a row for each error"
        )
        answers("--rater-case", choices=RATER_CASES, help="for raters whose names differ only in case")

        judging = parser.add_argument_group("how to judge them").add_argument
        judging("--baseline", default="baseline", metavar="SYSTEM")
        judging("--contrasts", choices=["reference", "all"], default="reference", help="which systems meet")
        judging("--contrast", action="append", default=[], metavar="REFERENCE,CANDIDATE", help="instead, only these")
        judging("--measure", choices=["majority", "share"], default="majority", help="what decides a yes/no verdict")
        judging("--margin", type=float, default=DEFAULT_MARGIN, help="the largest loss that counts as preserved")
        for flag, name, metavar, meaning in BY_QUESTION:
            judging(flag, dest=name, action="append", default=[], metavar=f"[QUESTION=]{metavar}", help=meaning)

    def handle(self, ratings: list[Path], out: Path | None, **options: Any) -> None:
        files, recipe = list(map(open_file, ratings)), _recipe(options)
        if len({file.name for file in files}) < len(files):  # their folders tell them apart
            files = [replace(file, name=str(path)) for file, path in zip(files, ratings, strict=True)]
        if options["draft_key"]:
            self.print(*draft_for(open_table(files, recipe, Reading())).splitlines())
            self.say("Fill in pair, system and question; for a choice between two texts, first and second, not system.")
            return
        if len(ratings) == 1 and is_exported_marks(ratings[0]):
            read = read_exported_marks(ratings[0], recipe)
        else:
            read = follow_recipe(files, recipe, list(map(str, ratings)))
        self.say(read.summary)
        report = file_report(ratings[0].name + f" and {len(files) - 1} more" * (len(files) > 1), read, recipe)
        if out:
            from ugldstudy.exports.files import export_report  # matplotlib is slow to import

            save(export_report(report, files), out)
        print_report(self, report, options["json"])


def _recipe(options: dict[str, Any]) -> Recipe:
    return Recipe(
        columns=parse_columns(options["column"]),
        key=open_file(options["key"]) if options["key"] else None,
        keep=parse_keep(options["keep"]),
        values=parse_values(options["value"]),
        scales=options["scale"],
        contrasts=parse_contrasts(options["contrast"]) or options["contrasts"],
        **parse_judging(options.__getitem__),
        **{name: options[name] for name in AS_GIVEN},
    )
