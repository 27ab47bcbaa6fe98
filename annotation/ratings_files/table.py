"""From one or several ratings files to one table of the rows that count."""

import io
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import PurePath

from annotation.ratings_files.names import ANY_NAME, bare
from annotation.ratings_files.platforms import QUALTRICS, Platform, extra_header_rows, recognise
from annotation.ratings_files.recipe import Recipe
from generation.errors import ZIP_ERRORS, UserError, suggest
from generation.inputs.files.cells import is_number, name_key
from generation.inputs.files.columns import check_width, split_at_header
from generation.inputs.files.inputs import InputFile, Reading, check_size
from generation.inputs.files.limits import check_counts
from generation.inputs.files.paths import unfold
from generation.inputs.files.rows import HEAD_ROWS, WHITE_SPACE, Row, read_rows
from generation.inputs.files.separators import find_separator, or_white_space
from generation.inputs.files.workbooks import each_sheet

MAX_FILES = 1_000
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
    joined_by: str = ""  # the column that names each row's file or sheet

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


def open_table(given: Sequence[InputFile], recipe: Recipe, reading: Reading) -> RatingsTable:
    files = [member.read_as(None, recipe.encoding) for file in given for member in unpacked(file, reading)]
    tables = []
    for file in files:
        sheets = each_sheet(file, recipe.sheet)
        own = [_one_table(sheet, recipe, reading) for sheet in sheets]
        tables.append(joined(own, "sheet", [sheet.sheet or "" for sheet in sheets]))
    table = joined(tables, "file", _distinct_names([file.name for file in files]))
    if table.platform:
        reading.say(f"an export of {table.platform.name}")
        _drop_unwanted(table, table.platform, recipe, reading)
    for column, wanted in recipe.keep.items():
        _keep(table, column, list(wanted), reading)
    if not table.rows:
        raise UserError(
            f"{table.name} has a header but no rows that count ({reading}). Check that it is the right file."
        )
    return table


def unpacked(file: InputFile, reading: Reading) -> list[InputFile]:
    """Survey tools hand out their table in a zip."""
    if file.suffix != ".zip":
        return [file]
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and not re.search(r"(^|/)(__|\.)", m.filename)]
            if not 0 < len(members) <= MAX_FILES:
                raise UserError(f"{file.name} holds {len(members):,} files. Unpack it, and give those with ratings.")
            check_size(f"{file.name}, unpacked,", sum(member.file_size for member in members))
            reading.say(f"holds {members[0].filename}" if len(members) == 1 else f"holds {len(members):,} files")
            return [InputFile(member.filename, archive.read(member)) for member in members]
    except (*ZIP_ERRORS, OSError):
        raise UserError(f"{file.name} cannot be unpacked. Unpack it yourself, and give the file inside.") from None


def _one_table(file: InputFile, recipe: Recipe, reading: Reading) -> RatingsTable:
    given = [name for names in recipe.columns.values() for name in names if name]
    asked = {name_key(part) for name in given for part in (name, name.partition(".")[0]) if not name.isdecimal()}

    def known_names(row: Row) -> int:
        return sum(name_key(cell) in asked or bool(ANY_NAME.fullmatch(bare(cell))) for cell in row.cells)

    separator = or_white_space(file, find_separator(file, lambda row: known_names(row) > 0))
    rows = read_rows(file, separator, reading)
    usual_width = sorted(len(row.cells) for row in rows[:200])[min(len(rows), 200) // 4]
    wide = [row for row in rows[:HEAD_ROWS] if len(row.cells) >= usual_width] or rows[:1]
    named = [row for row in wide if known_names(row) > (1 if any(map(_is_answer, row.cells)) else 0)]
    header = rows[0] if rows[0].number == 0 else max(named or wide[:1], key=known_names)  # row 0 has JSON's keys
    if given and not asked and not known_names(header) and any(map(_is_answer, header.cells)):
        reading.say("no header")
        header = Row(0, [""] * max(len(row.cells) for row in wide))
    body = split_at_header(rows, header, reading)
    table = RatingsTable(file.name, header.cells, [], recognise(header, body))
    if table.platform is QUALTRICS and (extra := extra_header_rows(body)):
        table.labels, body = body[0], body[extra:]
    while len(body) > 1 and _is_summary(body):
        reading.skip(body.pop().number, "with a total or a mean")
    for row in body:
        if row.cells[0].startswith("#") and len(row.cells) < min(4, len(header.cells) - 1):
            reading.skip(row.number, "with a comment")
        elif separator == WHITE_SPACE and len(row.cells) != len(header.cells):
            raise UserError(f"{file.name}, row {row.number} has another number of cells than the rows above it.")
        else:
            check_width(file, row, header)
            table.rows.append(row)
    table.names, table.rows = unfold(file, table.names, table.rows)
    return table


def _is_summary(rows: list[Row]) -> bool:
    """Whether the last row sums up the others. An item that is called "total" has more rows than one."""
    label = next(filter(None, rows[-1].cells))
    return bool(SUMMARY.fullmatch(label)) and not any(label in row.cells for row in rows[:-1])


def _is_answer(cell: str) -> bool:
    return is_number(cell) or cell.casefold() in ("yes", "no", "true", "false", "better", "worse", "tie")


class RowOf(int):
    """A row's place in a joined table, which messages give as its number in its own file or sheet."""

    label: str

    def __str__(self) -> str:
        return self.label

    def __format__(self, _: str) -> str:
        return self.label


def joined(tables: list[RatingsTable], column: str, labels: list[str]) -> RatingsTable:
    """A further column names each row's file or sheet, which is often a rater or a system."""
    first, rows = tables[0], list[Row]()
    if len(tables) == 1:
        return first
    names = {(name_key(name), before): name for table in tables for name, before in _counted(table.names)}
    for table, label in zip(tables, labels, strict=True):
        places = {(name_key(name), before): place for place, (name, before) in enumerate(_counted(table.names))}
        # A path into JSON need not occur in every file.
        if lacking := [name for key, name in names.items() if key not in places and "." not in name]:
            raise UserError(f'The {column} "{label}" has no column "{lacking[0]}", as another has. Give those alike.')
        for row in table.rows:
            number = RowOf(len(rows) + 1)
            number.label = f"{row.number} of {label}"
            rows.append(Row(number, [label, *(row.cell(places[key]) if key in places else "" for key in names)]))
        check_counts(InputFile(first.name), len(rows), len(rows) * len(names))
    name = first.name if column == "sheet" else f"{first.name} and {len(tables) - 1:,} more"
    headings = first.labels and Row(0, ["", *first.labels.cells])
    return RatingsTable(name, [column, *names.values()], rows, first.platform, headings, column)


def _counted(names: list[str]) -> list[tuple[str, int]]:
    """With how many of that name came before it."""
    seen: dict[str, Iterator[int]] = defaultdict(count)
    return [(name, next(seen[name_key(name)])) for name in names]


def _distinct_names(paths: list[str]) -> list[str]:
    """Without their folders and endings, unless those tell them apart."""
    for names in ([PurePath(path).stem for path in paths], paths):
        if len(set(names)) == len(names):
            return names
    raise UserError(f"{Counter(paths).most_common(1)[0][0]} is given twice. Give each file once, under its own name.")


def _drop_unwanted(table: RatingsTable, platform: Platform, recipe: Recipe, reading: Reading) -> None:
    """A column that the user filters is left to the user."""
    for column, (reason, skipped, kept) in platform.unwanted.items():
        if table.has(column) and column not in map(name_key, recipe.keep):
            place = table.place(column)
            cells = {row.cell(place) for row in table.rows}
            unwanted = {cell for cell in cells if re.fullmatch(skipped, cell.casefold())}
            if unknown := sorted(cell for cell in cells - unwanted if not re.fullmatch(kept, cell.casefold())):
                raise UserError(
                    f'{table.name}: its column {table.names[place]} holds "{unknown[0][:40]}", an unknown word. '
                    f'Say which rows count, as in --keep "{table.names[place]}={unknown[0][:40]}".'
                )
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
