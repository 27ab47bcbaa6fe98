"""The sheets of a workbook, and their rows."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from generation.errors import ZIP_ERRORS, UserError, suggest
from generation.inputs.files.cells import cell_text, name_key
from generation.inputs.files.inputs import InputFile, Reading, check_size
from generation.inputs.files.signatures import refuse_other_formats
from generation.presentation.messages import Mention, Message

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
NOTES_SHEET = re.compile(r"read ?me|notes?|about|info|legend|licen[cs]e|instructions|codebook", re.IGNORECASE)


def each_sheet(file: InputFile, sheet: str | None) -> list[InputFile]:
    """The file once, or with "all" once for each sheet that holds data."""
    if sheet != "all" or file.suffix not in WORKBOOK_SUFFIXES:
        return [file.read_as(sheet)]
    with _workbook(file) as book:
        return [file.read_as(sheet.title) for sheet in _data_sheets(book)]


def sheet_rows(file: InputFile, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    with _workbook(file) as book:
        sheet = _chosen_sheet(file, book)
        if len(book.worksheets) > 1:
            reading.say(f'sheet "{sheet.title}"')
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, list(map(cell_text, values))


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
