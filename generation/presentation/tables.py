"""A table of finished cells, so that the terminal, the pages and LaTeX cannot show different figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

UNDEFINED = "–"


@dataclass(frozen=True)
class Cell:
    text: str
    strong: bool = False
    link: str = ""
    tone: str = ""  # a class for the pages' stylesheet
    # The rest is for print. Rows are grouped there, and a group with a column's heading takes that column's place.
    groups: tuple[tuple[str, str], ...] = ()  # such as (("Model", "Qwen"), ("Task", "paraphrase"))
    short: str = ""  # what is left of the text to say within those groups
    spans: tuple[tuple[str, bool], ...] = ()  # the text in pieces, each with whether it is marked


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    labels: int = 1  # how many columns on the left hold words rather than figures
    prose: int | None = None  # a column of running text
    caption: str = ""  # in print it replaces the title, and so says what a reader of the table alone must know

    @property
    def named_rows(self) -> list[list[tuple[str, Cell]]]:
        return [list(zip(self.header, row, strict=True)) for row in self.rows]

    def parts(self, width: int) -> list["Table"]:
        """Tables of at most `width` characters where that can be done, each of which repeats the labels."""
        sizes = [
            max(len(name), *(len(row[i].text) + row[i].strong for row in self.rows), 0) + 2
            for i, name in enumerate(self.header)
        ]
        labels, groups = list(range(self.labels)), [list[int]()]
        for column in range(self.labels, len(sizes)):
            if groups[-1] and self.prose is None and sum(sizes[i] for i in [*labels, *groups[-1], column]) - 2 > width:
                groups.append([])
            groups[-1].append(column)
        return [self.with_columns(labels + group) for group in groups]

    def with_columns(self, kept: Sequence[int]) -> "Table":
        return replace(self, header=[self.header[i] for i in kept], rows=[[row[i] for i in kept] for row in self.rows])

    def add(self, *cells: str | Cell) -> None:
        self.rows.append([cell if isinstance(cell, Cell) else Cell(cell) for cell in cells])


def number(value: float | None, digits: int = 2, sign: str = "") -> str:
    """With a `sign`, a bound just below zero keeps its minus, since a verdict can turn on it."""
    return UNDEFINED if value is None else f"{value:{sign or 'z'}.{digits}f}".replace("-", "−")


def percent(value: float | None, digits: int = 0, sign: str = "") -> str:
    return number(None if value is None else 100 * value, digits, sign)


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value, 3)


def with_interval(estimate: str, low: str, high: str) -> str:
    return estimate if UNDEFINED in (estimate, low) else f"{estimate} [{low}, {high}]"


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey and a workbook refuses, or undecoded bytes."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
