"""Choosing the character that parts a text file's cells."""

import re
from collections.abc import Callable
from itertools import takewhile

from generation.errors import UserError
from generation.inputs.files.cells import is_number
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.rows import WHITE_SPACE, Row, head, is_grid, is_plain, read_rows

SEPARATORS = ("\t", ";", ",")  # by preference, since tags and decimals hold the later ones
SAMPLE_ROWS = 500


def find_separator(
    file: InputFile, is_header: Callable[[Row], bool], prose: bool = False, has_columns: bool = False
) -> str | None:
    """The header decides, or else the rows.

    In `prose` a comma or semicolon must prove that it is no punctuation, unless the user said that it `has_columns`.
    """
    if is_grid(file):
        return None
    if separator := separator_of_header(file, is_header):
        return separator
    if prose and any(map(is_header, head(file, None, 3))):  # a header of one name
        return _separator_of_one_column(file)
    samples = {separator: head(file, separator, SAMPLE_ROWS) for separator in SEPARATORS}
    parted = {separator: sum(len(row.cells) > 1 for row in rows) for separator, rows in samples.items()}
    for separator, rows in samples.items():
        is_common = parted[separator] > 0 and 2 * parted[separator] >= max(parted.values())
        if is_common and not (prose and _is_punctuation(file, separator, rows, has_columns)):
            return separator
    if prose:
        return _separator_of_one_column(file)
    return max(SEPARATORS, key=file.text.count)  # one column, perhaps with empty ones beside it


def or_white_space(file: InputFile, separator: str | None) -> str | None:
    """White space parts a table if it gives all rows one width, while `separator` leaves the first of them whole."""
    if is_grid(file):
        return None
    whole = {row.number for row in head(file, separator, SAMPLE_ROWS) if len(row.cells) == 1}
    rows = [row for row in head(file, WHITE_SPACE, SAMPLE_ROWS) if not row.cells[0].startswith("#")]
    if len(rows) < 2 or (width := len(rows[-1].cells)) < 2:
        return separator
    table = list(takewhile(lambda row: len(row.cells) == width, reversed(rows)))
    is_parted = any(re.search("[,;]", cell) and not is_number(cell) for row in table for cell in row.cells)
    is_regular = len(table) >= max(2, len(rows) - 5)  # below any titles
    return WHITE_SPACE if is_regular and table[-1].number in whole and not is_parted else separator


def separator_of_header(file: InputFile, is_header: Callable[[Row], bool]) -> str | None:
    """The separator that parts a header into the most cells, if any gives a header of several."""
    if is_grid(file):
        return None
    widths = {
        separator: max((len(row.cells) for row in head(file, separator) if is_header(row)), default=0)
        for separator in SEPARATORS
    }
    best = max(widths, key=lambda separator: widths[separator])
    return best if widths[best] > 1 else None


def _is_punctuation(file: InputFile, separator: str, rows: list[Row], has_columns: bool) -> bool:
    """Punctuation is followed by a space and comes irregularly. A separator is neither."""
    rows = [row for row in rows if not row.cells[0].startswith("#")]
    wide = [row for row in rows if len(row.cells) > 1]
    if not wide or 5 * len(wide) < 4 * len(rows):
        return True
    if has_columns or separator == "\t":
        return False
    lines = [row.cells[0] for row in head(file, None, SAMPLE_ROWS)]
    is_tight = sum(bool(re.search(f"{separator}(?! )", line)) for line in lines) >= len(wide)
    is_labelled = all(any(is_number(cell) or " " not in cell for cell in (row.cells[0], row.cells[-1])) for row in wide)
    is_regular = len({len(row.cells) for row in wide}) == 1
    return is_plain(file) or not (is_tight and (is_labelled or is_regular))


def _separator_of_one_column(file: InputFile) -> str | None:
    """A program that saves one column quotes its cells, which may then run over several lines."""
    if is_plain(file) or '\n"' not in f"\n{file.text}":
        return None
    try:
        return "," if all(len(row.cells) == 1 for row in read_rows(file, ",", Reading())) else None
    except UserError:
        return None
