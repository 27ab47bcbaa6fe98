"""The methods text for LaTeX, with the references that it cites and no others."""

import re
from collections.abc import Iterator, Sequence

from django.template import Engine

from generation.presentation.formats import ExportFile, text_file
from generation.presentation.latex import latex_text, with_fallbacks

# Each entry of the template follows a comment that gives its citation as the text has it.
ENTRY = re.compile(r"% (?P<citation>\(.+\))\n(?P<entry>@\w+\{(?P<key>[\w-]+),\n(?:.+\n)+)")


def citing_files(paragraphs: Sequence[str], banner: str = "") -> Iterator[ExportFile]:
    known = ENTRY.finditer(Engine.get_default().get_template("export/references.bib").source)
    cited = [found for found in known if any(found["citation"] in paragraph for paragraph in paragraphs)]
    latex = "\n\n".join(latex_text(paragraph) for paragraph in [banner, *paragraphs] if paragraph)
    for found in cited:
        latex = latex.replace(latex_text(found["citation"]), rf"\citep{{{found['key']}}}")
    yield text_file("methods.tex", with_fallbacks(rf"\providecommand{{\citep}}{{\cite}}{{\sloppy {latex}\par}}"))
    comment = [f"% {banner}\n"] if banner else []
    yield text_file("references.bib", "\n".join([*comment, *(found["entry"] for found in cited)]))
