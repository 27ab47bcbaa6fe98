"""An input file, wherever it came from, and a note of what was read from it."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePath

import chardet

from generation.errors import UserError
from generation.inputs.files.signatures import refuse_other_formats
from generation.presentation.messages import Mention, Message, joined

MAX_FILE_BYTES = 100 * 2**20
MAX_FOLDER_FILES = 100_000
FOLDER_SUFFIXES = (".txt", ".md", ".csv", ".tsv", ".xlsx", ".jsonl")


@dataclass(frozen=True)
class InputFile:
    name: str
    data: bytes = field(default=b"", repr=False)
    sheet: str | None = None  # of a workbook, or a list in a JSON document, if the user named one
    given_encoding: str | None = None
    typed: str | None = field(default=None, repr=False)  # in place of the data, if it never was bytes

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def text(self) -> str:
        """The content with composed accents and Unix line ends."""
        text = self._decode() if self.typed is None else self.typed
        if re.search("[\0\ud800-\udfff]", text):
            raise self._unreadable()
        return unicodedata.normalize("NFC", text.removeprefix("\ufeff")).replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding or not self.data:
            return self.given_encoding or "UTF-8"
        found = chardet.detect(
            self.data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(self.data)
        )
        return (found["encoding"] or "utf-8").replace("utf", "UTF").removesuffix("-SIG")

    def _decode(self) -> str:
        refuse_other_formats(self.name, self.data)
        try:
            return self.data.decode(self.encoding)
        except (LookupError, ValueError):
            raise self._unreadable() from None

    def _unreadable(self) -> UserError:
        if not self.given_encoding:
            return UserError(f"{self.name} is not a text file that can be read. Save it as UTF-8 text or as .xlsx.")
        problem = f'{self.name} cannot be read as "{self.given_encoding}". Set '
        return UserError(Message(problem, Mention("encoding"), " to another, such as cp1251, or leave it out."))

    def read_as(self, sheet: str | None, encoding: str | None = None) -> "InputFile":
        """With what the user said of it."""
        is_same = sheet == self.sheet and encoding in (None, self.given_encoding)
        return self if is_same else replace(self, sheet=sheet, given_encoding=encoding or self.given_encoding)


# Finds what a study file names: one file, or a folder's files. The browser's version sees only uploads.
FileFinder = Callable[[str], Iterator[InputFile]]


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"{name} holds more than {MAX_FILE_BYTES // 2**20} MB, the limit for one file. Split it.")


def open_file(path: Path) -> InputFile:
    try:
        check_size(path.name, path.stat().st_size)
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)  # a pipe does not know its size
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    check_size(path.name, len(data))
    return InputFile(os.fsencode(path.name).decode(errors="replace"), data)


def files_beside(folder: Path) -> FileFinder:
    def find(name: str) -> Iterator[InputFile]:
        path = folder / Path(name).expanduser()
        if not path.is_dir():
            yield open_file(path)
            return
        paths = sorted(p for p in path.rglob("[!.]*") if p.suffix.lower() in FOLDER_SUFFIXES and p.is_file())
        if not 0 < len(paths) <= MAX_FOLDER_FILES:
            raise UserError(
                f"The folder {path} holds {len(paths):,} readable files. It needs between 1 and "
                f"{MAX_FOLDER_FILES:,} that end in {', '.join(FOLDER_SUFFIXES)}."
            )
        yield from map(open_file, paths)

    return find


def one_file(find: FileFinder, name: str) -> InputFile:
    files = find(name)
    file = next(files)
    if next(files, None):
        raise UserError(f"{name} is a folder, but one file is needed here. Name the file.")
    return file


@dataclass
class Reading:
    """What a reader decided and skipped, to be shown to the user."""

    decisions: list[str] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def say(self, decision: str) -> None:
        if decision not in self.decisions:
            self.decisions.append(decision)

    def skip(self, row: int, reason: str) -> None:
        self.skipped[reason].append(row)

    def add(self, other: "Reading") -> None:
        for decision in other.decisions:
            self.say(decision)
        for reason, rows in other.skipped.items():
            self.skipped[reason] += rows

    def say_encoding(self, file: InputFile) -> None:
        self.say("ASCII" if file.text.isascii() and file.data.isascii() else file.encoding)

    def summary(self, *opening: str) -> Message:
        return joined("; ", [*opening, *self.decisions, *(_skipped(why, rows) for why, rows in self.skipped.items())])

    def __str__(self) -> str:
        return self.summary()


def _skipped(reason: str, rows: list[int]) -> str:
    distinct = list(dict.fromkeys(rows))  # a document's sentences share a row
    where = ", ".join(map(str, distinct[:3]))
    if len(distinct) > 3:
        where += ", …"
    return Message(f"skipped {len(rows):,} ", reason, f" ({'rows' if len(distinct) > 1 else 'row'} {where})")
