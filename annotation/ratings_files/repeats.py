"""Several rows for one rater's answer about one text: a change of mind, or a row for each error."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC

from dateutil import parser

from annotation.collecting.ratings import Rating
from annotation.ratings_files.answers import MISSING, is_point, plain
from annotation.ratings_files.recipe import Recipe
from annotation.ratings_files.table import RatingsTable
from generation.errors import UserError
from generation.inputs.files.inputs import Reading

Numbered = list[tuple[int, Rating]]  # each with the number of its row
# The first of these that a column's name holds. A task may have been set long before it was answered.
TIME_NAMES = ("submit|end|finish|record|complet|updat", "time|date|stamp|creat|start|when")
SECONDS_SINCE_1970 = re.compile(r"1(\d{9}(\d{3})?(\.\d+)?|(?P<grouped>\D\d{3}){3,4})")
DATE = re.compile(r".{0,30}(\d[-/.] ?\d\d?[-/.] ?\d|\d:\d\d).{0,30}")
DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.]")


def without_repeats(table: RatingsTable, ratings: Numbered, recipe: Recipe, reading: Reading) -> Numbered:
    given: dict[tuple[str, ...], Numbered] = defaultdict(list)
    for number, rating in ratings:
        own = given[rating.comparison, rating.pair, rating.annotator, rating.system, rating.question]
        if own and recipe.repeats is None:
            raise UserError(
                f"{table.name}, row {number}: {rating.annotator} already rated the {rating.system} text of "
                f"{rating.pair} in row {own[0][0]}. Map the column that tells them apart as pair, comparison or "
                "question; or count one of the two with --repeats first or --repeats last; or, if each row is an "
                "error, add them up with --repeats sum."
            )
        own.append((number, rating))
    if recipe.repeats == "sum":
        reading.say("each rater's rows about a text are added up")
        return [_added_up(table.name, own) for own in given.values()]
    if not (repeated := [own for own in given.values() if own[1:]]):
        return ratings
    _sort_by_time(table, repeated, recipe, reading)
    for own in repeated:
        kept = own.pop(0 if recipe.repeats == "first" else -1)
        for number, _ in own:
            reading.skip(number, "repeated")
        own[:] = [kept]
    _refuse_merged_choices(table.name, ratings := [own[0] for own in given.values()])
    return ratings


def _added_up(name: str, rows: Numbered) -> tuple[int, Rating]:
    for number, rating in rows:
        if not is_point(rating.answer):
            word = rating.answer[:40]
            raise UserError(
                f'{name}, row {number}: "{word}" cannot be added up. Give its weight with --value "{word}=-1".'
            )
    total = sum(float(rating.answer) for _, rating in rows)
    return rows[0][0], rows[0][1]._replace(answer=plain(f"{total:.9f}"))


def _sort_by_time(table: RatingsTable, repeated: list[Numbered], recipe: Recipe, reading: Reading) -> None:
    """Some exports come newest first."""
    if (place := _time_place(table, repeated, recipe)) is None:
        reading.say("repeats in the order of their rows")
        return
    reading.say(f"repeats in the order of {table.reference(place)}")
    cells = {row.number: row.cell(place) for row in table.rows}
    dates = [tuple(map(int, found.groups())) for cell in cells.values() if (found := DAY_AND_MONTH.match(cell))]
    ways = [way for way in (True, False) if all(both[way] <= 12 for both in dates)] if dates else [False]
    for own in repeated:
        orders = [_in_order(table.name, own, cells, day_first) for day_first in ways]
        if not orders or orders[0] != orders[-1]:
            raise UserError(
                f'{table.name}, row {own[0][0]}: in "{cells[own[0][0]]}" the day may come first or the month, and the '
                "order of the repeats depends on that. Write the dates as 2026-03-01."
            )
        own[:] = orders[0]


def _time_place(table: RatingsTable, repeated: list[Numbered], recipe: Recipe) -> int | None:
    """Of the columns of times, the first that tells some repeats apart."""
    if "time" in recipe.columns:
        return table.place(name) if (name := recipe.columns["time"][0]) else None
    named = [p for usual in TIME_NAMES for p, name in enumerate(table.names) if re.search(usual, name, re.IGNORECASE)]
    rows = {row.number: row for row in table.rows}
    for place in [*named, *[0] * bool(table.platform)]:  # a form's first column has a name in any language
        cells = [cell for cell in table.sample(place) if plain(cell) not in MISSING]
        is_time = bool(cells) and all(DATE.fullmatch(cell) or SECONDS_SINCE_1970.fullmatch(cell) for cell in cells)
        if is_time and any(len({rows[number].cell(place) for number, _ in own}) > 1 for own in repeated):
            return place
    return None


def _in_order(name: str, own: Numbered, cells: Mapping[int, str], day_first: bool) -> Numbered:
    def moment(numbered: tuple[int, Rating]) -> float:
        cell = cells[numbered[0]]
        try:
            if (seconds := SECONDS_SINCE_1970.fullmatch(cell)) and seconds["grouped"]:
                return float(re.sub(r"\D", "", cell))
            if re.fullmatch(r"\d+(\.\d+)?", cell):
                return float(cell)
            found = parser.parse(cell, dayfirst=day_first, tzinfos=_offset)
            return found.replace(tzinfo=found.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            raise UserError(
                f'{name}, row {numbered[0]}: "{cell[:40]}" is no time, so it is not known which repeat came last. '
                "Mend it, or go by the order of the rows with --column time=."
            ) from None

    return sorted(own, key=moment)


def _offset(zone: str | None, seconds: int | None) -> int:
    """A file's times are in one zone, so of its name only summer time matters."""
    return seconds or 3600 * bool(zone and (zone.endswith("DT") or zone in ("CEST", "EEST", "WEST", "BST")))


def _refuse_merged_choices(name: str, ratings: Numbered) -> None:
    """A system that comes twice may have met two others. Dropping one of its rows would join their votes."""
    rows: Counter[tuple[str, ...]] = Counter()
    for number, rating in ratings:
        if rating.answer in ("better", "worse", "tie"):
            rows[page := (rating.comparison, rating.pair, rating.annotator, rating.question)] += 1
            if rows[page] > 2:
                raise UserError(
                    f"{name}, row {number}: {rating.annotator} saw several match-ups of {rating.pair}, which are no "
                    "repeats. Map the column that tells them apart as a second pair column."
                )
