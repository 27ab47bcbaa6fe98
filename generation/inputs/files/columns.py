"""From rows to a table: the header, if there is one, the body under it, and its columns by name or number."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import eq

from generation.errors import UserError, suggest
from generation.inputs.files.cells import is_number, name_key
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.paths import column_name, unfold
from generation.inputs.files.rows import HEAD_ROWS, Row, is_grid
from generation.presentation.messages import Mention, Message

Column = str | int  # a name, or a place counted from 1
REPEATED_HEADER = "repeating the header"
HOW_TO_KEEP = Message(" (", Mention("header", "header = false", "{label} set to {False}"), " keeps it)")
AS_A_TITLE = Message("as a title", HOW_TO_KEEP)
SET_HEADER = Mention("header", "Set header to true or false.", "Set {label} to {True} or {False}.")


@dataclass(frozen=True)
class Layout:
    file: InputFile
    header: Row | None
    body: list[Row]

    def place(self, column: Column) -> int:
        names = self.header.cells if self.header else []
        keys = list(map(name_key, names))
        if name_key(str(column)) in keys:
            return keys.index(name_key(str(column)))
        if str(column).isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        choices = suggest(str(column), names) or f"It has no header: give a number from 1 to {self.width}."
        raise UserError(f'{self.file.name} has no column "{column}". {choices}')

    def unfolded(self, is_wanted: Callable[[str, str], bool]) -> "Layout":
        """With a column for each path into its cells that is wanted, by its name and its value."""
        names, body = unfold(self.file, self.header.cells if self.header else [], self.body, is_wanted)
        return Layout(self.file, Row(self.header.number if self.header else 0, names) if names else None, body)

    def known_places(self, known: Sequence[str]) -> list[int]:
        """The columns with one of the `known` names, in that order of preference."""
        keys = list(map(name_key, self.header.cells)) if self.header else []
        return [keys.index(name) for name in known if name in keys]

    @property
    def width(self) -> int:
        return max((len(row.cells) for row in [*self.body, *filter(None, [self.header])]), default=0)

    def values(self, place: int) -> list[str]:
        return [cell for row in self.body if (cell := row.cell(place))]

    def text_places(self) -> list[int]:
        """The columns that hold more than counts, ranks or nothing."""
        sample = Layout(self.file, None, self.body[:200])
        return [
            p
            for p in range(sample.width)
            if sum(not is_number(v) for v in sample.values(p)) * 2 > len(sample.values(p))
        ]

    def name(self, place: int) -> str:
        return column_name(self.header.cells if self.header else [], place)

    def label(self, place: int) -> str:
        name = self.header.cell(place) if self.header else ""
        return f'"{name}"' if name else str(place + 1)


def parse_keep(rules: Sequence[str]) -> dict[str, list[str]]:
    """Rules such as "pos=noun,verb". A second rule for a column adds to the first."""
    keep: dict[str, list[str]] = {}
    for rule in rules:
        if "=" not in rule:
            raise UserError(f"--keep {rule} needs a column and its values, as in --keep level=A1,A2.")
        column, _, values = rule.partition("=")
        keep.setdefault(column.strip(), []).extend(values.split(","))
    return keep


def header_test(known: Sequence[str], asked: Sequence[Column]) -> Callable[[Row], bool]:
    given = (name for column in asked for name in (str(column), str(column).partition(".")[0]))  # a path's column too
    names = {*known, *(name_key(name) for name in given if not name.isdecimal())}
    return lambda row: not names.isdisjoint(map(name_key, row.cells)) and not any(map(is_number, row.cells))


def find_layout(
    file: InputFile, rows: list[Row], is_header: Callable[[Row], bool], has_header: bool | None, reading: Reading
) -> Layout:
    """`has_header` is what the user said, if anything."""
    header = _find_header(rows, is_header, has_header)
    if not header:
        return Layout(file, None, rows)
    if not (body := split_at_header(rows, header, reading)):
        setting = Mention("header", "header = false", "{label} to {False}")
        raise UserError(
            Message(file.name, " has a header and nothing under it. If that row is data, set ", setting, ".")
        )
    reading.say(f"header in row {header.number}" if header.number else "JSON keys as header")
    return Layout(file, header, body)


def split_at_header(rows: list[Row], header: Row, reading: Reading) -> list[Row]:
    """The rows below `header`, without its repeats from files that were joined."""
    names = list(map(name_key, header.cells))
    body = []
    for row in rows:
        if row.number < header.number:
            reading.skip(row.number, "above the header")
        elif row.number > header.number:
            if len(row.cells) == len(names) > 1 and all(map(eq, map(name_key, row.cells), names)):
                reading.skip(row.number, REPEATED_HEADER)
            else:
                body.append(row)
    return body


def check_width(file: InputFile, row: Row, header: Row) -> None:
    if len(row.cells) > len(header.cells) and not is_grid(file):
        raise UserError(
            f"{file.name}, row {row.number}: {len(row.cells)} cells stand under a header of "
            f"{len(header.cells)}. Put double quotes around any cell that contains the separator."
        )


def _find_header(rows: list[Row], is_header: Callable[[Row], bool], has_header: bool | None) -> Row | None:
    """A header may stand below rows that are narrower than the table, or that read like titles."""
    if rows[0].number == 0:  # JSON keys
        return rows[0]
    if has_header is False:
        return None
    widths = sorted(len(row.cells) for row in rows[:200])
    usual_width = widths[len(widths) // 4]
    top = next(i for i, row in enumerate(rows) if len(row.cells) > 1) if usual_width > 1 else 0
    # A word such as "text" below other entries is an entry too, not a header.
    below_titles = [i for i in range(top + 1, min(len(rows), HEAD_ROWS)) if _stands_below_details(rows, i)]
    named = [rows[i] for i in (top, *below_titles) if i < HEAD_ROWS and is_header(rows[i])]
    if _is_upper_header(rows[top:], is_header):
        return rows[top + 1]
    if named:
        return next((row for row in named if len(row.cells) >= usual_width - 1), named[0])
    return rows[top] if has_header or _names_numbers(rows[top:]) else None


def _is_upper_header(rows: list[Row], is_header: Callable[[Row], bool]) -> bool:
    """Whether the first row only groups the columns that the second names."""
    if len(rows) < 3 or len(rows[1].cells) < 2 or any(map(is_number, (*rows[0].cells, *rows[1].cells))):
        return False
    if is_header(rows[0]):
        return is_header(rows[1]) and _names_numbers(rows[1:])
    return _names_numbers(rows[1:]) or (is_header(rows[1]) and "" in rows[0].cells)


def _stands_below_details(rows: list[Row], index: int) -> bool:
    """Details are titles or read like "edition: 2". Anything else counts as details if a gap sets the table off."""
    row, above = rows[index], rows[:index]
    is_set_off = row.number > above[-1].number + 1 and len(row.cells) > 1 and index + 1 < len(rows)
    if is_set_off and all(len(other.cells) < len(row.cells) or ":" in other.cells[0] for other in above):
        return True
    if is_set_off and any(cell[:1].isupper() for cell in row.cells) and rows[index + 1].cells[0].islower():
        return True
    return index < 6 and all(_is_title(other) or re.search(r"\w:( |$)", other.cells[0]) for other in above)


def _is_title(row: Row) -> bool:
    text = " ".join(row.cells)
    return len(row.cells) <= 2 and " " in text and not text[0].islower()


def _names_numbers(rows: list[Row]) -> bool:
    """Whether the first row has a word above a column of numbers."""
    first, below = rows[0], rows[1:50]
    if any(cell.endswith((".", "!")) and cell.count(" ") > 2 for cell in first.cells):
        return False
    return bool(below) and any(
        cell and not is_number(cell) and all(is_number(row.cell(place)) for row in below)
        for place, cell in enumerate(first.cells)
    )
