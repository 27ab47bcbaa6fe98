"""From a ratings file to one table of the rows that count."""

import io
import re
import zipfile
from dataclasses import dataclass
from functools import cached_property

from annotation.ratings_files.names import ANY_NAME, bare
from annotation.ratings_files.platforms import QUALTRICS, Platform, extra_header_rows, recognise
from annotation.ratings_files.recipe import Recipe
from generation.errors import ZIP_ERRORS, UserError, suggest
from generation.inputs.files.cells import is_number, name_key
from generation.inputs.files.columns import check_width, split_at_header
from generation.inputs.files.grids import each_sheet
from generation.inputs.files.inputs import InputFile, Reading, check_size
from generation.inputs.files.rows import HEAD_ROWS, Row, read_rows
from generation.inputs.files.separators import find_separator

SUMMARY = re.compile(r"(grand )?(totale?|sum|mean|media|median|average|avg|sd|std(ev)?):?", re.IGNORECASE)


class NoSuchColumn(UserError):
    """The file may be sound, but nobody has said yet what its columns are."""


@dataclass
class RatingsTable:
    name: str
    names: list[str]
    rows: list[Row]
    platform: Platform | None = None
    labels: Row | None = None  # the questions' texts, in a Qualtrics export

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(name_key(name), []).append(place)
        return places

    def has(self, name: str) -> bool:
        return name_key(name) in self._places

    def place(self, column: str) -> int:
        """By name, or by number from 1."""
        places = self._places.get(name_key(column), [])
        if len(places) > 1:
            raise UserError(
                f'{self.name} has two columns named "{column}". Rename one, or give its number: '
                f"{places[0] + 1} or {places[1] + 1}."
            )
        if places:
            return places[0]
        if re.fullmatch(r"\d{1,6}", column) and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        raise NoSuchColumn(f"{self.name} has no column named {column}.")

    def reference(self, place: int) -> str:
        """What `place` takes to find this column."""
        name = self.names[place]
        return name if name and len(self._places[name_key(name)]) == 1 else str(place + 1)

    def sample(self, place: int) -> list[str]:
        """Filled cells from all over a column."""
        return [cell for row in self.rows[:: 1 + len(self.rows) // 500] if (cell := row.cell(place))]


def open_table(file: InputFile, recipe: Recipe, reading: Reading) -> RatingsTable:
    file = _unpacked(file, reading) if file.suffix == ".zip" else file
    sheets = each_sheet(file, recipe.sheet or file.sheet)
    tables = [_one_table(sheet, recipe, reading) for sheet in sheets]
    table = tables[0] if len(tables) == 1 else _joined(tables, [sheet.sheet or "" for sheet in sheets])
    if table.platform:
        reading.say(f"an export of {table.platform.name}")
        _drop_unwanted(table, table.platform, recipe, reading)
    for column, wanted in recipe.keep.items():
        _keep(table, column, list(wanted), reading)
    if not table.rows:
        raise UserError(
            f"{file.name} has a header but no rows that count ({reading}). Check that it is the right file."
        )
    return table


def _unpacked(file: InputFile, reading: Reading) -> InputFile:
    """Survey tools hand out their table in a zip."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")]
            if len(members) != 1:
                raise UserError(f"{file.name} holds {len(members):,} files. Unpack it, and give the one with ratings.")
            check_size(f"{file.name}, unpacked,", members[0].file_size)
            reading.say(f"holds {members[0].filename}")
            return InputFile(members[0].filename, archive.read(members[0]))
    except (*ZIP_ERRORS, OSError):
        raise UserError(f"{file.name} cannot be unpacked. Unpack it yourself, and give the file inside.") from None


def _one_table(file: InputFile, recipe: Recipe, reading: Reading) -> RatingsTable:
    given = [name for names in recipe.columns.values() for name in names if name]
    asked = {name_key(name) for name in given if not name.isdecimal()}

    def known_names(row: Row) -> int:
        return sum(name_key(cell) in asked or bool(ANY_NAME.fullmatch(bare(cell))) for cell in row.cells)

    rows = read_rows(file, find_separator(file, lambda row: known_names(row) > 0), reading)
    usual_width = sorted(len(row.cells) for row in rows[:200])[min(len(rows), 200) // 4]
    wide = [row for row in rows[:HEAD_ROWS] if len(row.cells) >= usual_width] or rows[:1]
    named = [row for row in wide if known_names(row) > (1 if any(map(_is_answer, row.cells)) else 0)]
    header = max(named or wide[:1], key=known_names)
    if given and not asked and not known_names(header) and any(map(_is_answer, header.cells)):
        reading.say("no header")
        header = Row(0, [""] * max(len(row.cells) for row in wide))
    body = split_at_header(rows, header, reading)
    table = RatingsTable(file.name, header.cells, [], recognise(header))
    if table.platform is QUALTRICS and (extra := extra_header_rows(body)):
        table.labels, body = body[0], body[extra:]
    while len(body) > 1 and _is_summary(body):
        reading.skip(body.pop().number, "with a total or a mean")
    for row in body:
        if row.cells[0].startswith("#") and len(row.cells) < min(4, len(header.cells) - 1):
            reading.skip(row.number, "with a comment")
        else:
            check_width(file, row, header)
            table.rows.append(row)
    return table


def _is_summary(rows: list[Row]) -> bool:
    """Whether the last row sums up the others. An item that is called "total" has more rows than one."""
    label = next(filter(None, rows[-1].cells))
    return bool(SUMMARY.fullmatch(label)) and not any(label in row.cells for row in rows[:-1])


def _is_answer(cell: str) -> bool:
    return is_number(cell) or cell.casefold() in ("yes", "no", "true", "false", "better", "worse", "tie")


def _joined(tables: list[RatingsTable], sheets: list[str]) -> RatingsTable:
    """A new first column names the sheet, which is often a rater or a system."""
    first, rows = tables[0], []
    for table, sheet in zip(tables, sheets, strict=True):
        if list(map(name_key, table.names)) != list(map(name_key, first.names)):
            raise UserError(f'{first.name}: the sheets "{sheets[0]}" and "{sheet}" have different columns. Name one.')
        rows += [Row(row.number, [sheet, *row.cells]) for row in table.rows]
    return RatingsTable(first.name, ["sheet", *first.names], rows, first.platform)


def _drop_unwanted(table: RatingsTable, platform: Platform, recipe: Recipe, reading: Reading) -> None:
    """A column that the user filters is left to the user."""
    for column, (pattern, reason) in platform.unwanted.items():
        if table.has(column) and column not in map(name_key, recipe.keep):
            place = table.place(column)
            unwanted = {cell for row in table.rows if re.fullmatch(pattern, (cell := row.cell(place)).casefold())}
            _drop(table, place, unwanted, reason, reading)


def _keep(table: RatingsTable, column: str, wanted: list[str], reading: Reading) -> None:
    place = table.place(column)
    cells = dict.fromkeys(row.cell(place) for row in table.rows)
    held = {cell.casefold() for cell in cells}
    if ",".join(wanted).casefold() in held:  # one value with commas in it
        wanted = [",".join(wanted)]
    values = {value.strip().casefold() for value in wanted}
    if absent := sorted(values - held):
        raise UserError(f'{table.name}: no row has {column} = "{absent[0]}". {suggest(absent[0], cells)[:300]}')
    _drop(table, place, {cell for cell in cells if cell.casefold() not in values}, f"by --keep {column}", reading)


def _drop(table: RatingsTable, place: int, cells: set[str], reason: str, reading: Reading) -> None:
    for row in table.rows:
        if row.cell(place) in cells:
            reading.skip(row.number, reason)
    table.rows = [row for row in table.rows if row.cell(place) not in cells]
