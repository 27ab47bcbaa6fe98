"""A table as LaTeX, for a two-column paper. It needs the booktabs package and no other.

LaTeX itself measures the table, in the paper's own font. It takes one column if it fits, and otherwise the page's
width. If that is too narrow too, long names and texts are wrapped, and at last the type is made smaller.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from generation.presentation.latex import latex_text, with_fallbacks
from generation.presentation.tables import Cell, Table

SHORT, LONG = 14, 150  # characters: a cell that is never wrapped, and one that always is
LINES_A_FLOAT, LETTERS_A_LINE, HEADING_LINE = 42, 45, 12
LONGEST_TEXT, LONGEST_CAPTION = 1_200, 1_500  # a row cannot be split between pages
COLUMN_CAPTION = 600  # characters; a longer caption takes the width of the page
FLOATS_AT_ONCE = 12  # LaTeX can hold back only so many

# \ugldmain holds the longest column's cells, which get what room is left; \ugldside any other long cell.
MEASURING = r"""\ifdefined\ugldbox\else\newsavebox\ugldbox\newlength\ugldroom\fi
\def\ugldtype{\small\setlength{\tabcolsep}{4pt}}
\def\ugldmain#1{#1}\def\ugldside#1#2{{\let\raggedleft\relax#2}}\def\ugldgroup#1{#1}
\def\ugldmeasure{\sbox\ugldbox{\ugldtype\ugldtable}}"""
WRAPPING = r"""\def\ugldwrap#1#2#3{\parbox[#1]{#2}{\raggedright\strut#3\strut}}
\def\ugldside#1#2{\ugldwrap{#1}{.14\textwidth}{#2}}\def\ugldmain#1{}\def\ugldgroup#1{}\ugldmeasure
\ifdim\wd\ugldbox>.85\textwidth\def\ugldtype{\scriptsize\setlength{\tabcolsep}{2pt}}\ugldmeasure\fi
\ugldroom=\dimexpr\textwidth-\wd\ugldbox\relax
\def\ugldmain#1{\ugldwrap{t}{\ugldroom}{#1}}\def\ugldgroup#1{\ugldwrap{t}{\textwidth}{#1}}"""
FLOAT = r"\def\ugldfloat#1{\begin{#1}[tp]\centering{\ugldtype\ugldtable}\ugldcaption\end{#1}}"
WIDE = r"\ugldfloat{table*}"
WIDE_IF_NEEDED = rf"\ugldmeasure\ifdim\wd\ugldbox>\columnwidth{WIDE}\else\ugldfloat{{table}}\fi"


class Row(NamedTuple):
    group: str
    cells: list[Cell]

    @property
    def lines(self) -> int:
        """At most, about. Only the longest cell gets a wide column."""
        *others, longest = sorted(_letters(_words(cell)[:LONGEST_TEXT]) for cell in self.cells)
        return 1 + max(longest // LETTERS_A_LINE, max(others, default=0) // (2 * SHORT) * 2)


def to_latex(table: Table, label: str = "") -> str:
    """One float, or several if the table is taller than a page. Those after the first are labelled :2, :3 and so on."""
    label = re.sub(r"[^A-Za-z0-9._-]+", "-", label or table.title.lower()).strip("-")
    table, rows, shared = _grouped(table)
    caption = latex_text(_cut(" ".join([table.caption or f"{table.title}.", *shared, *table.notes]), LONGEST_CAPTION))
    floats = []
    for number, own in enumerate(_pages(rows), 1):
        own_caption, own_label = (caption, label) if number == 1 else (f"(Continued.) {caption}", f"{label}:{number}")
        floats.append(_float(table, own, rf"\caption{{{own_caption}}}\label{{tab:{own_label}}}"))
        if number % FLOATS_AT_ONCE == 0:
            floats.append(r"\clearpage")
    return with_fallbacks("\n".join(floats))


def _grouped(table: Table) -> tuple[Table, list[Row], list[str]]:
    """The table without the columns that name groups; its rows, group by group; and the groups that all share."""
    groups = [dict(group for cell in row for group in cell.groups) for row in table.rows]
    headings = list(dict.fromkeys(heading for own in groups for heading in own))
    shared = [heading for heading in headings if len({own.get(heading) for own in groups}) == 1]
    kept = [place for place, name in enumerate(table.header) if place >= table.labels or name not in headings]
    bare = table.with_columns(kept)
    bare.labels = sum(place < table.labels for place in kept)
    names = [", ".join(own[key] for key in headings if key not in shared and own.get(key)) for own in groups]
    order = {name: place for place, name in enumerate(dict.fromkeys(names))}
    rows = sorted(map(Row, names, bare.rows), key=lambda row: order[row.group])
    return bare, rows, [f"{heading}: {groups[0][heading]}." for heading in shared]


def _pages(rows: list[Row]) -> Iterator[list[Row]]:
    page, used = list[Row](), 0
    for row in rows:
        lines = row.lines + (_letters(row.group) // LETTERS_A_LINE + 2) * (not page or row.group != page[-1].group)
        if page and used + lines > LINES_A_FLOAT:
            yield page
            page, used = [], 0
        page.append(row)
        used += lines
    yield page


def _float(table: Table, rows: list[Row], caption: str) -> str:
    count = len(table.header)
    longest = [max((len(_words(row.cells[place])) for row in rows), default=0) for place in range(count)]
    main = max(range(max(1, table.labels)), key=longest.__getitem__)
    lines = [
        rf"\begin{{tabular}}{{@{{}}{'l' * table.labels}{'r' * (count - table.labels)}@{{}}}}",
        r"\toprule",
        " & ".join(_heading(name, longest[place], place < table.labels) for place, name in enumerate(table.header))
        + r" \\",
    ]
    for group, members in groupby(rows, key=lambda row: row.group):
        lines.append(r"\midrule")
        if group:
            lines.append(rf"\multicolumn{{{count}}}{{@{{}}l@{{}}}}{{\ugldgroup{{\itshape {latex_text(group)}}}}} \\")
        above = ""
        for row in members:
            cells = [_cell(cell, is_main=place == main) for place, cell in enumerate(row.cells)]
            # What a row's first label shares with the row above is not said again.
            lines.append(" & ".join(["" if cells[0] == above and table.labels > 1 else cells[0], *cells[1:]]) + r" \\")
            above = cells[0]
    tabular = "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
    # TeX cannot measure a line of many pages' width.
    is_long = max([*longest, *(len(row.group) for row in rows)]) > LONG
    wrapping = WRAPPING if is_long else f"\\ugldmeasure\\ifdim\\wd\\ugldbox>\\textwidth\n{WRAPPING}\n\\fi"
    placing = WIDE if len(caption) > COLUMN_CAPTION else WIDE_IF_NEEDED
    content = [rf"\def\ugldtable{{{tabular}}}", rf"\def\ugldcaption{{{caption}}}"]
    return "\n".join(
        [
            r"\begingroup",
            *content,
            "% What follows fits the table to the page.",
            MEASURING,
            wrapping,
            FLOAT,
            placing,
            r"\endgroup",
        ]
    )


def _heading(name: str, longest: int, is_label: bool) -> str:
    """On two lines if it is much longer than what stands under it."""
    spaces = [place for place, char in enumerate(name) if char == " "]
    middle = min(spaces, key=lambda place: abs(2 * place - len(name)), default=0)
    lines = [name[:middle], name[middle + 1 :]] if middle and len(name) > max(HEADING_LINE, longest) else [name]
    if max(map(len, lines)) > SHORT:
        return (
            rf"\ugldside{{b}}{{{latex_text(name)}}}"
            if is_label
            else rf"\ugldside{{b}}{{\raggedleft {latex_text(name)}}}"
        )
    stacked = r"\\".join(map(latex_text, lines))
    return (
        rf"\begin{{tabular}}[b]{{@{{}}{'l' if is_label else 'r'}@{{}}}}{stacked}\end{{tabular}}"
        if lines[1:]
        else stacked
    )


def _cell(cell: Cell, *, is_main: bool) -> str:
    pieces, room = [], LONGEST_TEXT
    for text, is_marked in cell.spans or ((_words(cell), cell.strong),):
        if room > 0:
            piece = latex_text(_cut(text, room))
            pieces.append(rf"\textbf{{{piece}}}" if is_marked else piece)
        room -= len(text)
    text, words = "".join(pieces), _words(cell)
    if len(words) <= SHORT or not re.search(r"[^\W\d]", words):
        return text
    return rf"\ugldmain{{{text}}}" if is_main else rf"\ugldside{{t}}{{{text}}}"


def _words(cell: Cell) -> str:
    return "".join(text for text, _ in cell.spans) or cell.short or cell.text


def _letters(text: str) -> int:
    """pdfLaTeX shows a character that it lacks as its code point, which is as wide as many."""
    return len(text) + 8 * len(re.findall("[\u2e80-\U0010ffff]", text))


def _cut(text: str, length: int) -> str:
    """Names have limits of their own, and never come near this."""
    return text if len(text) <= length else f"{text[:length]} […]"
