"""Habits of formatting by which a system's texts can be told from another's, and how each is removed."""

import html
from collections.abc import Callable

import regex

from generation.spec import Trim

ENTITY = regex.compile(
    r"& ?(#\d{2,6}|#x[\da-fA-F]{2,5}|quot|amp|apos|lt|gt|nbsp|[lr][sd]quo|[mn]dash|\w+(?:acute|grave|uml)) ?;"
)
EMPHASIS = regex.compile(r"(?<![\w*])(\*{1,3}|__|`)(?=[^\s*`])([^*`\n]{1,300}?)(?<=\S)\1(?![\w*])")
HEADING = regex.compile(r"(?m)(^|(?<=[.:!?] ))(#{1,4}|[*•]) +|^- +")
TREEBANK = {"`` ": '"', "``": '"', " ''": '"', "''": '"', "-lrb-": "(", "-rrb-": ")", "-LRB-": "(", "-RRB-": ")"}
# French puts a space before the other marks.
SPACED = regex.compile(r" (?=[,.](?: |$)|\)|(?:n't|'(?:s|re|ve|ll|d|m))\b)|(?<=\() ")


def without_entities(text: str) -> str:
    return ENTITY.sub(lambda found: html.unescape(f"&{found[1]};"), text)


def without_markdown(text: str) -> str:
    return HEADING.sub("", EMPHASIS.sub(r"\2", text))


def without_spacing(text: str) -> str:
    """Undoes what a tokeniser did. Other marks follow only in a text that shows its work."""
    if not SPACED.search(text := regex.sub("|".join(TREEBANK), lambda found: TREEBANK[found[0]], text)):
        return text
    return regex.sub(r'" ([^"]{1,500}?) "', r'"\1"', regex.sub(r" (?=[;:!?%](?: |$))", "", SPACED.sub("", text)))


def with_straight_quotes(text: str) -> str:
    return text.translate(str.maketrans("“”„‘’", '"""\'\''))


REFORMATTING: dict[Trim, Callable[[str], str]] = {
    "entities": without_entities,
    "markdown": without_markdown,
    "spacing": without_spacing,
    "curly_quotes": with_straight_quotes,
    "capitals": str.lower,
}
