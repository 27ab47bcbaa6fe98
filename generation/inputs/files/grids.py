"""The formats that mark their own cells: workbooks and JSON."""

import io
import json
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice, repeat
from typing import Any

from generation.errors import ZIP_ERRORS, UserError, suggest
from generation.inputs.files.cells import clean, name_key
from generation.inputs.files.inputs import InputFile, Reading, check_size
from generation.inputs.files.limits import check_counts
from generation.inputs.files.signatures import refuse_other_formats
from generation.presentation.messages import Mention, Message

MAX_KEYS = 1_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
NOTES_SHEET = re.compile(r"read ?me|notes?|about|info|legend|licen[cs]e|instructions|codebook", re.IGNORECASE)


def each_sheet(file: InputFile, sheet: str | None) -> list[InputFile]:
    """The file once, or with "all" once for each sheet that holds data."""
    if sheet != "all" or file.suffix not in WORKBOOK_SUFFIXES:
        return [file.on_sheet(sheet)]
    with _workbook(file) as book:
        return [file.on_sheet(sheet.title) for sheet in _data_sheets(book)]


def sheet_rows(file: InputFile, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    with _workbook(file) as book:
        sheet = _chosen_sheet(file, book)
        if len(book.worksheets) > 1:
            reading.say(f'sheet "{sheet.title}"')
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, list(map(_cell_text, values))


@contextmanager
def _workbook(file: InputFile) -> Iterator[Any]:
    import openpyxl  # slow to import, and most files are text

    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            check_size(f"{file.name}, unpacked,", sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
        yield book
    except (*ZIP_ERRORS, SyntaxError, OSError, TypeError, IndexError):
        if b"xl/workbook" not in file.data:
            refuse_other_formats(file.name, file.data)
        raise UserError(f"{file.name} is not a workbook that can be read. Save it again as .xlsx.") from None


def _chosen_sheet(file: InputFile, book: Any) -> Any:
    if file.sheet:
        for sheet in book.worksheets:
            if name_key(sheet.title) == name_key(file.sheet):
                return sheet
        raise UserError(f'{file.name} has no sheet "{file.sheet}". {suggest(file.sheet, book.sheetnames)}')
    first, *others = _data_sheets(book)
    # A sheet named Notes may be a corpus of them.
    notes = [sheet for sheet in book.worksheets if name_key(sheet.title) == "notes" and sheet is not first]
    others += [sheet for sheet in notes if _cell_count(sheet) > 2 * _cell_count(first)]
    if any(2 * _cell_count(other) > _cell_count(first) for other in others):  # more than a small key behind the data
        titles = ", ".join(f'"{sheet.title}"' for sheet in (first, *others))
        problem = f"{file.name} has data on several sheets ({titles})."
        raise UserError(Message(problem, " Set ", Mention("sheet"), " to the one you mean."))
    return first


def _data_sheets(book: Any) -> list[Any]:
    """Size alone does not say which sheet is meant, so only hidden ones, empty ones and notes are passed over."""
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    cells = {sheet: _cell_count(sheet) for sheet in visible}
    data = [sheet for sheet in visible if cells[sheet] > 1 and not NOTES_SHEET.fullmatch(sheet.title)]
    return data or [max(visible, key=cells.__getitem__)]


def _cell_count(sheet: Any) -> int:
    return sum(value is not None for row in islice(sheet.iter_rows(values_only=True), 200) for value in row)


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()  # a spreadsheet turns the word "true" into this
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def json_rows(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """Objects become a table whose header, row 0, holds all their keys."""
    whole = file.suffix == ".json" or re.match(r'\s*\[\s*(\{|"?$|\n)', file.text)
    records = _json_array(file) if whole and file.text.lstrip().startswith("[") else _json_lines(file)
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
    for number, record in records:
        if isinstance(record, dict):
            filled = dict(zip(map(place_of, record), record.values(), strict=True))
            record = list(map(filled.get, range(len(names)), repeat("")))
        rows.append((number, _json_cells(file, number, record if isinstance(record, list) else [record])))
        check_counts(file, number, size := size + len(rows[-1][1]))
    if names:
        yield 0, _json_cells(file, 1, names)
    yield from rows


def _json_cells(file: InputFile, number: int, values: list[Any]) -> list[str]:
    cells = [value if type(value) is str else _json_text(value) for value in values]
    if re.search("[\0\ud800-\udfff]", "".join(cells)):
        raise UserError(f"{file.name}, row {number}: a text holds a NUL or half a character. Remove it.")
    return cells


def _json_array(file: InputFile) -> Iterator[tuple[int, Any]]:
    records = _parse_json(file, 1, file.text)
    check_counts(file, len(records))
    return enumerate(records, 1)


def _json_lines(file: InputFile) -> Iterator[tuple[int, Any]]:
    lines = enumerate(map(clean, file.text.split("\n")), 1)
    return ((number, _parse_json(file, number, line)) for number, line in lines if line and line[0] not in "#/`")


def _parse_json(file: InputFile, number: int, text: str) -> Any:
    try:
        return json.loads(text.removesuffix(","), parse_int=sys.intern)  # as text, and each number once
    except (ValueError, RecursionError) as error:
        number += getattr(error, "lineno", 1) - 1
        raise UserError(
            f"{file.name}, row {number} is not valid JSON ({getattr(error, 'msg', 'too deep or too long')}). "
            "Each line must hold one whole object."
        ) from None


def _json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, (dict, list)) else _cell_text(value)
