from functools import reduce
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandParser
from django.db import transaction

from annotation.design.comparisons import describe_design
from generation.errors import UserError
from generation.models import Study
from generation.results.tables import lexicon_table
from ugldstudy.management import base
from ugldstudy.studies.creation import check_models, find_study, load_study_file, prepare_study, store_study
from ugldstudy.studies.defaults import Table
from ugldstudy.studies.imported_systems import replace_systems
from ugldstudy.studies.update import check_same_inputs, kept_settings, update_study


class Command(base.Command):
    help = "Check a study file and store the study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="STUDY.toml")
        parser.add_argument("--update", action="store_true", help="add conditions or systems, or change the evaluation")
        parser.add_argument("--check", action="store_true", help="show what would be read, and store nothing")
        parser.add_argument("--owner", help="the account that owns it; administrators see every study")
        parser.add_argument("--no-model-check", action="store_true", help="for a model that only the workers can reach")

    def handle(self, file: Path, update: bool, owner: str | None, no_model_check: bool, check: bool, **_: Any) -> None:
        spec, find = load_study_file(file, self._with_kept_settings if update else dict)
        if not update and Study.objects.filter(name=spec.name).exists():
            raise UserError(f'A study named "{spec.name}" exists already. Choose another name, or add --update.')
        user = User.objects.filter(username=owner).first()
        if owner and not user:
            raise UserError(f'There is no account "{owner}". Make it with: ugldstudy account {owner}')
        stored = find_study(spec.name) if update else None
        prepared = prepare_study(spec, find)
        if stored:
            check_same_inputs(stored, prepared)
        if not no_model_check:
            check_models(prepared)
        with transaction.atomic():
            if stored:
                replace_systems(stored, prepared.systems, prepared.study.checksums)
            study = update_study(stored, spec, base.ACTOR) if stored else store_study(prepared, base.ACTOR, user)
            # Made here and printed afterwards, so that a slow reader does not hold the database.
            notes = describe_design(study)
            tables = [lexicon_table(study)] if study.generates else []
            transaction.set_rollback(check)

        under_tables = {note.removesuffix(".") for table in tables for note in table.notes}
        readings = [reading for reading in prepared.study.readings if reading not in under_tables]
        self.say("\n".join([*readings, *notes, ""]))
        self.print_tables(tables, stderr=True)
        imported = sum(bool(text) for system in prepared.systems for text in system.texts)
        size = f"{prepared.texts + imported:,} texts" if study.has_sources else f"{len(prepared.pairs):,} pairs"
        step = f"Next: ugldstudy {'generate' if study.generates else 'publish'} {study.name}"
        verb = "Checked" if check else "Updated" if update else "Created"
        self.print(f"{verb} {study.name}, with {size}. {'Nothing was stored.' if check else step}")

    def _with_kept_settings(self, data: Table) -> Table:
        kept = kept_settings(data)
        for (*tables, key), value in kept.items():
            reduce(lambda table, name: table.setdefault(name, {}), tables, data)[key] = value
        if kept:
            self.say(f"The file leaves these out, so they stay as they are stored: {', '.join(map('.'.join, kept))}")
        return data
