"""A table as LaTeX, for a two-column paper. It needs the booktabs package and no other."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile

from generation.presentation import widths
from generation.presentation.tables import Cell, Table, printable
from generation.presentation.widths import Row, Sheet, cell_width, cut_short, spans_of, width_of

LATEX_CHARACTERS = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": r"\newline{}"}
    | {"−": "$-$", "–": "--", "κ": r"$\kappa$", "α": r"$\alpha$", "τ": r"$\tau$", "×": r"$\times$", "`": "{}`"}
)
# LaTeX knows these characters, but stops at them unless the paper uses the font encoding T1.
T1_SYMBOLS = {
    **{"«": "guillemetleft", "»": "guillemetright", "‹": "guilsinglleft", "›": "guilsinglright"},
    **{"„": "quotedblbase", "‚": "quotesinglbase", "Ð": "DH", "ð": "dh", "Þ": "TH", "þ": "th"},
    **{"Đ": "DJ", "đ": "dj", "Ŋ": "NG", "ŋ": "ng"},
}
OGONEKS = "\u0328˛"
LONG_WORD, LONG_CAPTION = 80, 5200  # in points of the table's type
FLOATS_AT_ONCE = 12  # LaTeX can hold back only so many


def latex_text(text: str) -> str:
    return printable(text).translate(LATEX_CHARACTERS)


def latex_paragraph(text: str, longest: float = LONG_WORD) -> str:
    """On one line, and with places to break a word that is wider than `longest` points."""

    def breakable(word: str) -> str:
        return r"\allowbreak{}".join(map(latex_text, word)) if width_of(word) > longest else latex_text(word)

    return " ".join(map(breakable, re.split(r"\s+", text)))


def to_latex(table: Table, label: str = "") -> str:
    """One float, or several if the table is larger than a page. Those after the first are labelled :2, :3 and so on."""
    label = re.sub(r"[^A-Za-z0-9._-]+", "-", label or table.title.lower()).strip("-")
    shared = (f"{heading}: {name}." for heading, name in widths.shared_groups(table).items())
    caption = cut_short(" ".join([table.caption or f"{table.title}.", *shared, *table.notes]), LONG_CAPTION)
    floats = []
    for number, sheet in enumerate(widths.fit(table, f"Table 100: (Continued.) {caption}"), 1):
        own_caption, own_label = (caption, label) if number == 1 else (f"(Continued.) {caption}", f"{label}:{number}")
        floats.append(_float(sheet, own_caption, own_label))
        if number % FLOATS_AT_ONCE == 0:
            floats.append(r"\clearpage")
    return with_fallbacks("\n".join(floats))


def with_fallbacks(latex: str) -> str:
    """pdfLaTeX stops at a character that it has no macro for. Other engines never look at these definitions."""
    lines = []
    for char in sorted({char for char in latex if not char.isascii() and char not in "àèéìòù‘’“”…"}):
        if name := T1_SYMBOLS.get(char):
            lines.append(rf"\ProvideTextCommandDefault{{\{name}}}{{\UseTextSymbol{{T1}}{{\{name}}}}}")
        elif char in OGONEKS or unicodedata.normalize("NFD", char)[-1] in OGONEKS:
            lines.append(r"\ProvideTextCommandDefault{\k}{\UseTextAccent{T1}{\k}}")
        shown = f"{{{{[U+{ord(char):04X}]}}}}"
        lines.append(rf"\expandafter\providecommand\csname u8:\detokenize{{{char}}}\endcsname{shown}")
    return "\n".join([*dict.fromkeys(lines), latex]) + "\n"


def _float(sheet: Sheet, caption: str, label: str) -> str:
    kind = "table*" if sheet.wide else "table"
    columns = "l" * sheet.labels + "r" * (len(sheet.header) - sheet.labels)
    size = rf"\fontsize{{{widths.SIZE}}}{{{widths.LINE}}}\selectfont\setlength{{\tabcolsep}}{{{widths.GAP / 2}pt}}"
    lines = [
        rf"\begin{{{kind}}}[tp]\centering{size}",
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\toprule",
        _line(sheet, [Cell(name) for name in sheet.header], anchor="b"),
        *_body(sheet),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{latex_paragraph(caption)}}}\label{{tab:{label}}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines)


def _body(sheet: Sheet) -> Iterator[str]:
    """What a row's first labels share with the row above is not said again."""
    above = None
    for row in sheet.rows:
        if above is None or row.group != above.group:
            yield from _group_opening(sheet, row, above)
        same = 0
        if above and (sheet.group_columns or row.group == above.group):
            same = min(_shared(row.cells, above.cells), sheet.labels - 1)
        yield _line(sheet, [*[Cell("")] * same, *row.cells[same:]])
        above = row


def _group_opening(sheet: Sheet, row: Row, above: Row | None) -> Iterator[str]:
    count = len(sheet.header)
    depth = _shared(row.group, above.group) if above and sheet.group_columns else 0
    yield rf"\cmidrule(l){{{depth + 1}-{count}}}" if depth else r"\midrule"
    if not sheet.group_columns and any(row.group):
        text = _cell(sheet.heading(row), widths.ITALIC * sheet.width)
        yield rf"\multicolumn{{{count}}}{{@{{}}l@{{}}}}{{\itshape {text}}} \\"


def _shared(ours: tuple | list, theirs: tuple | list) -> int:
    return len(list(takewhile(lambda both: both[0] == both[1], zip(ours, theirs, strict=True))))


def _line(sheet: Sheet, cells: list[Cell], anchor: str = "t") -> str:
    texts = (
        _cell(cell, width, anchor, "raggedright" if column < sheet.labels else "raggedleft")
        for column, (cell, width) in enumerate(zip(cells, sheet.widths, strict=True))
    )
    return " & ".join(texts) + r" \\"


def _cell(cell: Cell, width: float, anchor: str = "t", ragged: str = "raggedright") -> str:
    wraps = cell_width(cell) > width
    # Marks can split a word, so its pieces may be short although the whole is wider than the line.
    words = "".join(text for text, _ in spans_of(cell)).split()
    unbroken = not wraps or all(width_of(word, bold=bool(cell.spans or cell.strong)) <= width for word in words)
    pieces = []
    for text, marked in spans_of(cell):
        piece = latex_paragraph(text, longest=widths.PAGE if unbroken else 0.8 * width)
        pieces.append(rf"\textbf{{{piece}}}" if marked else piece)
    text = ("" if unbroken else r"\allowbreak{}").join(pieces)
    return rf"\parbox[{anchor}]{{{width:.0f}pt}}{{\{ragged}\strut {text}\strut}}" if wraps else text
