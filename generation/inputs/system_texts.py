"""Matching a system's texts, made elsewhere, to the sources row by row."""

import re
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from generation.errors import UserError
from generation.inputs.files.cells import clean
from generation.inputs.files.inputs import FileFinder, one_file
from generation.inputs.sources import read_system_texts
from generation.presentation.messages import Message
from generation.presentation.tables import plural
from generation.spec import MAX_TEXT_LENGTH, SystemSpec

ROWS_COMPARED, SLIP_LENGTH = 2_000, 5


class SystemTexts(NamedTuple):
    name: str
    texts: list[str]  # one for each of the study's sources, empty where it is missing
    readings: list[str]  # what was read, and any warning


def read_system(spec: SystemSpec, sources: Mapping[int, str], rows: int, find: FileFinder) -> SystemTexts:
    """`sources` are the study's, each under its place among the `rows` of its file."""
    if spec.file is not None:
        texts, summary = read_system_texts(
            one_file(find, spec.file).on_sheet(spec.sheet), rows, spec.column, spec.header
        )
    else:
        texts, summary = _given(spec, rows)
    if long := [row for row, text in enumerate(texts, 1) if len(text) > MAX_TEXT_LENGTH]:
        raise UserError(f"Text {long[0]} of {spec.name} is longer than {MAX_TEXT_LENGTH:,} characters. Check the file.")
    kept = [texts[row] for row in sources]
    if not any(kept):
        raise UserError(f"{spec.name} has no text for any of the study's sources. Check that it is the right file.")
    readings: list[str] = [Message(f"{spec.name}, from ", summary)]
    if doubt := _doubt(sources, texts):
        readings.append(f"Warning: the texts of {spec.name} {doubt}")
    return SystemTexts(spec.name, kept, readings)


def _given(spec: SystemSpec, rows: int) -> tuple[list[str], str]:
    texts = [" ".join(clean(text).split()) for text in spec.texts or []]
    if len(texts) != rows:
        raise UserError(
            f"{spec.name} has {plural(len(texts), 'text')}, and the sources have {plural(rows, 'row')}. "
            'Give one for each, with "" where it is missing.'
        )
    return texts, f"the study file: {plural(rows - texts.count(''), 'text')}, {texts.count(''):,} missing"


def _doubt(sources: Mapping[int, str], texts: list[str]) -> str:
    """Why the texts seem not to belong to their sources, if they do: a rewrite shares most with its own."""
    rows = [row for row in sources if texts[row]]
    if len(rows) < SLIP_LENGTH:
        return ""
    if all(texts[row] == sources[row] for row in rows):
        return "are the sources themselves"
    rows = rows[:: len(rows) // ROWS_COMPARED + 1]
    own = {row: _likeness(sources[row], texts[row]) for row in rows}
    for step in (1, -1, 2, -2):
        slipped: list[int] = []
        for row in (row for row in rows if 0 <= row + step < len(texts)):
            other = _likeness(sources[row], texts[row + step])
            slipped = [*slipped, row] if other > 2 * own[row] + 0.1 else []
            if len(slipped) == SLIP_LENGTH:
                return f"seem to be {plural(abs(step), 'row')} out of step, from about row {slipped[0] + 1}"
    strangers = zip(rows, [*rows[len(rows) // 2 :], *rows[: len(rows) // 2]], strict=True)
    if fmean(own.values()) < 1.3 * fmean(_likeness(sources[row], texts[other]) for row, other in strangers) + 0.01:
        return (
            "are no more like their own sources than like other rows. Unless they are continuations or translations, "
            "check the file and its order"
        )
    return ""


def _likeness(source: str, text: str) -> float:
    """The overlap of their runs of four letters, which needs no spaces and survives inflection."""
    first, second = (set(re.findall(r"(?=(.{4}))", own.casefold())) for own in (source, text))
    return len(first & second) / (len(first | second) or 1)
