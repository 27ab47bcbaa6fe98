"""Word lists: a word a line, a table with a column of words, or rows of a lemma and its forms."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from generation.errors import UserError
from generation.inputs.files.cells import is_number, value_key
from generation.inputs.files.columns import (
    AS_A_TITLE,
    HOW_TO_KEEP,
    SET_HEADER,
    Column,
    Layout,
    find_layout,
    header_test,
)
from generation.inputs.files.entries import (
    MAX_ENTRY_LENGTH,
    NOTES,
    NumberedCell,
    clean_word,
    join_alternatives,
    possible_entries,
    refuse_sentences,
    without_notes,
)
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.limits import check_lines
from generation.inputs.files.rows import Row, is_grid, read_rows
from generation.inputs.files.separators import find_separator
from generation.inputs.files.workbooks import each_sheet
from generation.presentation.messages import Mention, Message

MAX_ENTRIES = 500_000
WORD_COLUMNS = (
    *("lemma", "lemmas", "lemmi", "headword", "headwords", "word", "words", "term", "terms", "parola", "parole"),
    *("termine", "termini", "vocabolo", "vocaboli", "entry", "word form", "wordform", "token", "vocabulary"),
)
COMMENT_LINE = re.compile(r"\s*(#(?![,;\t])|//|\|).*")
TITLE_WORDS = re.compile(r"\b(list[ae]?|word ?list|wortliste|words|parole|vocabulary|glossary|lexicon)\b", re.I)


def read_words(
    file: InputFile,
    reading: Reading,
    column: Column | None = None,
    header: bool | None = None,
    keep: Mapping[str, Sequence[str]] | None = None,
) -> list[str]:
    """The distinct entries, in the file's order. `column="all"` takes every cell."""
    entries: dict[str, None] = {}
    for sheet in each_sheet(file, file.sheet):
        for number, entry in possible_entries(file, _cells(sheet, column, header, keep or {}, reading), reading):
            if entry in entries:
                reading.skip(number, "repeated")
            entries[entry] = None
    if not 0 < len(entries) <= MAX_ENTRIES:
        raise UserError(f"{file.name} gives {len(entries):,} words; a lexicon needs from 1 to {MAX_ENTRIES:,}.")
    return list(entries)


def _cells(
    file: InputFile, column: Column | None, header: bool | None, keep: Mapping[str, Sequence[str]], reading: Reading
) -> list[NumberedCell]:
    asked = [name for name in [column, *keep] if name is not None and name != "all"]
    layout = _layout(file, header, asked, reading)
    if is_hunspell := _opens_with_count(layout):
        reading.skip(layout.body[0].number, "with the number of words")
        layout = Layout(file, None, layout.body[1:])
    if header is None and not layout.header:
        layout = _below_unusual_header(layout, reading)
    places = _word_places(layout, column, reading)
    if header is None and not layout.header and len(places) == 1:
        layout = _without_titles(layout, places[0], reading)
    if _ends_with_total(layout):
        reading.skip(layout.body[-1].number, "with a total")
        layout = Layout(file, layout.header, layout.body[:-1])

    rows = _filter(layout, keep, reading)
    cells = [(row.number, clean_word(row.cell(p))) for row in rows for p in places if row.cell(p) or len(places) == 1]
    if long := [number for number, cell in cells if len(cell) > MAX_ENTRY_LENGTH]:
        refuse_sentences(file, [cell for _, cell in cells])
        raise UserError(
            f"{file.name}, row {long[0]}: an entry is longer than {MAX_ENTRY_LENGTH} characters. "
            "Check that this is a word list, or choose another column."
        )
    return [(number, join_alternatives(cell)) for number, cell in without_notes(cells, is_hunspell, reading)]


def read_forms(file: InputFile, reading: Reading) -> dict[str, list[str]]:
    """By lower-case lemma. Each row has a lemma and then forms, unless a header names the two columns."""
    layout = _layout(file, None, ["form", "forma"], reading)
    if layout.width < 2:
        raise UserError(f"{file.name} has one column. A table of forms needs a lemma and a form in each row.")
    lemma = (layout.known_places(("lemma", "headword")) or [0])[0]
    places = layout.known_places(("form", "forms", "forma", "word form", "word")) or layout.text_places()
    forms: dict[str, list[str]] = {}
    for row in layout.body:
        cells = [row.cell(place) for place in places] if layout.header else row.cells[1:]
        words = (clean_word(word) for cell in cells for word in re.split("[,;]", cell))
        forms.setdefault(clean_word(row.cell(lemma)).lower(), []).extend(w for w in words if w and not is_number(w))
    return forms


def read_families(file: InputFile) -> dict[str, list[str]]:
    """The forms in a list whose lines read "boil boils boiled". Any other list has none."""
    if is_grid(file) or not _are_families(_first_lines(file)):
        return {}
    return read_forms(file, Reading())


def _layout(file: InputFile, header: bool | None, asked: Sequence[Column], reading: Reading) -> Layout:
    is_header = header_test(WORD_COLUMNS, asked)
    if not is_grid(file):
        check_lines(file)
    if not (asked or is_grid(file)):  # before their commas are taken for separators
        refuse_sentences(file, _first_lines(file))
    layout, paths = find_layout(file, _rows(file, is_header, reading), is_header, header, reading), set(map(str, asked))
    return layout.unfolded(lambda path, _: path in paths) if any("." in path for path in paths) else layout


def _rows(file: InputFile, is_header: Callable[[Row], bool], reading: Reading) -> list[Row]:
    if is_grid(file):
        return read_rows(file, None, reading)
    lines = file.text.split("\n")
    bare = _without_comments(lines)
    tidied, blanks = InputFile(file.name, sheet=file.sheet, typed="\n".join(_tabbed(bare))), Reading()
    rows = read_rows(tidied, find_separator(tidied, is_header), blanks)
    reading.say_encoding(file)
    for number in blanks.skipped["empty"]:
        reading.skip(number, "with a comment" if COMMENT_LINE.fullmatch(lines[number - 1]) else "empty")
    return rows


def _first_lines(file: InputFile) -> list[str]:
    return _without_comments(file.text[:100_000].split("\n")[:500])


def _without_comments(lines: list[str]) -> list[str]:
    """In a list a comment may follow a word. In a table the same marks belong to their cell."""
    lines = ["" if COMMENT_LINE.fullmatch(line) else line for line in lines]
    bare = [NOTES["comments"].sub("", line) for line in lines]
    sample = [line.strip() for line in bare[:500] if line.strip()]
    is_table = 2 * sum(bool(re.search('[,;\t]|^"', line)) for line in sample) >= len(sample)
    return lines if is_table else bare


def _tabbed(lines: list[str]) -> list[str]:
    """Without bullets, and with a tab in "house 1520", "1. house", "go goes went" and the Italian "casa: :s.f."."""
    lines = [re.sub(r"^\s*[-*•]\s+", "", line).replace(": :", "\t").strip(" ") for line in lines]
    filled = [line for line in lines if line.strip()]
    if 2 * sum(bool(re.search("[,;\t]", line)) for line in filled) < len(filled):  # a list, and not a table
        lines = [join_alternatives(line) if re.search("[,;] ", line) else line for line in lines]
    is_one_line = len(filled) == 1 and len(filled[0].split()) > 3 and not re.search("[,;\t]", filled[0])
    if is_one_line or _are_families(filled):
        return [line.replace(" ", "\t") for line in lines]
    for gap in (r"^([^,;\t]*\S) +(\d[\d.]*)$", r"^(\d+[.)]?) +([^,;\t]+)$"):
        # Only where nearly every line has a number: "type 2" is an entry.
        if 5 * sum(bool(re.match(gap, line)) for line in filled) >= 4 * len(filled):
            return [re.sub(gap, r"\1\t\2", line) for line in lines]
    return lines


def _are_families(lines: list[str]) -> bool:
    """Whether most lines of several words hold a word and its forms, which begin as it does."""
    sample = [line.lower() for line in lines[:500] if line.strip()]
    several = [words for line in sample if len(words := line.split()) > 1 and not re.search("[,;\t]", line)]
    alike = sum(2 * sum(word[:3] == first[:3] for word in others) > len(others) for first, *others in several)
    return alike > 1 and 2 * alike > len(several) and 4 * len(several) > len(sample)


def _opens_with_count(layout: Layout) -> bool:
    """As a Hunspell dictionary does."""
    first, *others = layout.body[:200]
    is_count = bool(others) and len(first.cells) == 1 and first.cells[0].isdecimal()
    return is_count and (layout.file.suffix == ".dic" or any("/" in row.cells[0] for row in others))


def _below_unusual_header(layout: Layout, reading: Reading) -> Layout:
    """A first row with capitals in every cell, above columns that have none, names them."""
    first, *others = layout.body[:200]
    is_header = len(first.cells) > 1 and len(others) > 1 and all(cell[:1].isupper() for cell in first.cells)
    for place, name in enumerate(first.cells):
        in_that_case = str.isupper if name.isupper() else str.istitle
        is_header = is_header and 10 * sum(in_that_case(row.cell(place)) for row in others) < len(others)
    if not is_header:
        return layout
    reading.say(Message(f"header in row {first.number}", HOW_TO_KEEP))
    return Layout(layout.file, first, layout.body[1:])


def _word_places(layout: Layout, column: Column | None, reading: Reading) -> list[int]:
    places = layout.text_places()
    if column == "all" or (column is None and len(layout.body) == 1 and not layout.header):
        reading.say("every cell")
        return places
    if column is not None:
        place = layout.place(column)
    elif known := layout.known_places(WORD_COLUMNS):
        place = known[0]
    elif (
        places
        and not _holds_tags(layout, places[0])
        and all(_describes(layout, places[0], other) for other in places[1:])
    ):
        place = places[0]
    else:
        problem = f"{layout.file.name}: it is not clear which column holds the words."
        choices = ", ".join(map(layout.label, places[:8])) or "1"
        values = f' to its name or number ({choices}), or to "all" if every cell is a word.'
        raise UserError(Message(problem, " Set ", Mention("column"), values))
    if layout.width > 1:
        reading.say(f"column {layout.label(place)}")
    return [place]


def _holds_tags(layout: Layout, place: int) -> bool:
    return layout.header is not None and layout.header.cell(place).casefold() in ("pos", "tag", "level", "cefr", "type")


def _describes(layout: Layout, word: int, other: int) -> bool:
    """Whether a column holds tags or forms of the words, rather than more words."""
    pairs = [(row.cell(word).lower(), row.cell(other).lower()) for row in layout.body[:500] if row.cell(other)]
    if len({cell for _, cell in pairs}) * 2 <= len(pairs) or (other > word + 1 and len(pairs) < 20):
        return True
    return sum("." in cell or cell[0] in "-–¨" or cell[:2] == entry[:2] for entry, cell in pairs) * 2 > len(pairs)


def _without_titles(layout: Layout, place: int, reading: Reading) -> Layout:
    """A first line is dropped only if it says that it is a title. One that merely stands out gets a question."""
    body = layout.body
    while len(body) > 3 and len(layout.body) - len(body) < 3 and _is_title(body, place):
        reading.skip(body[0].number, AS_A_TITLE)
        body = body[1:]
    first, *others = (row.cell(place) for row in body[:200])
    is_longer = len(others) > 2 and first.count(" ") > 1 + max(other.count(" ") for other in others)
    has_capitals = first[:1].isupper() and len(others) >= 10 and not any(other[:1].isupper() for other in others)
    if (is_longer and first[0].isupper()) or (has_capitals and layout.file.suffix != ".txt"):
        problem = f'{layout.file.name}: "{first}" in row {body[0].number} may be a header or a word. '
        raise UserError(Message(problem, SET_HEADER))
    return Layout(layout.file, None, body)


def _is_title(rows: list[Row], place: int) -> bool:
    text = rows[0].cell(place)
    is_apart = rows[1].number > rows[0].number + 1 and rows[3].number - rows[1].number < 4
    return text.endswith(":") or (" " in text and text[0].isupper() and (is_apart or bool(TITLE_WORDS.search(text))))


def _ends_with_total(layout: Layout) -> bool:
    """A list may hold the word "total" itself, so the row must hold the sum of a column."""
    *rows, last = layout.body
    return any(cell.casefold() in ("total", "totale", "sum") for cell in last.cells) and any(
        cell.isdecimal() and int(cell) == sum(int(row.cell(place)) for row in rows if row.cell(place).isdecimal())
        for place, cell in enumerate(last.cells)
    )


def _filter(layout: Layout, keep: Mapping[str, Sequence[str]], reading: Reading) -> list[Row]:
    rows = layout.body
    for column, wanted in keep.items():
        place = 1 if column == "pos" and not layout.header and layout.width > 1 else layout.place(column)
        cells = set(layout.values(place))
        matching = {value: {cell for cell in cells if _has_tag(cell, value)} for value in wanted}
        passing = set().union(*matching.values())
        reason = Message("by ", Mention("keep", f"keep.{column}"))
        for row in rows:
            if row.cell(place) not in passing:
                reading.skip(row.number, reason)
        rows = [row for row in rows if row.cell(place) in passing]
        if not rows:
            tags = Counter(tag for cell in layout.values(place) for tag in re.split(r"\s*[,;/]\s*", cell))
            problem = f"{layout.file.name}: no row has {column} = {', '.join(wanted)}."
            held = " | ".join(tag for tag, _ in tags.most_common(15))
            raise UserError(Message(problem, " Set ", Mention("keep"), f" to some of what that column holds: {held}"))
        if unused := [value for value in wanted if not matching[value]]:
            reading.say(f"no row has {column} = {', '.join(unused)}")
    return rows


def _has_tag(cell: str, wanted: str) -> bool:
    """A cell may list several tags. An abbreviation covers its refinements: "v." has "v.tr." but not "avv."."""
    cell, wanted = unicodedata.normalize("NFKC", cell).casefold(), value_key(wanted)
    abbreviated = any(tag.startswith(wanted + ".") for tag in re.split(r"[\s,;/]+", cell))
    return abbreviated or wanted in map(value_key, (cell, *re.split("[,;/|#]", cell)))
