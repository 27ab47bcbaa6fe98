"""An export is a stream of files, each a stream of chunks. These are its formats."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from generation.presentation.tables import printable

FORMULA = re.compile(r"'*\s*[=+\-@]")


class ExportFile(NamedTuple):
    name: str
    chunks: Iterable[bytes]


def text_file(name: str, text: str) -> ExportFile:
    return ExportFile(name, [text.encode()])


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2) + "\n"


def jsonl_file(name: str, records: Iterable[Mapping[str, object]]) -> ExportFile:
    # ASCII only, because many readers take U+2028 and its kin for line ends.
    return ExportFile(name, (json.dumps(record, allow_nan=False).encode() + b"\n" for record in records))


def guard(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def csv_file(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> ExportFile:
    def lines() -> Iterator[bytes]:
        buffer = io.StringIO()
        writer = csv.writer(buffer)
        for row in chain([header], rows):
            writer.writerow(map(guard, row))
            if buffer.tell() > 2**16:
                yield buffer.getvalue().encode()
                buffer.seek(0)
                buffer.truncate()
        yield buffer.getvalue().encode()

    return ExportFile(name, lines())


def workbook_file(name: str, sheets: Mapping[str, Iterable[Sequence[object]]]) -> ExportFile:
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell import WriteOnlyCell

    def cell(sheet: Any, value: object) -> object:
        if not isinstance(value, str):
            return value
        if not value.startswith(("=", "#")):
            return printable(value)
        text = WriteOnlyCell(sheet, printable(value))
        text.data_type = "s"  # openpyxl would make it a formula or an error
        return text

    book, buffer = Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([cell(sheet, value) for value in row])
    book.save(buffer)
    return ExportFile(name, [buffer.getvalue()])
