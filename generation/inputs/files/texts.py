"""Sentences and documents: one a line, a column of a table, or a whole text file."""

import re
from collections.abc import Callable, Iterator

from generation.errors import UserError
from generation.inputs.files.cells import clean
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
from generation.inputs.files.rows import Row, is_grid, is_plain, read_rows
from generation.inputs.files.separators import find_separator
from generation.presentation.messages import Mention, Message

TEXT_COLUMNS = (
    *("sentence", "sentences", "frase", "frasi", "text", "texts", "testo", "testi"),
    *("document", "abstract", "content", "body", "source", "sources", "prompt"),
)


def read_texts(
    file: InputFile, reading: Reading, column: Column | None = None, header: bool | None = None
) -> Iterator[tuple[int, str]]:
    """Each text with its row number."""
    return ((number, text) for number, text in texts_by_row(file, reading, column, header) if text)


def texts_by_row(
    file: InputFile, reading: Reading, column: Column | None = None, header: bool | None = None, verbatim: bool = False
) -> list[tuple[int, str]]:
    """Every row under the header, with "" where it has no text, so that two files can be matched row by row."""
    is_header = header_test(TEXT_COLUMNS, [] if column is None else [column])
    own = Reading()
    rows = _rows(file, lambda row: is_header(row) and _are_names(row), column, own)
    if not verbatim:
        rows = _without_comments(file, rows, own)
    layout = find_layout(file, rows, is_header, header, own)
    place = _text_place(layout, column, own)
    body = layout.body
    if header is None and not (layout.header or verbatim) and _opens_with_title(body, place):
        own.skip(body[0].number, AS_A_TITLE)
        body = body[1:]
    texts = {}
    for row in body:
        if layout.header:
            check_width(file, row, layout.header)
        texts[row.number] = row.cell(place)
        if not row.cell(place):
            own.skip(row.number, "without a text")
    reading.add(own)
    top = layout.header.number if layout.header else 0
    gaps = {number: "" for why, numbers in own.skipped.items() if why != REPEATED_HEADER for number in numbers}
    return [(number, text) for number, text in sorted((gaps | texts).items()) if number > top]


def read_aligned(
    file: InputFile, reading: Reading, column: Column | None = None, header: bool | None = None
) -> list[str]:
    """A text for each row of another file. Nothing is taken for a title or a comment: a system may write anything."""
    if column is not None or not is_plain(file):
        return [text for _, text in texts_by_row(file, reading, column, header, verbatim=True)]
    check_lines(file)
    reading.say(file.encoding)
    lines = [clean(line) for line in file.text.removesuffix("\n").split("\n")]
    return lines[1:] if header else lines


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


def _text_place(layout: Layout, column: Column | None, reading: Reading) -> int:
    def is_prose(place: int) -> bool:
        values = layout.values(place)[:200]
        return sum(len(value.split()) > 3 for value in values) * 2 > len(values)

    if column is not None:
        place = layout.place(column)
    elif layout.width == 1:
        place = 0
    else:
        prose = list(filter(is_prose, layout.text_places()))
        known = layout.known_places(TEXT_COLUMNS)
        # "source" often names where a text came from; "sentence" and "text" leave no such doubt.
        named = [place for place in known if place in prose] or layout.known_places(TEXT_COLUMNS[:8])
        places = named or prose or known or layout.text_places()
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
