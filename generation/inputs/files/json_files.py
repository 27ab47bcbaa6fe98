"""JSON Lines and JSON documents as rows. What is nested stays JSON in its cell, for `paths` to reach into."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import repeat
from typing import Any

from generation.errors import UserError, suggest
from generation.inputs.files.cells import cell_text, clean, name_key
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.limits import check_characters, check_counts
from generation.presentation.messages import Mention, Message

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
MAX_KEYS = 1_000


def is_json(file: InputFile) -> bool:
    """Programs also write their JSON Lines to files named .txt or .out."""
    return file.suffix in JSON_SUFFIXES or bool(re.match(rb'\s*\{\s*"[^"\n]*": ?[^\n]*\}\r?\n\{"', file.data[: 2**20]))


def json_rows(file: InputFile, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """Objects become a table whose header, row 0, holds all their keys."""
    names: list[str] = []
    places: dict[str, int] = {}

    @cache
    def place_of(key: str) -> int:
        if name_key(key) not in places:
            places[name_key(key)] = len(names)
            names.append(key)
        if len(names) > MAX_KEYS:
            raise UserError(f"{file.name} has more than {MAX_KEYS:,} different keys. Keep those you need.")
        return places[name_key(key)]

    rows, size = [], 0
    for number, record in _records(file, reading):
        if isinstance(record, dict):
            filled = dict(zip(map(place_of, record), record.values(), strict=True))
            record = list(map(filled.get, range(len(names)), repeat("")))
        rows.append((number, _cells(file, number, record if isinstance(record, list) else [record])))
        check_counts(file, number, size := size + len(rows[-1][1]))
    if names:
        yield 0, _cells(file, 1, names)
    yield from rows


def _cells(file: InputFile, number: int, values: list[Any]) -> list[str]:
    cells = [value if type(value) is str else cell_text(value) for value in values]
    check_characters(file, number, cells)
    return cells


def _records(file: InputFile, reading: Reading) -> Iterable[tuple[int, Any]]:
    bare = ["" if line.startswith(("#", "/", "`")) else line for line in map(clean, file.text.split("\n"))]
    lines = [(number, line) for number, line in enumerate(bare, 1) if line]
    first = lines[0][1] if lines else "{}"
    # A document may be one line, but its first line is whole only then.
    is_whole = first[0] not in "[{" or first.removesuffix(",")[-1] == {"[": "]", "{": "}"}[first[0]]
    if is_whole and not (len(lines) == 1 and (file.suffix == ".json" or first.startswith("[{"))):
        return ((number, _parse(file, number, line)) for number, line in lines)
    records = _parse(file, 1, "\n".join(bare))
    if isinstance(records, dict):
        records = _rows_within(file, records, reading)
    records = records if isinstance(records, list) else [records]
    check_counts(file, len(records))
    return enumerate(records, 1)


def _rows_within(file: InputFile, document: dict[str, Any], reading: Reading, path: str = "") -> list[Any]:
    """A document holds its rows under their ids, as a list for each column, or in a list beside other things."""
    if isinstance(document.get("text"), str):
        return [document]
    parts = _with_columns_as_lists(
        {name: own for name, own in document.items() if isinstance(own, list | dict) and own}
    )
    if not parts or path.count(".") > 20 or (len(parts) == len(document) and _are_rows(list(parts.values()))):
        return [{"key": key} | (own if isinstance(own, dict) else {"value": own}) for key, own in document.items()]
    wanted = (file.sheet or "").removeprefix(path).partition(".")[0] if file.sheet != "all" else ""
    if wanted and wanted not in parts:
        raise UserError(f'{file.name} has no list "{path}{wanted}". {suggest(wanted, parts)}')
    sizes = {name: _size(own) for name, own in parts.items()}
    chosen = [wanted] if wanted else [name for name, size in sizes.items() if 10 * size > max(sizes.values())]
    first = parts[chosen[0]]
    if len(chosen) == 1 and isinstance(first, dict):
        return _rows_within(file, first, reading, f"{path}{chosen[0]}.")
    if len(chosen) == 1 and isinstance(first[0], dict):
        reading.say(f'the list "{path}{chosen[0]}"')
        return first
    columns = {name: own for name, own in parts.items() if isinstance(own, list) and len(own) == len(first)}
    if columns.keys() >= set(chosen) and not any(isinstance(parts[name][0], dict) for name in chosen):
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    problem = f"{file.name} holds several lists ({', '.join(path + name for name in chosen[:12])}). Set "
    raise UserError(Message(problem, Mention("sheet"), " to the one you mean."))


def _size(value: Any, depth: int = 3) -> int:
    """In values, as far down as rows lie."""
    if not (depth and isinstance(value, list | dict)):
        return 1
    return sum(_size(inner, depth - 1) for inner in (value.values() if isinstance(value, dict) else value))


def _with_columns_as_lists(parts: dict[str, Any]) -> dict[str, Any]:
    """pandas writes each column as an object whose keys are the rows' numbers."""
    keys = {tuple(own) if isinstance(own, dict) else () for own in parts.values()}
    numbers = keys.pop() if len(keys) == 1 else ()
    are_columns = len(parts) > 1 and numbers and all(map(str.isdecimal, numbers))
    return {name: list(own.values()) for name, own in parts.items()} if are_columns else parts


def _are_rows(parts: list[Any]) -> bool:
    """Whether these are alike, and not a few long lists or some details beside the data."""
    if all(isinstance(part, dict) for part in parts):
        return len(parts) > 1 and not parts[0].keys().isdisjoint(parts[1])
    return all(isinstance(part, list) for part in parts) and len(parts) > max(3, min(map(len, parts)))


def _parse(file: InputFile, number: int, text: str) -> Any:
    try:
        return json.loads(text.removesuffix(","))
    except (ValueError, RecursionError) as error:
        number += getattr(error, "lineno", 1) - 1
        raise UserError(
            f"{file.name}, row {number} is not valid JSON ({getattr(error, 'msg', 'too deep or too long')}). "
            "Give one whole object on each line, or one whole document."
        ) from None
