"""Cells that hold lists or objects. Each value within has a path, such as choices.0.text, which names a column."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from generation.errors import UserError
from generation.inputs.files.cells import cell_text, clean
from generation.inputs.files.inputs import InputFile
from generation.inputs.files.limits import check_characters, check_counts
from generation.inputs.files.rows import Row
from generation.presentation.messages import Mention, Message

MAX_DEPTH = 30
OPENING = re.compile(r"""\[\s*([\[{"'\]\d-]|null|true|false)|\{\s*["'}]""")


def nested_in(cell: str) -> list[Any] | dict[str, Any] | None:
    """As JSON, or as Python writes it into a CSV file."""
    if cell[-1:] not in ("]", "}") or not OPENING.match(cell):
        return None
    for parse in (json.loads, _python_literal):
        try:
            value = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return value if isinstance(value, list | dict) else None
    return None


def _python_literal(cell: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # of backslashes that escape nothing
        return ast.literal_eval(cell)


def values_in(path: str, value: Any, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each with its path. A text that is JSON again is opened too, as in a model's structured answer."""
    if isinstance(value, str) and (inner := nested_in(value.strip())) is not None:
        value = inner
    if not isinstance(value, list | dict) or depth == MAX_DEPTH:
        yield path, clean(cell_text(value))
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from values_in(f"{path}.{key}", inner, depth + 1)


def unfold(
    file: InputFile, names: list[str], rows: list[Row], is_wanted: Callable[[str, str], bool] = lambda path, value: True
) -> tuple[list[str], list[Row]]:
    """The table with a further column for each path that is wanted, by its name and its value."""
    width = max([len(names), *(len(row.cells) for row in rows)])
    places: dict[str, int] = {}
    unfolded, size = [], 0
    for row in rows:
        found = {
            places.setdefault(path, len(places)): value
            for place, cell in enumerate(row.cells)
            if cell[-1:] in "]}" and (inner := nested_in(cell))
            for path, value in values_in(column_name(names, place), inner)
            if value and is_wanted(path, value)
        }
        if found:
            check_characters(file, row.number, found.values())
            added = [found.get(place, "") for place in range(max(found) + 1)]
            row = Row(row.number, [*map(row.cell, range(width)), *added])
        unfolded.append(row)
        check_counts(file, 0, size := size + len(row.cells), len(places))
    for place in range(width) if places else ():
        if any(path.startswith(f"{column_name(names, place)}.") for path in places):
            _refuse_damaged(file, rows, place)
    return ([*names, *[""] * (width - len(names)), *places] if places else names), unfolded


def column_name(names: list[str], place: int) -> str:
    """A column without a name goes by its number."""
    return "".join(names[place : place + 1]) or str(place + 1)


def _refuse_damaged(file: InputFile, rows: list[Row], place: int) -> None:
    """In a column of JSON, a cell that was cut short or retyped would otherwise pass for an empty one."""
    filled = [row for row in rows if row.cell(place)]
    opened = [row for row in filled if OPENING.match(row.cell(place))]
    if 2 * len(opened) > len(filled) and (row := next((r for r in opened if nested_in(r.cell(place)) is None), None)):
        raise UserError(f"{file.name}, row {row.number}: the JSON in column {place + 1} is damaged. Mend or empty it.")


def as_text(file: InputFile, number: int, column: str, cell: str) -> str:
    """A list or an object is never a text. An empty one is a missing text."""
    if (inner := nested_in(cell)) is None:
        return cell
    if not (texts := [path for path, value in values_in(column, inner) if re.search(r"[^\W\d]", value)]):
        return cell if any(value for _, value in values_in(column, inner)) else ""  # "[1]" is a text
    problem = f"{file.name}, row {number} holds a list or an object, and not a text. Set "
    raise UserError(
        Message(problem, Mention("column"), f" to the path of the text: {', '.join(texts[:8])}; or mend that row.")
    )
