"""Files with a row for each marked span, which become one rating for each rater and text."""

import re
from collections import defaultdict
from dataclasses import replace

from annotation.design.marked_texts import MarkedText, TextKey
from annotation.ratings_files.answers import MISSING, plain
from annotation.ratings_files.recipe import SPAN_ROLES, Recipe
from annotation.ratings_files.records import read_records
from annotation.ratings_files.repeats import Numbered
from annotation.ratings_files.slots import find_slots
from annotation.ratings_files.table import RatingsTable
from generation.errors import UserError
from generation.inputs.files.inputs import Reading
from generation.inputs.files.rows import Row
from generation.inputs.word_count import Span

QUESTION = "errors"


def holds_spans(table: RatingsTable, recipe: Recipe) -> bool:
    if any(recipe.columns.get(role, [""])[0] for role in ("marked", "start")):
        return True
    answered = {"answer", "winner"} & recipe.columns.keys() or table.has("answer") or table.has("winner")
    return not (answered or recipe.key) and (table.has("marked") or (table.has("start") and table.has("end")))


def read_spans(table: RatingsTable, recipe: Recipe, reading: Reading) -> tuple[Numbered, dict[TextKey, MarkedText]]:
    """A rater who marked nothing in a text has a row without a span."""
    names = {role: recipe.columns.get(role, [role * table.has(role)])[0] for role in SPAN_ROLES}
    places = {role: table.place(name) for role, name in names.items() if name}
    if "text" not in places or not ("marked" in places or {"start", "end"} <= places.keys()):
        raise UserError(
            f"{table.name} holds marked spans, which need the columns text and marked, or text, start and end. Name "
            "them, as in --column text=summary. Of an export, take ratings.csv, or marks.csv within its folder."
        )
    width = len(table.names)
    answered = replace(table, names=[*table.names, names["marked"] or names["start"]], rows=[])
    labels = {role: own for role, own in recipe.columns.items() if role not in SPAN_ROLES}
    [slot] = find_slots(answered, replace(recipe, columns=labels | {"answer": [str(width + 1)]}), reading)
    slot.question, columns = QUESTION, [place for own in slot.places.values() for place in own]
    answers: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in table.rows:
        answers[tuple(map(row.cell, columns))].append(row)

    marks = {}
    for first, *others in answers.values():
        text = MarkedText(first.cell(places["text"]))
        marked = text.numbers(span for row in (first, *others) if (span := _span(table.name, row, places, reading)))
        marks[first.number] = text, tuple(span for span, place in text.places.items() if place in marked)
        if different := next((row for row in others if row.cell(places["text"]) != text.text), None):
            raise _two_texts(table.name, different.number)
        answered.rows.append(Row(first.number, [*map(first.cell, range(width)), "yes" if marked else "no"]))
    reading.say("each span found by its words" if "marked" in places else "offsets that count from 0, without the end")

    numbered, texts = [], dict[TextKey, MarkedText]()
    for number, rating in read_records(answered, [slot], recipe, reading)[0]:
        text, spans = marks[number]
        if texts.setdefault((rating.comparison, rating.pair, rating.system), text) != text:
            raise _two_texts(table.name, number)
        numbered.append((number, rating._replace(marks=spans)))
    return numbered, texts


def _two_texts(name: str, number: int) -> UserError:
    return UserError(
        f"{name}, row {number}: an earlier row has another text for this pair and system. Check the columns."
    )


def _span(name: str, row: Row, places: dict[str, int], reading: Reading) -> Span | None:
    """Files count offsets in many ways, so where the marked words are given, the offset only tells repeats apart."""
    text, marked, *offsets = (row.cell(places[role]) if role in places else "" for role in SPAN_ROLES)
    start, end = (int(cell) if (cell := plain(own)).isdecimal() else None for own in offsets)
    if start is None and plain(marked) in MISSING:
        if odd := [cell for cell in offsets if plain(cell) not in (*MISSING, "-1")]:
            raise UserError(f'{name}, row {row.number}: "{odd[0][:40]}" is no offset into the text.')
        return None
    if not marked:
        if start is None or end is None or not start <= end <= len(text) + 1:
            raise UserError(
                f"{name}, row {row.number}: the span does not lie within its text of {len(text):,} characters."
            )
        return start, end
    # A selection that ran over the text's edge took a line break along, which some files spell out.
    marked = marked.removeprefix("\\n").removesuffix("\\n")
    found = [match.start() for match in re.finditer(f"(?={re.escape(marked)})", text)]
    if not found or (found[1:] and "start" not in places):
        problem = "stands more than once in its text; add --column start=…" if found else "is not in its text"
        raise UserError(f'{name}, row {row.number}: "{marked[:40]}" {problem}.')
    if found[1:] and start is None:
        reading.say("the first place of a span that has no offset and stands more than once in its text")
    nearest = min(found, key=lambda place: abs(place - (start or 0)))
    return nearest, nearest + len(marked)
