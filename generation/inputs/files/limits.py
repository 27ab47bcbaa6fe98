"""How large a table may be, and what it may hold."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile

MAX_ROWS = 2_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 20_000_000


def check_lines(file: InputFile) -> None:
    """Counting characters is quick, so a file past the limit is refused before any row is made."""
    if not file.data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # any other file need not be decoded first
        check_counts(file, file.data.count(b"\n", 0, -1) + 1)
    rows = file.text.count("\n", 0, -1) + 1
    if file.suffix == ".json":
        rows = max(rows, file.text.count("{"))
    check_counts(file, rows, max(map(file.text.count, ",;\t")))


def check_counts(file: InputFile, rows: int, cells: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise UserError(f"{file.name} has more than {MAX_ROWS:,} rows. Split it.")
    if cells > MAX_CELLS or columns > MAX_COLUMNS:
        raise UserError(f"{file.name} has more than {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Split it.")


def check_characters(file: InputFile, number: int, cells: Iterable[str]) -> None:
    """JSON can spell what no database stores."""
    if re.search("[\0\ud800-\udfff]", "".join(cells)):
        raise UserError(f"{file.name}, row {number}: a text holds a NUL or half a character. Remove it.")
