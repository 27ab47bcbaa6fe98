"""One rule that cleans every system's texts alike. It sees a text and its source, never who wrote it."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple, get_args

from generation.scoring import debris
from generation.scoring.debris import Prompting
from generation.scoring.formatting import REFORMATTING
from generation.scoring.measures import words_of
from generation.spec import Trim

TRIMS: tuple[Trim, ...] = get_args(Trim)  # in the order in which they are made
CUTS = [cut for cut in TRIMS if cut not in REFORMATTING]  # those that only shorten a text at its ends
LABELS: dict[Trim, str] = {
    "preamble": "a preamble",
    "quotes": "wrapping quotes",
    "echo": "an echoed prompt",
    "cut_off": "a last sentence cut off at the length limit",
    "unfinished": "any unfinished last sentence",
    "entities": "HTML entities",
    "markdown": "Markdown",
    "spacing": "spaces before punctuation",
    "curly_quotes": "the curl of quotation marks",
    "capitals": "capital letters",
}


class Trimmed(NamedTuple):
    text: str
    cuts: tuple[Trim, ...]
    start: int | None  # where it begins in the raw text, unless its words have moved


def trim(
    source: str, text: str, rule: Collection[Trim], prompting: Prompting, *, continues: bool, cut_off: bool = False
) -> Trimmed:
    """`cut_off` says that the text stopped at the length limit. A cut that would leave no word is not made."""
    steps = {
        "preamble": lambda text: debris.without_preamble(source, text),
        "quotes": lambda text: debris.without_quotes(source, text),
        "echo": lambda text: _without_echo(source if continues else "", text, prompting),
        "cut_off": lambda text: debris.without_unfinished_sentence(text, prompting.language) if cut_off else text,
        "unfinished": lambda text: debris.without_unfinished_sentence(text, prompting.language),
    }
    cuts, start = [], 0
    for name in CUTS:
        if name in rule and (shorter := steps[name](text)) != text and words_of(shorter):
            start += _length_cut_from_the_start(name, text, shorter)
            text = shorter
            cuts.append(name)
    length = len(text)
    for name, reformat in REFORMATTING.items():
        if name in rule and (plain := reformat(text)) != text and words_of(plain):
            text = plain
            cuts.append(name)
    return Trimmed(text, tuple(cuts), start if len(text) == length else None)


def _length_cut_from_the_start(cut: Trim, text: str, shorter: str) -> int:
    """Searching for what is left could find an earlier copy of it, as after an echo."""
    if cut == "quotes":
        return len(text) - len(text[1:].lstrip())
    return len(text) - len(shorter) if cut in ("preamble", "echo") else 0


def _without_echo(beginning: str, text: str, prompting: Prompting) -> str:
    """A paraphrase that repeats its source is a copy, and stays one; only a continuation loses its `beginning`."""
    before = None
    while text != before:
        before = text
        for instruction in prompting.instructions:
            text = debris.without_opening(instruction, text)
    rest = debris.without_opening(tuple(words_of(beginning)), text)
    # "It rained." may go on as "It rained all day.", which would be left as a fragment.
    mid_sentence = debris.ends_a_sentence(beginning) and not debris.ends_a_sentence(text[: len(text) - len(rest)])
    return text if mid_sentence else rest


def difference(raw: str, trimmed: str) -> list[tuple[str, bool]]:
    """What was removed and what is shown, in parts, each with whether it is shown."""
    start, stop, shown = raw.find(trimmed), "", trimmed
    if start < 0 and trimmed.endswith("."):  # which stood after a closing quote
        trimmed, stop = trimmed[:-1].rstrip(), "."
        start = raw.rfind(trimmed)
    if start < 0 or (stop and not raw.endswith(stop)):
        return _reformatted(raw, shown)
    rest = raw[start + len(trimmed) :].removesuffix(stop)
    return [part for part in [(raw[:start], False), (trimmed, True), (rest, False), (stop, True)] if part[0]]


def _reformatted(raw: str, shown: str) -> list[tuple[str, bool]]:
    before, after = (re.findall(r"\w+|\W", text) for text in (raw, shown))
    parts = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        parts += [("".join(before[start:end]), False)] * (change != "equal")
        parts.append(("".join(after[new_start:new_end]), True))
    return [part for part in parts if part[0]]


def keeps_ending(raw: str, trimmed: str) -> bool:
    """Whether the raw text's last word is still there."""
    removed = takewhile(lambda part: not (part[1] and words_of(part[0])), reversed(difference(raw, trimmed)))
    return raw.endswith(trimmed) or not any(words_of(part) for part, _ in removed)
