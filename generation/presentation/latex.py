"""A table as LaTeX."""

from generation.presentation.tables import Cell, Table, printable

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
