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

from generation.errors import UserError
from generation.inputs.files.signatures import refuse_other_formats
from generation.presentation.messages import Message, joined

MAX_FILE_BYTES = 100 * 2**20
MAX_FOLDER_FILES = 100_000
FOLDER_SUFFIXES = (".txt", ".md", ".csv", ".tsv", ".xlsx", ".jsonl")
ENCODING_NAMES = {"utf-16": "UTF-16", "macroman": "Mac OS Roman", "sloppy-windows-1252": "Windows-1252"}


@dataclass(frozen=True)
class InputFile:
    name: str
    data: bytes = field(repr=False)
    sheet: str | None = None  # of a workbook, if the user named one

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def text(self) -> str:
        """The content with composed accents and Unix line ends."""
        return self._decoded[0]

    @property
    def encoding(self) -> str:
        return ENCODING_NAMES.get(self._decoded[1], "UTF-8")

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        from ftfy import guess_bytes  # slow to import

        refuse_other_formats(self.name, self.data)
        unreadable = UserError(f"{self.name} is not a text file that can be read. Save it as UTF-8 text or as .xlsx.")
        try:
            text, encoding = guess_bytes(self.data)
        except UnicodeDecodeError:
            raise unreadable from None
        if re.search("[\0\ud800-\udfff]", text):
            raise unreadable
        text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
        return text.replace("\r\n", "\n").replace("\r", "\n"), encoding

    def on_sheet(self, sheet: str | None) -> "InputFile":
        return self if sheet == self.sheet else replace(self, sheet=sheet)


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
