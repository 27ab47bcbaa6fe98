"""Text for LaTeX."""

import re
import unicodedata
from itertools import cycle

from generation.presentation.tables import printable

LATEX_CHARACTERS = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"−": "$-$", "–": "--", "′": "$'$", "×": r"$\times$", "`": "{}`"}
)
# LaTeX knows these characters, but stops at them unless the paper uses the font encoding T1.
T1_SYMBOLS = {
    **{"«": "guillemetleft", "»": "guillemetright", "‹": "guilsinglleft", "›": "guilsinglright"},
    **{"„": "quotedblbase", "‚": "quotesinglbase", "Ð": "DH", "ð": "dh", "Þ": "TH", "þ": "th"},
    **{"Đ": "DJ", "đ": "dj", "Ŋ": "NG", "ŋ": "ng"},
}
OGONEKS = "\u0328˛"
MATH = {
    **{char: unicodedata.name(char).split()[-1].lower() for char in "αβγδεζηθικμνξπρστυφχψω"},
    **{char: unicodedata.name(char).split()[-1].title() for char in "ΓΔΘΞΠΣΦΨΩ"},
    **{"λ": "lambda", "Λ": "Lambda", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty"},
}
SYMBOL = re.compile(f"(?<![Ͱ-Ͽἀ-῿])[{''.join(MATH)}](?![Ͱ-Ͽἀ-῿])")  # and no letter of a Greek word
UNBROKEN = re.compile(r"[^\s-]{25,}")


def latex_text(text: str) -> str:
    """On one line, with places to break a run of letters that might be wider than its column."""
    pieces = re.split(f"({UNBROKEN.pattern})", re.sub(r"\s+", " ", printable(text)))
    escaped = (
        r"\allowbreak{}".join(char.translate(LATEX_CHARACTERS) for char in piece)
        if is_run
        else piece.translate(LATEX_CHARACTERS)
        for piece, is_run in zip(pieces, cycle([False, True]), strict=False)
    )
    return SYMBOL.sub(lambda found: rf"$\{MATH[found[0]]}$", "".join(escaped))


def with_fallbacks(latex: str) -> str:
    """pdfLaTeX stops at a character that it has no macro for. Other engines never look at these definitions."""
    lines = []
    for char in sorted({char for char in latex if not char.isascii() and char not in "àèéìòù‘’“”…"}):
        if name := T1_SYMBOLS.get(char):
            lines.append(rf"\ProvideTextCommandDefault{{\{name}}}{{\UseTextSymbol{{T1}}{{\{name}}}}}")
        elif char in OGONEKS or unicodedata.normalize("NFD", char)[-1] in OGONEKS:
            lines.append(r"\ProvideTextCommandDefault{\k}{\UseTextAccent{T1}{\k}}")
        shown = rf"{{$\{MATH[char]}$}}" if char in MATH else f"{{{{[U+{ord(char):04X}]}}}}"
        lines.append(rf"\expandafter\providecommand\csname u8:\detokenize{{{char}}}\endcsname{shown}")
    return "\n".join([*dict.fromkeys(lines), latex]) + "\n"
