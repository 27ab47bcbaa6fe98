"""A table of finished cells, so that the terminal, the pages and LaTeX cannot show different figures."""

import re
from dataclasses import dataclass, field

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

UNDEFINED = "–"


@dataclass(frozen=True)
class Cell:
    text: str
    strong: bool = False
    link: str = ""
    tone: str = ""  # a class for the pages' stylesheet


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    labels: int = 1  # how many columns on the left hold words rather than figures
    prose: int | None = None  # a column of running text

    def add(self, *cells: str | Cell) -> None:
        self.rows.append([cell if isinstance(cell, Cell) else Cell(cell) for cell in cells])


def number(value: float | None, digits: int = 2, sign: str = "") -> str:
    """With a `sign`, a bound just below zero keeps its minus, since a verdict can turn on it."""
    return UNDEFINED if value is None else f"{value:{sign or 'z'}.{digits}f}".replace("-", "−")


def percent(value: float | None, digits: int = 0, sign: str = "") -> str:
    return number(None if value is None else 100 * value, digits, sign)


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value, 3)


def with_interval(estimate: str, low: str, high: str) -> str:
    return estimate if UNDEFINED in (estimate, low) else f"{estimate} [{low}, {high}]"


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey and a workbook refuses."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]", "\ufffd", text)


def print_table(table: Table, console: Console) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for i, name in enumerate(table.header):
        shown.add_column(Text(name), justify="left" if i < table.labels else "right", overflow="fold")
    for row in table.rows:
        shown.add_row(*(Text(printable(cell.text) + "*" * cell.strong, "bold" * cell.strong) for cell in row))
    console.print(Text(printable(table.title), "bold"), shown)
    for note in table.notes:
        console.print(Text(printable(note)), soft_wrap=True)
    console.print()


LATEX_CHARACTERS = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": r"\newline{}"}
    | {"−": "$-$", "–": "--", "κ": r"$\kappa$", "α": r"$\alpha$", "τ": r"$\tau$"}
)


def latex_text(text: str) -> str:
    return printable(text).translate(LATEX_CHARACTERS)


def to_latex(table: Table) -> str:
    """Needs the booktabs package."""

    def line(cells: list[Cell]) -> str:
        texts = (rf"\textbf{{{latex_text(cell.text)}}}" if cell.strong else latex_text(cell.text) for cell in cells)
        return " & ".join(texts) + r" \\"

    columns = ["l"] * table.labels + ["r"] * (len(table.header) - table.labels)
    if table.prose is not None:
        columns[table.prose] = r"p{0.5\linewidth}"
    body = "\n".join(
        [
            r"\begin{table*}",
            r"\centering\small",
            rf"\begin{{tabular}}{{{''.join(columns)}}}",
            r"\toprule",
            line([Cell(name) for name in table.header]),
            r"\midrule",
            *map(line, table.rows),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{latex_text(' '.join([table.title + '.', *table.notes]))}}}",
            r"\end{table*}",
        ]
    )
    # pdfLaTeX stops at a character that it has no macro for. Other engines never look at these.
    rare = sorted({char for char in body if not char.isascii() and char not in "àèéìòù‘’“”…"})
    fallbacks = (
        rf"\expandafter\providecommand\csname u8:\detokenize{{{char}}}\endcsname{{{{[U+{ord(char):04X}]}}}}"
        for char in rare
    )
    return "\n".join([*fallbacks, body]) + "\n"
