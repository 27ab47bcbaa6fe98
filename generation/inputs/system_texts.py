"""Matching a system's texts, made elsewhere, to the sources."""

from typing import NamedTuple

from generation.errors import UserError
from generation.inputs.belonging import FEWEST_TEXTS, belonging_of
from generation.inputs.files.cells import clean
from generation.inputs.files.inputs import FileFinder, InputFile, Reading, one_file
from generation.inputs.files.texts import TextColumn, read_aligned
from generation.inputs.matching import match_by_id
from generation.inputs.sources import SourceRows
from generation.presentation.messages import Mention, Message
from generation.presentation.tables import plural
from generation.spec import MAX_TEXT_LENGTH, SystemSpec


class SystemTexts(NamedTuple):
    name: str
    texts: list[str]  # one for each of the study's sources, empty where it is missing
    readings: list[str]  # what was read, and any warning


def read_system(spec: SystemSpec, sources: SourceRows, find: FileFinder) -> SystemTexts:
    if spec.file is not None:
        file = one_file(find, spec.file).read_as(spec.sheet, spec.encoding)
        texts, summary = read_system_texts(file, sources, TextColumn(spec.column, spec.header, spec.id))
    else:
        texts, summary = _given(spec, sources.count)
    if long := [row for row, text in enumerate(texts, 1) if len(text) > MAX_TEXT_LENGTH]:
        raise UserError(f"Text {long[0]} of {spec.name} is longer than {MAX_TEXT_LENGTH:,} characters. Check the file.")
    kept = [texts[row] for row in sources.texts]
    if not any(kept):
        raise UserError(f"{spec.name} has no text for any of the study's sources. Check that it is the right file.")
    readings: list[str] = [Message(f"{spec.name}, from ", summary)]
    if doubt := _doubt(list(sources.texts.values()), kept):
        readings.append(f"Warning: the texts of {spec.name} {doubt}")
    return SystemTexts(spec.name, kept, readings)


def read_system_texts(file: InputFile, sources: SourceRows, said: TextColumn) -> tuple[list[str], str]:
    """A text for each row of the sources' file, empty where there is none, and what was read."""
    reading, count = Reading(), sources.count
    rows = read_aligned(file, reading, said)
    if (by_id := match_by_id(file.name, sources.ids, rows, reading)) is not None:
        texts, count = [by_id.get(place, "") for place in range(count)], len(by_id)
    else:
        texts = _by_order(file, [row.text for row in rows], count, said.header)
    if not (found := sum(map(bool, texts))):
        raise UserError(f"{file.name} holds no text. Check that it is the right file.")
    guessed = said.column is None and any(decision.startswith("column ") for decision in reading.decisions)
    if guessed and sources.texts and all(texts[place].split() == own.split() for place, own in sources.texts.items()):
        problem = f"{file.name}: the column that seems to hold its texts repeats the sources. Set "
        raise UserError(Message(problem, Mention("column"), " to the one that the system wrote."))
    summary = "; ".join([f"{file.name}: {found:,} texts, {count - found:,} missing", *reading.decisions])
    return [" ".join(text.split()) for text in texts], summary


def _by_order(file: InputFile, texts: list[str], count: int, header: bool | None) -> list[str]:
    if len(texts) >= count and not any(texts[count:]):
        return texts[:count]
    while not texts[-1] and len(texts) > count:
        texts.pop()
    remedy = "Give it one row for each, with an empty row where a text is missing, or give both files a column of ids."
    if len(texts) == count + 1 and header is None:
        setting = Mention("header", "header = true", "{label} to {True}")
        remedy = Message(remedy, " If its first row is a header, set ", setting, ".")
    raise UserError(Message(f"{file.name} has {len(texts):,} rows, and the sources have {count:,}. ", remedy))


def _given(spec: SystemSpec, rows: int) -> tuple[list[str], str]:
    texts = [" ".join(clean(text).split()) for text in spec.texts or []]
    if len(texts) != rows:
        raise UserError(
            f"{spec.name} has {plural(len(texts), 'text')}, and the sources have {plural(rows, 'row')}. "
            'Give one for each, with "" where it is missing.'
        )
    return texts, f"the study file: {plural(rows - texts.count(''), 'text')}, {texts.count(''):,} missing"


def _doubt(sources: list[str], texts: list[str]) -> str:
    """Why the texts seem not to belong to their sources, if they do."""
    both = [(source, text) for source, text in zip(sources, texts, strict=True) if text]
    if len(both) >= FEWEST_TEXTS and all(source == text for source, text in both):
        return "are the sources themselves"
    found = belonging_of(sources, dict(enumerate(texts)))
    if found.is_misplaced:
        place, other = next(iter(found.strays.items()))
        return (
            f"seem to be out of order: {len(found.strays):,} of {found.compared:,} are far more like another source "
            f"than their own. Text {place + 1} seems to belong to source {other + 1}"
        )
    if found.is_unrelated:
        return (
            "are no more like their own sources than like other rows. Unless they are continuations or translations, "
            "check the file and its order"
        )
    return ""
