"""A recipe for a table whose columns are unknown. Names suggest recipes, and the ratings that each gives decide."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from annotation.collecting.ratings import Rating
from annotation.ratings_files.answers import WORDS, Vocabulary, is_point
from annotation.ratings_files.names import RATER, bare, usual_places
from annotation.ratings_files.recipe import Recipe
from annotation.ratings_files.records import read_records
from annotation.ratings_files.slots import find_slots
from annotation.ratings_files.table import RatingsTable
from annotation.ratings_files.winners import outcome_by_side
from generation.errors import UserError
from generation.inputs.files.inputs import Reading
from generation.inputs.files.paths import nested_in

NO_ANSWER = re.compile(
    r"|unnamed.*|position|order|trial|turn|round|batch|age|rt|trust|tainted|gold|.*(id|idx|index|time|duration|seconds)|"
    r".*(length|count|z ?score|mean|average|std)|(n|no|num|number|list|dupl)( .*)?|.* (gold|number)"
)
BASELINE_NAME = re.compile(r"base|ref|orig|control|old|vanilla|human", re.IGNORECASE)
MOST_TRIES, ITEMS_TRIED = 60, 100
Columns = dict[str, list[str]]


def guess_recipe(table: RatingsTable, given: Recipe) -> Recipe | None:
    """The first that fits the table, if any does. What was given stays, as far as the table has those columns."""
    for guess in islice(_candidates(table, given), MOST_TRIES):
        tried = _some_items(table, guess.columns["pair"][0])
        try:
            ratings = [r for _, r in read_records(tried, find_slots(tried, guess, Reading()), guess, Reading())[0]]
        except UserError:
            continue
        if _fits(ratings):
            systems = list(dict.fromkeys(rating.system for rating in ratings))
            if guess.baseline.casefold() in map(str.casefold, systems):
                return guess
            return replace(guess, baseline=next(filter(BASELINE_NAME.match, systems), systems[0]))
    return None


def _fits(ratings: list[Rating]) -> bool:
    """Systems share their items, raters come back, and an answer is no mere property of the item or the system."""
    systems, raters, items = defaultdict(set), defaultdict(set), defaultdict(set)
    answers: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for rating in ratings:
        systems[rating.pair].add(rating.system)
        raters[rating.pair, rating.system].add(rating.annotator)
        items[rating.annotator].add(rating.pair)
        for role in ("pair", "system"):
            answers[rating.question, role, getattr(rating, role)].add(rating.answer)
    varying = {key[:2] for key, own in answers.items() if len(own) > 1}
    is_shared = 2 * sum(len(own) > 1 for own in systems.values()) > len(systems) > 1
    # Where each row is its own rater, a text with several rows shows that the raters' column was missed.
    is_anonymous = all(rater.startswith("#") for rater in items)
    come_back = (
        all(len(own) == 1 for own in raters.values()) if is_anonymous else any(len(o) > 1 for o in items.values())
    )
    return is_shared and come_back and len(varying) == 2 * len({rating.question for rating in ratings})


def _some_items(table: RatingsTable, pair: str) -> RatingsTable:
    """With all their rows, which a file that is sorted by system has far apart."""
    place = table.place(pair) if table.has(pair) else None
    if place is None:
        return replace(table, rows=table.rows[:ITEMS_TRIED])
    items = set(islice(dict.fromkeys(row.cell(place) for row in table.rows), ITEMS_TRIED))
    return replace(table, rows=[row for row in table.rows if row.cell(place) in items][:20_000])


def _candidates(table: RatingsTable, given: Recipe) -> Iterator[Recipe]:
    said = {role: list(names) for role, names in given.columns.items() if all(_exists(table, n) for n in names)}
    if any(not holds_values(table, table.place(name)) for name in said.get("answer", ()) if table.has(name)):
        del said["answer"]

    def named(role: str) -> list[list[str]]:
        usual = [[table.reference(p)] for p in usual_places(role, table.names) if holds_values(table, p)]
        return [said[role]] if role in said else usual[:4] or [[""]]

    roles = ("pair", "annotator", "system", "first", "second", "question")
    for chosen in product(*map(named, roles)):
        columns = said | dict(zip(roles, chosen, strict=True))
        used = [name for names in columns.values() for name in names if name]
        if len(set(used)) < len(used):
            continue
        columns = {role: own for role, own in columns.items() if own != [""] or role in roles[:3] or role in said}
        if given.key or said.keys() & {"answer", "winner"}:
            yield replace(given, columns=columns)
        else:
            free = [place for place in range(len(table.names)) if table.reference(place) not in used]
            yield from (replace(given, columns=own, across=across) for own, across in _answered(table, columns, free))


def _answered(table: RatingsTable, columns: Columns, free: list[int]) -> Iterator[tuple[Columns, str]]:
    """The columns with those of the answers, and what several of them are."""
    free = [p for p in free if not NO_ANSWER.fullmatch(bare(table.names[p])) and table.names[p] == table.reference(p)]
    free = [p for p in free if not table.platform or table.platform.is_answer(table.names[p])]
    if "first" in columns and "second" in columns:
        first, second = columns["first"][0], columns["second"][0]
        others = {role: names for role, names in columns.items() if role not in ("system", "first", "second")}
        answers = [table.names[place] for place in free if holds_answers(table, place)]
        # Beside team1 and team2, quality1 and quality2 are their scores.
        stems = [name[:-1] for name in answers if name[-1] == first[-1] and name[:-1] + second[-1] in answers]
        if first[:-1] == second[:-1] and (stems := [s for s in stems if not re.fullmatch(f"({RATER}) ?", bare(s))]):
            yield others | {"system": [first[:-1] + "{n}"], "answer": [stem + "{n}" for stem in stems]}, "question"
        systems = {cell.casefold() for side in (first, second) for cell in table.sample(table.place(side))}
        if winners := [table.names[place] for place in free if _holds_winners(table, place, systems)]:
            yield others | {"first": [first], "second": [second], "winner": winners}, "question"
        return
    columns = {role: names for role, names in columns.items() if role not in ("first", "second")}
    free = [p for p in free if holds_answers(table, p) and _varies(table, p, columns)]
    names = ["answer"] if table.has("answer") and table.place("answer") in free else [table.names[p] for p in free]
    # Answers in a list are those of several raters, whose names may stand beside them.
    in_list = re.compile(r"(?<=\.)\d+(?=\.|$)")
    listed = list(dict.fromkeys(in_list.sub("{n}", name, count=1) for name in names))
    if names and columns["annotator"] != [""] and in_list.search(columns["annotator"][0]):
        yield (
            columns | {"annotator": [in_list.sub("{n}", columns["annotator"][0], count=1)], "answer": listed},
            "question",
        )
    elif columns["annotator"] == [""] and len(listed) < len(names):
        if len({name.partition("{n}")[0] for name in listed if re.search(r"\{n\}\.", name)}) < 2:  # of one panel
            yield (
                _without(columns, "annotator") | {"answer": [n.replace("{n}", "{annotator}") for n in listed]},
                "question",
            )
    elif columns["annotator"] == [""] and names[1:] and len({re.sub(r"\d+$", "", name) for name in names}) == 1:
        yield _without(columns, "annotator") | {"answer": names}, "annotator"
    elif columns["system"] == [""] and names[1:] and any(map(BASELINE_NAME.match, names)):
        yield _without(columns, "system") | {"answer": names}, "system"
    elif names:
        yield columns | {"answer": names}, "question"


def _without(columns: Columns, role: str) -> Columns:
    return {other: names for other, names in columns.items() if other != role}


def _varies(table: RatingsTable, place: int, columns: Columns) -> bool:
    """A number that is the same for all of an item's rows, or a system's, describes that and is no answer."""
    for name in (columns[role][0] for role in ("pair", "annotator", "system")):
        if name and table.has(name):
            rows = _some_items(table, name).rows
            groups = {row.cell(table.place(name)) for row in rows}
            if len({(row.cell(table.place(name)), row.cell(place)) for row in rows}) == len(groups) <= len(rows) / 2:
                return False
    return True


def _exists(table: RatingsTable, name: str) -> bool:
    return not name or "{" in name or table.has(name)


def holds_values(table: RatingsTable, place: int) -> bool:
    cells = table.sample(place)
    return bool(cells) and not any(map(nested_in, cells[:20]))


def _answers(table: RatingsTable, place: int) -> list[str]:
    return list(filter(None, map(Vocabulary(Recipe()).translate, table.sample(place))))


def holds_answers(table: RatingsTable, place: int) -> bool:
    answers = _answers(table, place)
    fitting = [answer for answer in answers if answer in WORDS or (is_point(answer) and abs(float(answer)) <= 100)]
    return bool(answers) and len(fitting) >= 0.8 * len(answers)


def _holds_winners(table: RatingsTable, place: int, systems: set[str]) -> bool:
    answers = _answers(table, place)
    fitting = [answer for answer in answers if answer in systems or outcome_by_side(answer)]
    return 2 * len(fitting) > len(answers) and not re.search("wors[et]|loser", bare(table.names[place]))
