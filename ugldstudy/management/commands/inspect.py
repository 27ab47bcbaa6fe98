from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from generation.errors import UserError
from generation.inputs.files.columns import parse_keep
from generation.inputs.files.inputs import files_beside
from generation.inputs.lexicons import Wordlist, build_lexicon, read_entries
from generation.inputs.sources import read_sources
from generation.spec import LexiconSpec, SourcesSpec
from ugldstudy.management import base
from ugldstudy.studies.creation import load_study_file


class Command(base.Command):
    help = "List a lexicon's or a sources file's entries as they are read."
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("what", choices=["lexicon", "sources"])
        parser.add_argument("file", help="the file itself, or a study file that names it")
        parser.add_argument("--column", help='a name, a path into JSON, a number from 1, or for a lexicon "all"')
        parser.add_argument("--header", choices=["true", "false"], help="whether the first row names the columns")
        parser.add_argument("--sheet", help='a workbook\'s sheet, or "all"')
        parser.add_argument("--encoding", help="such as cp1251, if its letters come out wrong")
        parser.add_argument("--keep", action="append", default=[], metavar="COLUMN=A,B", help="filter a lexicon's rows")
        parser.add_argument("--forms", action="store_true", help="after a lexicon's entries, their scores and forms")
        parser.add_argument("--split", choices=["lines", "sentences"], default="lines", help="sentences, for documents")
        parser.add_argument("--language", default="en", help="for splitting sentences")

    def handle(self, what: str, file: str, column: str | None, header: str | None, **options: Any) -> None:
        keep = parse_keep(options["keep"])
        common: dict[str, Any] = {"file": file, "column": column, "header": header and header == "true"}
        common |= {"sheet": options["sheet"], "encoding": options["encoding"]}
        sources: SourcesSpec | None = SourcesSpec(**common, split=options["split"])
        lexicon: LexiconSpec | None = LexiconSpec(**common, keep=keep)
        find, language, seed = files_beside(Path()), options["language"], 0
        if file.lower().endswith(".toml"):
            study, find = load_study_file(Path(file))
            sources, lexicon, language, seed = study.sources, study.lexicon, study.language, study.seed
        if not (sources and lexicon):
            raise UserError(f"{file} has pairs made elsewhere, and neither sources nor a lexicon.")

        if what == "sources":
            read = read_sources(sources, language, seed, find)
            entries, summary = list(read.texts.values()), read.summary
        else:
            wordlist = (build_lexicon if options["forms"] else read_entries)(lexicon, language, find)
            entries = (
                [_with_forms(entry, wordlist) for entry in wordlist.entries] if options["forms"] else wordlist.entries
            )
            summary = wordlist.summary
        self.print(*entries)
        self.say(summary)


def _with_forms(entry: str, wordlist: Wordlist) -> str:
    score = [f"{wordlist.scores[entry]:.6f}"] if wordlist.scores else []
    return "\t".join([entry, *score, ", ".join(wordlist.forms[entry])])
