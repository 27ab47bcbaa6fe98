from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.paying.personal_data import private_file
from annotation.publishing.publication import protocol_of
from generation.presentation.archive import save, with_manifest
from ugldstudy.exports.files import export_study
from ugldstudy.management import base
from ugldstudy.studies.creation import find_study


class Command(base.StudyCommand):
    help = "Write everything that exists of a study to a folder or a zip."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a folder, or a name ending in .zip")
        parser.add_argument("--private", action="store_true", help="only platform ids, comments and demographics")

    def handle(self, name: str, out: Path, private: bool, **_: Any) -> None:
        study = find_study(name)
        if private:
            save(with_manifest([private_file(protocol_of(study))], {"study": f"{name} (private)"}), out)
        else:
            save(export_study(study), out)
        self.print(f"Wrote {out}")
