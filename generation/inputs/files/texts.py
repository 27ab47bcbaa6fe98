"""Sentences and documents: one a line, a column of a table, or a whole text file."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from generation.errors import UserError
from generation.inputs.files.cells import clean, name_key
from generation.inputs.files.columns import (
    AS_A_TITLE,
    REPEATED_HEADER,
    Column,
    Layout,
    check_width,
    find_layout,
    header_test,
)
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.limits import check_lines
from generation.inputs.files.paths import as_text, nested_in
from generation.inputs.files.rows import Row, is_grid, is_plain, read_rows
from generation.inputs.files.separators import find_separator
from generation.presentation.messages import Mention, Message

SURE_COLUMNS = ("sentence", "sentences", "frase", "frasi", "text", "texts", "testo", "testi")
TEXT_COLUMNS = (*SURE_COLUMNS, "document", "abstract", "content", "body", "source", "sources", "prompt")
# A system's file often repeats what the system was given, under one of the names above.
OUTPUT_COLUMNS = (*SURE_COLUMNS, "output", "response", "prediction", "hypothesis", "generation", "completion")
NO_ID, GIVEN_ID = "none", ""
ID_COLUMN = re.compile(r"(.*[ .])?((q|s|u|uu|gu|doc|seg)?id|idx|index|key)|.*[a-z]Id")


class TextRow(NamedTuple):
    number: int
    text: str  # empty where it has none
    ids: Mapping[str, str] = {}  # by column


class TextColumn(NamedTuple):
    """What the user said of a file's texts."""

    column: Column | None = None
    header: bool | None = None
    id: Column | None = None


def read_texts(file: InputFile, reading: Reading, column: Column | None = None) -> Iterator[tuple[int, str]]:
    """Each text with its row number."""
    return ((row.number, row.text) for row in texts_by_row(file, reading, TextColumn(column)) if row.text)


def texts_by_row(file: InputFile, reading: Reading, said: TextColumn, verbatim: bool = False) -> list[TextRow]:
    """Every row under the header, so that two files can be matched row by row."""
    asked = [name for name in (said.column, said.id) if name not in (None, NO_ID)]
    is_header, own = header_test((*TEXT_COLUMNS, *OUTPUT_COLUMNS * verbatim), asked), Reading()
    rows = _rows(file, lambda row: is_header(row) and _are_names(row), said.column, own)
    if not verbatim:
        rows = _without_comments(file, rows, own)
    layout = find_layout(file, rows, is_header, said.header, own)
    if layout.header:
        for row in layout.body:
            check_width(file, row, layout.header)
    paths = {name_key(str(name)) for name in asked}
    if said.column is None:  # any path may hold the texts, if it has more than a word of ASCII somewhere
        found = layout.unfolded(lambda _, value: " " in value or not value.isascii()).header
        paths.update(map(name_key, found.cells[layout.width :] if found else []))
    if paths:
        layout = layout.unfolded(lambda path, _: name_key(path) in paths)
    place = _text_place(layout, said.column, OUTPUT_COLUMNS if verbatim else TEXT_COLUMNS, own)
    body, ids, label = layout.body, _id_places(layout, said.id), layout.name(place)
    if said.header is None and not (layout.header or verbatim) and _opens_with_title(body, place):
        own.skip(body[0].number, AS_A_TITLE)
        body = body[1:]
    if said.column is None and place in ids.values():
        raise UserError(f"{file.name} has ids, but no column of texts. Check that it is the right file.")
    texts = {}
    for row in body:
        text = as_text(file, row.number, label, row.cell(place))
        texts[row.number] = TextRow(row.number, text, {name: _id(row.cell(where)) for name, where in ids.items()})
        if not text:
            own.skip(row.number, "without a text")
    reading.add(own)
    top = layout.header.number if layout.header else 0
    skipped = (number for why, numbers in own.skipped.items() if why != REPEATED_HEADER for number in numbers)
    gaps = {number: TextRow(number, "") for number in skipped}
    return [row for number, row in sorted((gaps | texts).items()) if number > top]


def read_aligned(file: InputFile, reading: Reading, said: TextColumn) -> list[TextRow]:
    """A text for each row of another file. Nothing is taken for a title or a comment: a system may write anything."""
    if said.column is not None or not is_plain(file):
        return texts_by_row(file, reading, said, verbatim=True)
    check_lines(file)
    reading.say_encoding(file)
    lines = enumerate(file.text.removesuffix("\n").split("\n"), 1)
    rows = [TextRow(number, as_text(file, number, "1", clean(line))) for number, line in lines]
    return rows[1:] if said.header else rows


def _id(cell: str) -> str:
    """pandas writes 7.0 for 7 in a column that has gaps, and NaN for those."""
    text = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"\d+\.0+|\d(\.\d+)?E\+\d\d", text):
        return f"{Decimal(text):.0f}"
    return "" if text.casefold() in ("nan", "n/a", "#n/a") else text


def _id_places(layout: Layout, given: Column | None) -> dict[str, int]:
    """By name, the columns that may hold ids."""
    if given is not None:
        return {} if given == NO_ID else {GIVEN_ID: layout.place(given)}
    names = enumerate(layout.header.cells if layout.header else [])
    return {name: place for place, name in names if ID_COLUMN.fullmatch(name_key(name)) or ID_COLUMN.fullmatch(name)}


def _rows(file: InputFile, is_header: Callable[[Row], bool], column: Column | None, reading: Reading) -> list[Row]:
    if is_grid(file):
        return read_rows(file, None, reading)
    separator = find_separator(file, is_header, prose=True, has_columns=column is not None)
    rows = read_rows(file, separator, reading)
    return rows if separator or is_plain(file) else list(map(_unquoted, rows))


def _without_comments(file: InputFile, rows: list[Row], reading: Reading) -> list[Row]:
    kept = []
    for row in rows:
        if len(row.cells) == 1 and re.match(r"#(\s|$)", row.cells[0]) and not is_grid(file):
            reading.skip(row.number, "with a comment")
        else:
            kept.append(row)
    if not kept:
        raise UserError(f"{file.name} holds only comments. Check that it is the right file.")
    return kept


def _are_names(row: Row) -> bool:
    return all(len(cell.split()) <= 3 and not cell.endswith((".", "?", "!")) for cell in row.cells)


def _unquoted(row: Row) -> Row:
    """A one-column CSV file: a spreadsheet quotes some of its lines, and may add empty columns."""
    line = row.cells[0].rstrip(",;\t")
    if re.fullmatch(r'"([^"]|"")*"', line):
        line = line[1:-1].replace('""', '"').strip()
    return Row(row.number, [line])


def _text_place(layout: Layout, column: Column | None, usual: Sequence[str], reading: Reading) -> int:
    def is_prose(place: int) -> bool:
        values = layout.values(place)[:200]
        return sum(len(value.split()) > 3 for value in values) * 2 > len(values)

    if column is not None:
        place = layout.place(column)
    elif layout.width == 1:
        place = 0
    else:
        flat = [place for place in layout.text_places() if not any(map(nested_in, layout.values(place)[:200]))]
        prose = list(filter(is_prose, flat))
        known = layout.known_places(usual)
        # "source" often names where a text came from; "sentence" and "text" leave no such doubt.
        sure = [place for place in layout.known_places(SURE_COLUMNS) if not any(map(nested_in, layout.values(place)))]
        named = [place for place in known if place in prose] or sure
        places = named or prose or known or flat
        if len(places) != 1:
            problem = f"{layout.file.name}: it is not clear which column holds the texts."
            choices = ", ".join(map(layout.label, places or range(layout.width)))
            raise UserError(Message(problem, " Set ", Mention("column"), f" to one of: {choices}."))
        place = places[0]
    if layout.width > 1:
        reading.say(f"column {layout.label(place)}")
    return place


def _opens_with_title(rows: list[Row], place: int) -> bool:
    """A short first line without the full stop that ends nearly all the others."""
    closed = [bool(re.search(r"[.!?…。][\"'”»)\]]*$", row.cell(place))) for row in rows[:200]]
    short = len(rows[0].cell(place).split()) <= 8 if rows else False
    return len(rows) > 2 and short and not closed[0] and sum(closed) >= 0.9 * (len(closed) - 1)
