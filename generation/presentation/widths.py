"""Fitting a table to a two-column paper: grouping its rows, choosing its width, and splitting what is too large.

Lengths are in points, and estimated from above for Computer Modern, which is wider than Times.
"""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

from generation.presentation.tables import Cell, Table, printable

COLUMN, PAGE, HEIGHT = 217, 452, 540  # a little under 7.7 cm, 16 cm, and the text of an A4 article
SIZE, LINE, GAP = 9, 11, 7  # of the type, from line to line, and between columns
CAPTION_SIZE, CAPTION_LINE = 11, 14
HEADING, LABEL, GROUP_RULE = 58, 90, 6  # a wider heading is wrapped; the room that a label can claim; a rule
MAX_LINES, HEADING_LINES, CAPTION_LINES = 16, 6, 16  # of a cell, of a heading, and of a caption in one column
EMS = {" .,:;!'’‘`|[]fijl": 0.34, "()-rstI": 0.4, "0123456789acegoz$/*?": 0.5, "+−<>=×w_#&": 0.78, "%m@": 0.84}
EMS |= {'bdhknpquvxy–“”"ακτ': 0.6, "MW—…": 1.2}
_EM_OF = {char: em for chars, em in EMS.items() for char in chars}
CAPITAL, ITALIC = 0.8, 0.9  # the ems of any other ASCII character; the share of a line that is safe for italics
CODE_POINT = 5.3  # the ems of a character that pdfLaTeX lacks, and shows as [U+1F600]


class Row(NamedTuple):
    group: tuple[str, ...]
    cells: list[Cell]


@dataclass(frozen=True)
class Sheet:
    """What one float holds. The first `group_columns` give the rows' groups; without any, a line heads each group."""

    header: list[str]
    rows: list[Row]
    widths: list[float]
    labels: int
    group_columns: int = 0
    wide: bool = True

    @property
    def width(self) -> float:
        return sum(self.widths) + GAP * (len(self.widths) - 1)

    def heading(self, row: Row) -> Cell:
        """The line above a group."""
        return _cut(Cell(", ".join(filter(None, row.group))), ITALIC * self.width, HEADING_LINES)


def width_of(text: str, *, bold: bool = False) -> float:
    return SIZE * (1.22 if bold else 1.04) * sum(map(_ems, printable(text)))


def cell_width(cell: Cell) -> float:
    return sum(width_of(text, bold=marked) for text, marked in spans_of(cell))


def spans_of(cell: Cell) -> tuple[tuple[str, bool], ...]:
    return cell.spans or ((cell.short or cell.text, cell.strong),)


def cut_short(text: str, width: float) -> str:
    used = 0.0
    for place, char in enumerate(text):
        if (used := used + width_of(char)) > width:
            return f"{text[:place]} […]"
    return text


def shared_groups(table: Table) -> dict[str, str]:
    """Those that all rows are in, which the caption can give once."""
    first, *others = [_groups(row) for row in table.rows] or [{}]
    return {heading: name for heading, name in first.items() if all(own.get(heading) == name for own in others)}


def fit(table: Table, caption: str) -> list[Sheet]:
    """In one column if it fits there. Otherwise across the page, and in several floats if it must be."""
    headings, plain = _grouped(table)
    columned = _with_group_columns(plain, headings)
    rooms = (COLUMN, PAGE) if _caption_lines(caption, COLUMN) <= CAPTION_LINES else (PAGE,)
    fitting = (replace(s, wide=room == PAGE) for room in rooms for s in (columned, plain) if s.width <= room)
    whole = next(fitting, None)
    sheets = [whole] if whole else _narrowed(plain, prose=table.prose is not None)
    return [part for sheet in sheets for part in _shortened(sheet, caption)]


@cache
def _ems(char: str) -> float:
    if char in _EM_OF or char.isascii():
        return _EM_OF.get(char, CAPITAL)
    letter = unicodedata.normalize("NFD", char)[0]
    if char <= "ž" and letter.isascii():  # with an accent
        return max(_ems(letter), 0.52)
    return 1.1 if char <= "ÿ" else CODE_POINT


def _groups(row: list[Cell]) -> dict[str, str]:
    return dict(group for cell in row for group in cell.groups)


def _grouped(table: Table) -> tuple[list[str], Sheet]:
    """The headings of the groups in which rows differ, and the rows with each group's together."""
    groups, shared = [_groups(row) for row in table.rows], shared_groups(table)
    known = list(dict.fromkeys(heading for own in groups for heading in own))
    headings = [heading for heading in known if heading not in shared]
    kept = [i for i, name in enumerate(table.header) if i >= table.labels or name not in known]
    rows = [
        Row(tuple(own.get(heading, "") for heading in headings), [cells[i] for i in kept])
        for own, cells in zip(groups, table.rows, strict=True)
    ]
    depths, first = range(1, len(headings) + 1), dict[tuple[str, ...], int]()
    for row in rows:
        for depth in depths:
            first.setdefault(row.group[:depth], len(first))
    rows.sort(key=lambda row: [first[row.group[:depth]] for depth in depths])
    return headings, _sheet([table.header[i] for i in kept], rows, sum(i < table.labels for i in kept))


def _sheet(header: list[str], rows: list[Row], labels: int) -> Sheet:
    widths = [
        max([min(width_of(name), HEADING), *(cell_width(row.cells[i]) for row in rows)])
        for i, name in enumerate(header)
    ]
    return Sheet(header, rows, widths, labels)


def _with_group_columns(sheet: Sheet, headings: list[str]) -> Sheet:
    rows = [Row(row.group, [*map(Cell, row.group), *row.cells]) for row in sheet.rows]
    return replace(_sheet(headings + sheet.header, rows, len(headings) + sheet.labels), group_columns=len(headings))


def _narrowed(sheet: Sheet, *, prose: bool) -> Iterator[Sheet]:
    """Labels are wrapped, the widest first. Figures that still find no room go on in another float."""
    labels, figures = sheet.widths[: sheet.labels], range(sheet.labels, len(sheet.widths))
    least = sum(min(width, LABEL) for width in labels)
    room = max(least, PAGE - sum(sheet.widths[i] + GAP for i in figures) - GAP * (len(labels) - 1))
    if prose:  # running text is the last label, and gets the most
        labels[:-1] = [min(width, LABEL) for width in labels[:-1]]
    while sum(labels) > room:
        widest = labels.index(max(labels))
        labels[widest] = max(labels[widest] * 0.9, labels[widest] - (sum(labels) - room) - 0.01)
    widths = labels + [min(sheet.widths[i], PAGE / 2) for i in figures]
    parts = [list(range(sheet.labels))]
    for column in figures:
        if sum(widths[i] + GAP for i in parts[-1]) + widths[column] > PAGE:
            parts.append(list(range(sheet.labels)))
        parts[-1].append(column)
    for kept in parts:
        rows = [Row(row.group, [row.cells[i] for i in kept]) for row in sheet.rows]
        yield Sheet([sheet.header[i] for i in kept], rows, [widths[i] for i in kept], sheet.labels)


def _shortened(sheet: Sheet, caption: str) -> Iterator[Sheet]:
    """Each at most a page tall, with its caption."""
    header = [_cut(Cell(name), width, HEADING_LINES) for name, width in zip(sheet.header, sheet.widths, strict=True)]
    sheet = replace(sheet, header=["".join(text for text, _ in spans_of(cell)) for cell in header])
    caption_lines = _caption_lines(caption, PAGE if sheet.wide else COLUMN)
    header_lines = max(map(_lines, header, sheet.widths))
    room = HEIGHT - CAPTION_LINE * (caption_lines + 2) - LINE * header_lines
    rows, used = list[Row](), 0.0
    for group, members in groupby(sheet.rows, key=lambda row: row.group):
        own = [Row(group, list(map(_cut, row.cells, sheet.widths))) for row in members]
        heights = [LINE * max(map(_lines, row.cells, sheet.widths)) + 1 for row in own]
        heading_lines = 0 if sheet.group_columns else _lines(sheet.heading(own[0]), ITALIC * sheet.width)
        opening = GROUP_RULE + LINE * heading_lines if group else 0
        used += opening
        for place, row in enumerate(own):
            # A group is parted only if it is taller than a page.
            needed = sum(heights) if place == 0 and opening + sum(heights) <= room else heights[place]
            if rows and used + needed > room:
                yield replace(sheet, rows=rows)
                rows, used = [], opening
            rows.append(row)
            used += heights[place]
    yield replace(sheet, rows=rows)


def _caption_lines(caption: str, width: float) -> int:
    return _lines(Cell(caption), width * SIZE / CAPTION_SIZE)


def _lines(cell: Cell, width: float) -> int:
    """As ragged text takes them. A word that is wider than the line is broken anywhere."""
    if cell_width(cell) <= width:
        return 1
    lines, used = 1, 0.0
    for text, marked in spans_of(cell):
        for word in re.findall(r"\s*\S+|\s+", text):
            size = width_of(word, bold=marked)
            if used and used + size > width:
                lines, used = lines + 1, 0
            full = math.floor(size / max(width - SIZE * CODE_POINT, SIZE)) if size > width else 0
            lines, used = lines + full, used + min(size, width)
    return lines


def _cut(cell: Cell, width: float, lines: int = MAX_LINES) -> Cell:
    """A row cannot be split between pages, so a very long text loses its end."""
    spans = spans_of(cell)
    while spans and _lines(cell, width) > lines:
        left, kept = int(0.9 * sum(len(text) for text, _ in spans)), []
        for text, marked in spans:
            kept.append((text[: max(left, 0)], marked))
            left -= len(text)
        spans = tuple(span for span in kept if span[0])
        cell = replace(cell, spans=(*spans, (" […]", False)))
    return cell
