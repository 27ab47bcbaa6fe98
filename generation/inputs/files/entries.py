"""From a cell of a word list to the entry that a text could hold."""

import re
from collections.abc import Sequence

from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, Reading
from generation.presentation.messages import Mention, Message

MAX_ENTRY_LENGTH = 100
MAX_ENTRY_WORDS = 8
# What dictionaries print beside a word.
NOTES = {
    "comments": re.compile(r"\s(#|//|\|)(\s.*|$)"),
    "sense numbers": re.compile(r"(?<=\w)( ?\(\d{1,2}\)|(?<=[^\W\d]{3})[¹²³⁴⁵])(?=$|[ ,/])"),
    "notes in brackets": re.compile(r"(^| )(\([^()]*\)|\[[^][]*\])(?=$|[ ,])"),
    "endings": re.compile(r", ?([-–¨=\"].*|e?n|e|er|s)$|/-\w+$|(?<=[^\W\d]{4})/(a|e|es|in|innen|s)$"),
}
ARTICLE = re.compile(r"^((der|die|das|le|la|les|il|lo|gli|el|los|las|de|het|to) |l')(?=\S+$)")
AFFIX_FLAGS = re.compile(r"/[A-Z\d]+$")
NEVER_IN_TEXT = re.compile(r"[][(){}<>|=*_:;~^\\\"�…]|\.\.\.|(?<!\d),|,(?!\d)")

NumberedCell = tuple[int, str]  # with its row number


def clean_word(word: str) -> str:
    word = word.translate(str.maketrans("’‘ʼ‐‑", "'''--", "\u00ad\u200b\ufeff"))
    return " ".join(word.split())


def without_notes(cells: Sequence[NumberedCell], is_hunspell: bool, reading: Reading) -> list[NumberedCell]:
    """Gabel, kochen and kettle, from "die Gabel, -n", "kochen(1)" and "kettle/SM"."""
    notes = dict(NOTES)
    if is_hunspell:
        notes["affix flags"] = re.compile(r"/.*| \w\w:.*")
    elif _is_usual(AFFIX_FLAGS, cells):
        notes["affix flags"] = AFFIX_FLAGS
    for name, note in notes.items():
        cells = _remove(name, note, cells, reading)
    # Here and there an article is part of a phrase, as in "la plupart" or "to date".
    return _remove("articles", ARTICLE, cells, reading) if _is_usual(ARTICLE, cells) else list(cells)


def join_alternatives(cell: str) -> str:
    """With a slash in "colour; color". What follows a word may instead be its ending, article or part of speech."""
    parts = re.split(r" ?[,;] ?", cell)
    are_words = all(re.fullmatch(r"[^\W\d][\w'-]*( [\w'-]+){0,2}", part) for part in parts)
    is_note = NOTES["endings"].search(cell) or any(ARTICLE.match(f"{part} x") or len(part) < 2 for part in parts[1:])
    return "/".join(parts) if are_words and not is_note else cell


def _is_usual(note: re.Pattern[str], cells: Sequence[NumberedCell]) -> bool:
    return sum(bool(note.search(cell)) for _, cell in cells) >= max(2, len(cells) / 5)


def _remove(name: str, note: re.Pattern[str], cells: Sequence[NumberedCell], reading: Reading) -> list[NumberedCell]:
    bare = [(number, note.sub("", cell).strip()) for number, cell in cells]
    if changed := [before for before, after in zip(cells, bare, strict=True) if before != after]:
        reading.say(f'removed {name} from {len(changed):,} (as from "{changed[0][1]}" in row {changed[0][0]})')
    return bare


def possible_entries(file: InputFile, cells: Sequence[NumberedCell], reading: Reading) -> list[NumberedCell]:
    """A few entries that no text could hold are reported. Many mean that the list was misread."""
    refuse_sentences(file, [cell for _, cell in cells])
    possible, impossible = [], []
    for number, cell in cells:
        if not re.search(r"\w", cell):
            reading.skip(number, "without a word")
        elif NEVER_IN_TEXT.search(cell) or cell.count(" ") >= MAX_ENTRY_WORDS:
            impossible.append((number, cell))
        else:
            possible.append((number, cell))
    if len(impossible) > max(2, len(cells) / 10) or len(impossible) > len(possible):
        examples = ", ".join(f'"{cell}" in row {number}' for number, cell in impossible[:3])
        raise UserError(
            f"{file.name}: {len(impossible):,} of {len(cells):,} entries could never occur in a text, such as "
            f"{examples}. Choose another column, or leave only the words themselves in this one."
        )
    for number, _ in impossible:
        reading.skip(number, f'that no text could hold, such as "{impossible[0][1]}"')
    return possible


def refuse_sentences(file: InputFile, texts: Sequence[str]) -> None:
    sample = [text for text in texts[:500] if text.strip()]
    if 2 * sum(map(_is_sentence, sample)) > len(sample):
        problem = f"{file.name} seems to hold sentences, not a word list."
        remedy = " If the two files are swapped, give this one as the sentences. If it is a table, set "
        raise UserError(Message(problem, remedy, Mention("column"), " to the one with the words."))


def _is_sentence(text: str) -> bool:
    """A word with its example beside it is none."""
    opening = re.split(r"[,;](?! )|\t| [|#] ", text)[0]
    first_clause = re.split("[,;]", opening)[0]
    is_closed = re.search(r"[.!?][\"'”»)]*$", opening.rstrip())
    return bool(is_closed) and len(first_clause.split()) >= 3 and not opening.lstrip()[0].islower()
