"""The study files in ugldstudy/presets, as the form starts from them."""

import tomllib
from pathlib import Path

from ugldstudy.dashboard.setup.design import NUMBERS, OFFERED_FIRST
from ugldstudy.dashboard.setup.parts import Table

PRESETS = {path.stem: path for path in (Path(__file__).parents[2] / "presets").glob("*.toml")}


def read_preset(name: str) -> tuple[Table, Table]:
    """Its settings, with blanks for the names and files, and what stands as typed over them.

    Its design counts as chosen in the form, which then fits it to the number of pairs.
    """
    data = tomllib.loads(PRESETS[name].read_text(encoding="utf-8"))
    for table in [data, *data.get("models", []), *data.get("systems", [])]:
        del table["name"]
    for table in [*(data.get(key, {}) for key in ("sources", "lexicon", "pairs")), *data.get("systems", [])]:
        table |= dict.fromkeys(table.keys() & ("file", "expert", "lay"), "")
    data["evaluation"] = {key: value for key, value in data["evaluation"].items() if key not in NUMBERS}
    return data, OFFERED_FIRST
