"""Tables whose columns are found by name: pairs and ratings."""

from collections.abc import Mapping, Sequence
from statistics import mode
from typing import NamedTuple

from generation.errors import UserError
from generation.inputs.files.cells import name_key
from generation.inputs.files.columns import SET_HEADER, Layout, check_width, find_layout, header_test, split_at_header
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.paths import as_text
from generation.inputs.files.rows import HEAD_ROWS, Row, is_grid, read_rows
from generation.inputs.files.separators import find_separator
from generation.presentation.messages import Message


class Record(NamedTuple):
    number: int
    values: dict[str, str]  # only the columns that the file has


def read_table(
    file: InputFile, names: Mapping[str, str], required: Sequence[str], remedy: str, reading: Reading
) -> list[Record]:
    """`names` maps each column that we can use to its name in the file."""
    needed = [names[column] for column in required]

    def is_header(row: Row) -> bool:
        return not _missing(row, needed)

    rows = read_rows(file, find_separator(file, is_header), reading)
    header = next(filter(is_header, rows[:HEAD_ROWS]), None)
    if header is None:
        raise UserError(Message(f"{file.name} {_what_is_missing(rows, needed)}. ", remedy))

    body = []
    for row in split_at_header(rows, header, reading):
        if row.cells[0].startswith("#") and len(row.cells) < len(required):
            reading.skip(row.number, "with a comment")
        else:
            check_width(file, row, header)
            body.append(row)
    if not body:
        raise UserError(f"{file.name} has a header but no rows under it. Check that it is the right file.")

    paths = set(map(name_key, names.values()))
    layout = Layout(file, header, body).unfolded(lambda path, _: name_key(path) in paths)
    keys = list(map(name_key, (layout.header or header).cells))
    if twice := [name for name in names.values() if keys.count(name_key(name)) > 1]:
        raise UserError(f'{file.name} has two columns named "{twice[0]}". Rename or remove one.')
    places = {role: layout.place(name) for role, name in names.items() if role in required or name_key(name) in keys}
    reading.say("columns " + ", ".join(map(layout.name, places.values())))
    return _records(layout, places)


def _records(layout: Layout, places: Mapping[str, int]) -> list[Record]:
    labels = {role: layout.name(place) for role, place in places.items()}
    return [
        Record(row.number, {k: as_text(layout.file, row.number, labels[k], row.cell(p)) for k, p in places.items()})
        for row in layout.body
    ]


def read_numbered(
    file: InputFile, columns: Mapping[str, str], usual_names: Sequence[str], has_header: bool | None, reading: Reading
) -> list[Record]:
    """`columns` gives the places of columns of texts, counted from 1. The table need not have a header."""
    is_header = header_test(usual_names, [])
    rows = read_rows(file, find_separator(file, is_header, prose=True, has_columns=True), reading)
    layout = find_layout(file, rows, is_header, has_header, reading)
    places = {column: layout.place(number) for column, number in columns.items()}
    first, *others = (max(len(row.cell(place).split()) for place in places.values()) for row in layout.body[:200])
    if has_header is None and not layout.header and others and first < min(3, *others):
        raise UserError(Message(f"{file.name}: row {rows[0].number} may be a header. ", SET_HEADER))
    usual_width = len(layout.header.cells) if layout.header else mode(len(row.cells) for row in layout.body)
    for row in layout.body:
        if len(row.cells) > usual_width and not is_grid(file):
            raise UserError(
                f"{file.name}, row {row.number} has more cells than the others. "
                "Put double quotes around any cell that contains the separator."
            )
    reading.say("columns " + ", ".join(map(layout.label, places.values())))
    return _records(layout, places)


def _missing(row: Row, needed: list[str]) -> list[str]:
    """A path begins with its column's name."""
    keys = set(map(name_key, row.cells))
    return [name for name in needed if keys.isdisjoint(map(name_key, (name, name.partition(".")[0])))]


def _what_is_missing(rows: list[Row], needed: list[str]) -> str:
    # A row of one cell is more likely a title than the header.
    nearest = min(rows[:HEAD_ROWS], key=lambda row: (len(_missing(row, needed)), len(row.cells) < 2))
    found = ", ".join(cell[:30] for cell in nearest.cells[:12])
    return f"has no column named {' or '.join(_missing(nearest, needed))} (its header reads: {found})"
