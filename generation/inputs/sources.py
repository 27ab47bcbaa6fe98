"""From a file of sentences or documents to a study's sources."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import regex
import sentencex

from generation.errors import UserError
from generation.inputs.files.cells import clean
from generation.inputs.files.entries import clean_word
from generation.inputs.files.inputs import FileFinder, Reading
from generation.inputs.files.rows import is_plain
from generation.inputs.files.texts import TextColumn, TextRow, texts_by_row
from generation.inputs.files.workbooks import each_sheet
from generation.inputs.matching import Ids
from generation.inputs.word_count import count_words
from generation.presentation.messages import Mention, Message
from generation.seeds import derive_seed
from generation.spec import MAX_TEXT_LENGTH, SourcesSpec

LONGEST_SENTENCE = 5_000  # characters, past which a piece of a document is a table or a list
MAX_REWRITTEN = 20_000  # texts at a time


@dataclass(frozen=True)
class SourceRows:
    texts: dict[int, str]  # the study's sources, in the file's order, each under its place among the rows, from 0
    count: int  # of rows, before any was dropped
    summary: str = ""
    ids: Ids = field(default_factory=dict)  # of the study's sources


@dataclass(frozen=True)
class Withheld:
    """The sources that annotators never see, by their numbers."""

    left_out: dict[int, str] = field(default_factory=dict)  # with the reason
    tuning: frozenset[int] = frozenset()

    def __contains__(self, number: int) -> bool:
        return number in self.left_out or number in self.tuning


def read_sources(spec: SourcesSpec, language: str, seed: int, find: FileFinder) -> SourceRows:
    reading, name = Reading(), spec.file or "sources.texts"
    distinct: dict[str, tuple[int, str]] = {}
    count, ids = 0, {}
    for place, (row, raw, own_ids) in enumerate(_candidates(spec, language, find, reading)):
        if not raw:
            continue
        count = place + 1
        text = " ".join(raw.split())
        words, key = count_words(text), _key(text)
        if not re.search(r"[^\W\d]", text):
            reading.skip(row, "without words")
        elif words < spec.min_words:
            reading.skip(row, "too short")
        elif words > (spec.max_words or words) or (len(text) > LONGEST_SENTENCE and spec.split == "sentences"):
            reading.skip(row, "too long")
        elif len(text) > MAX_TEXT_LENGTH:
            problem = f"{name}, row {row} is longer than {MAX_TEXT_LENGTH:,} characters. "
            split = Mention("split", 'split = "sentences"', "{label} to {sentences}")
            remedies = [
                "If the file holds documents, set ",
                split,
                "; to leave such rows out, set ",
                Mention("max_words"),
            ]
            raise UserError(Message(problem, *remedies, "."))
        elif key in distinct:
            reading.skip(row, "repeated")
        else:
            distinct[key], ids[place] = (place, text), own_ids

    sources = list(distinct.values())
    summary = reading.summary(f"{name}: {len(sources):,} sources")
    if not sources:
        raise UserError(
            Message(summary, ". Check the file, ", Mention("min_words"), " and ", Mention("max_words"), ".")
        )
    if spec.sample is None:
        return SourceRows(dict(sources), count, summary, ids)
    if spec.sample > len(sources):
        asked = Message(Mention("sample", "sample =", "{label} set to"), f" {spec.sample}")
        raise UserError(
            Message(summary, ". That is fewer than ", asked, ": lower it or add sources."), "sources.sample"
        )
    drawn = random.Random(derive_seed(seed, "sources")).sample(range(len(sources)), spec.sample)
    texts = dict(sources[i] for i in sorted(drawn))
    return SourceRows(texts, count, Message(summary, f"; sampled {spec.sample:,}"), {row: ids[row] for row in texts})


def read_every_sentence(spec: SourcesSpec, language: str, find: FileFinder) -> tuple[list[str], str]:
    """In their order, with repeats and headings, since each is to be rewritten; and what was read."""
    reading, sentences = Reading(), list[str]()
    for row, text, _ in _texts(spec, find, reading):
        for part in sentencex.segment(language, text) if spec.split == "sentences" else [text]:
            if len(sentence := " ".join(part.split())) > MAX_TEXT_LENGTH:
                problem = f"{spec.file}, row {row} has over {MAX_TEXT_LENGTH:,} characters in one piece. "
                split = Mention("split", "--split sentences", "{label} set to {sentences}")
                raise UserError(Message(problem, "A document needs ", split, "."))
            sentences += filter(None, [sentence])
        if len(sentences) > MAX_REWRITTEN:
            raise UserError(f"{spec.file} has over {MAX_REWRITTEN:,} texts, which is the limit. Rewrite it in parts.")
    if not sentences:
        raise UserError(f"{spec.file} holds no text. Check that it is the right file.")
    return sentences, reading.summary(f"{spec.file}: {len(sentences):,} texts")


def find_withheld(spec: SourcesSpec, sources: list[str]) -> tuple[Withheld, list[str]]:
    """Also says what was found. A text that is no source is no mistake, since a copy may be given other sentences."""
    if not (named := dict.fromkeys([*spec.left_out, *spec.tuning])):
        return Withheld(), []
    by_key = {_key(text): number for number, text in enumerate(sources, 1)}
    numbers = {text: number for text in named if (number := by_key.get(_key(" ".join(clean(text).split()))))}
    withheld = Withheld(
        {numbers[text]: reason for text, reason in spec.left_out.items() if text in numbers},
        frozenset(numbers[text] for text in spec.tuning if text in numbers),
    )
    if len(set(numbers.values())) == len(sources):
        raise UserError("Every source is left out or was used to find settings, so annotators would see none.")
    counts = {"left out": len(withheld.left_out), "used to find settings": len(withheld.tuning)}
    found = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    readings = [f"Sources kept from the annotators: {found}"] if found else []
    if missing := [text for text in named if text not in numbers]:
        readings.append(
            f"Warning: the sources lack {len(missing):,} of the texts to be kept from the annotators, "
            f'such as "{missing[0][:40]}"'
        )
    return withheld, readings


def _key(text: str) -> str:
    """Texts with the same key are one source."""
    return clean_word(text).casefold()


def word_list_warning(spec: SourcesSpec, texts: list[str]) -> str:
    """Empty unless the sources' file may have been swapped with the word list."""
    if not spec.file or "min_words" in spec.model_fields_set or not _are_single_words(texts):
        return ""
    return Message(
        f"{spec.file} seems to be a word list, not sentences. If the two files are swapped, give this one as the word "
        "list. If single words are what you mean, set ",
        Mention("min_words", "min_words = 1.", "{label} to 1."),
    )


def _are_single_words(texts: list[str]) -> bool:
    """Scripts without spaces are left alone: a whole sentence of theirs looks like one word."""
    words = sum(bool(regex.fullmatch(r"[\p{Latin}\p{Cyrillic}\p{Greek}'’/-]+", text)) for text in texts[:500])
    return words >= max(3, 0.8 * len(texts[:500]))


def _candidates(spec: SourcesSpec, language: str, find: FileFinder, reading: Reading) -> Iterator[TextRow]:
    if spec.split == "lines":
        yield from _texts(spec, find, reading)
        return
    for row, text, _ in _texts(spec, find, reading):
        for sentence in sentencex.segment(language, text):
            if re.search(r"[.!?…。！？।؟][\"'”’»)\]]*(\[\d+\])*$", sentence.strip()):
                yield TextRow(row, sentence)
            elif sentence.strip():
                reading.skip(row, "headings and fragments")


def _texts(spec: SourcesSpec, find: FileFinder, reading: Reading) -> Iterator[TextRow]:
    yield from (TextRow(number, clean(text)) for number, text in enumerate(spec.texts or [], 1))
    for found in find(spec.file) if spec.file else ():
        file = found.read_as(None, spec.encoding)
        if spec.split == "sentences" and is_plain(file) and spec.column is None:
            reading.say_encoding(file)
            yield from _paragraphs(file.text)
        else:
            for sheet in each_sheet(file, spec.sheet):
                yield from texts_by_row(sheet, reading, TextColumn(spec.column, spec.header, spec.id))


def _paragraphs(text: str) -> Iterator[TextRow]:
    """Joins wrapped lines, but not a heading or a list item to what follows it."""
    start, width = 1, min(200, max(map(len, text.split("\n"))))
    lines: list[str] = []
    for number, line in enumerate([*map(clean, text.split("\n")), ""], 1):
        if lines and (not line or (not 0.75 * width <= len(lines[-1]) <= width and not line[0].islower())):
            yield TextRow(start, " ".join(lines))
            lines = []
        if line:
            start = start if lines else number
            lines.append(line)
