"""The box for settings that have no field of their own."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import tomli_w
from django.core.exceptions import ValidationError

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from ugldstudy.dashboard.setup.fields import Text
from ugldstudy.dashboard.setup.parts import Part, Situation, Table, is_within, put
from ugldstudy.studies.study_file import parse_toml

TABLES = ("generation", "evaluation")


class Others(Part):
    more_ = Text("Any other settings", "As in a study file, under [generation] or [evaluation].", rows=3, more=True)

    def __init__(self, data: Mapping[str, Any], situation: Situation, with_fields: Iterable[Sequence[str]]) -> None:
        tables = TABLES[:1] if situation.published else TABLES
        rest = {name: copy.deepcopy(situation.settings.get(name, {})) for name in tables}
        for keys in [*with_fields, *([name, ""] for name in tables)]:
            put(rest, keys, None)
        super().__init__(data, rest, situation=situation)

    def shown(self) -> Table:
        return {"more_": tomli_w.dumps(self.table)}

    def clean_more_(self) -> Table:
        try:
            typed = parse_toml(InputFile("This", typed=self.cleaned_data["more_"]))
        except UserError as error:
            raise ValidationError(str(error)) from None
        for name, table in typed.items():
            if name not in TABLES or not isinstance(table, dict):
                raise ValidationError(f"Put settings under [generation] or [evaluation], not {name}.")
        return typed

    def fields_for(self, setting: str) -> list[str]:
        paths = (".".join(keys) for keys, _ in _settings(self.edits.get("more_", self.table)))
        return ["more_"] if any(is_within(setting, path) or is_within(path, setting) for path in paths) else []

    def write(self, table: Table) -> None:
        if "more_" not in self.edits:
            return
        for keys, _ in _settings(self.table):
            put(table, keys, None)
        for keys, value in _settings(self.edits["more_"]):
            inner = table
            for key in keys[:-1]:
                if not isinstance(inner.get(key), dict):
                    inner[key] = {}
                inner = inner[key]
            inner[keys[-1]] = value  # an empty one too: return_url = "" is not its default


def _settings(table: Table) -> Iterator[tuple[list[str], Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from (([key, *keys], inner) for keys, inner in _settings(value))
        else:
            yield [key], value
