"""Text, CSV, TSV, xlsx and JSON Lines as numbered rows of text cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from generation.errors import UserError
from generation.inputs.files.cells import clean
from generation.inputs.files.inputs import MAX_FILE_BYTES, InputFile, Reading
from generation.inputs.files.json_files import is_json, json_rows
from generation.inputs.files.limits import check_counts, check_lines
from generation.inputs.files.workbooks import WORKBOOK_SUFFIXES, sheet_rows

HEAD_ROWS = 30  # how far down a header may stand
WHITE_SPACE = " "  # as a separator, any run of spaces and tabs
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")

csv.field_size_limit(MAX_FILE_BYTES)


class Row(NamedTuple):
    number: int
    cells: list[str]  # stripped, without the empty ones at the end

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def is_grid(file: InputFile) -> bool:
    """Whether the format itself marks the cells, so that there is no separator to choose."""
    return file.suffix in WORKBOOK_SUFFIXES or is_json(file)


def is_plain(file: InputFile) -> bool:
    """Whether nothing in its name says that it is a table."""
    return not is_grid(file) and file.suffix not in TABLE_SUFFIXES


def read_rows(file: InputFile, separator: str | None, reading: Reading) -> list[Row]:
    """The rows that hold anything. Without a `separator`, each line of a text file is one cell."""
    if file.suffix not in WORKBOOK_SUFFIXES:
        reading.say_encoding(file)
    rows, cells = [], 0
    for number, raw in _raw_rows(file, separator, reading):
        cells += len(raw)
        check_counts(file, number, cells, len(raw))
        if row := _tidy(number, raw):
            rows.append(row)
        else:
            reading.skip(number, "empty")
    if not rows:
        raise UserError(f"{file.name} is empty. Check that it is the right file and that it was saved.")
    return rows


def head(file: InputFile, separator: str | None, count: int = HEAD_ROWS) -> list[Row]:
    """The first rows, as far as they can be read with this separator."""
    rows = []
    with suppress(_BrokenQuote):
        for number, raw in islice(_raw_rows(file, separator, Reading()), 10 * count):
            check_counts(file, number, columns=len(raw))
            if row := _tidy(number, raw):
                rows.append(row)
    return rows[:count]


def _tidy(number: int, raw: list[str]) -> Row | None:
    whole = "".join(raw)
    cells = list(map(str.strip if whole.isascii() and "\r" not in whole else clean, raw))  # the first is much quicker
    while cells and not cells[-1]:
        cells.pop()
    return Row(number, cells) if cells else None


def _raw_rows(file: InputFile, separator: str | None, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    if file.suffix in WORKBOOK_SUFFIXES:
        return sheet_rows(file, reading)
    check_lines(file)
    if is_json(file):
        return json_rows(file, reading)
    if file.sheet not in (None, "all"):
        raise UserError(f'{file.name} is no workbook, so it has no sheet "{file.sheet}". Leave sheet out.')
    if separator:
        return _separated_rows(file, separator)
    return ((number, [line]) for number, line in enumerate(_lines(file), 1))


def _lines(file: InputFile) -> Iterator[str]:
    for match in re.finditer(r".*\n|.+", file.text):
        line = match[0]
        # Excel's hint about the separator is no data, and nor is the fence around a pasted table.
        yield "\n" if re.fullmatch(r"(sep=.|```\w*)\n?", line) else line


class _BrokenQuote(UserError):
    pass


def _separated_rows(file: InputFile, separator: str) -> Iterator[tuple[int, list[str]]]:
    # Spreadsheets quote their tab-separated cells; in a typed file a quotation mark is just a character.
    typed = separator == "\t" and re.search(r'(?m)(^|\t)"([^"\t\n]|"")*+("[^"\t\n]|\t)', file.text)
    lines = (line.replace("\t", " ") for line in _lines(file)) if separator == WHITE_SPACE else _lines(file)
    reader = csv.reader(
        (re.sub(r'" +$', '"', line) for line in lines),  # strict reading forbids spaces after a last quote
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if typed else csv.QUOTE_MINIMAL,
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise _BrokenQuote(
            f"{file.name}, row {number}: a cell opens with a double quote but does not end with one. "
            'Put quotes around the whole cell and double those inside it: "She said ""no"" twice".'
        ) from None
