"""From a table's cells to ratings, each with the number of its row."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

from annotation.collecting.ratings import Rating
from annotation.ratings_files.answers import MISSING, WORDS, Vocabulary, plain
from annotation.ratings_files.recipe import LABELS, Recipe
from annotation.ratings_files.repeats import Numbered, without_repeats
from annotation.ratings_files.slots import Slot
from annotation.ratings_files.table import RatingsTable
from annotation.ratings_files.winners import Choice, as_ratings
from generation.errors import UserError
from generation.inputs.files.cells import value_key
from generation.inputs.files.inputs import Reading
from generation.inputs.files.limits import MAX_ROWS
from generation.inputs.files.rows import Row
from generation.presentation.formats import unguard
from generation.spec import MAX_TEXT_LENGTH

POSITIONS = (
    {str(position): position for position in range(1, 6)}
    | dict.fromkeys(("s1", "a", "left", "first"), 1)
    | dict.fromkeys(("s2", "b", "right", "second"), 2)
)
NO_POSITION = 0  # something else stands in that column
NO_ID = re.compile(r"NaN|#N/A|#[A-Z/0]+[!?]")
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
# Names stand in every table and figure. An id does not, and may be a whole text.
MAX_LABEL_LENGTHS = {
    **dict.fromkeys(["comparison", "system", "question"], 500),
    **dict.fromkeys(["pair", "annotator", "cluster"], MAX_TEXT_LENGTH),
}


def read_records(table: RatingsTable, slots: Sequence[Slot], recipe: Recipe, reading: Reading) -> tuple[Numbered, int]:
    """The ratings, and how many answers are missing."""
    vocabulary = Vocabulary(recipe)
    translate = cache(vocabulary.translate)
    filled = _filled_labels(table, slots)
    ratings: Numbered = []
    choices, missing = [], 0
    for index, row in enumerate(table.rows, 1):
        for slot in slots:
            answer = translate(cell := row.cell(slot.place))
            if "answer" in slot.fixed:  # a column for each option, true where it was ticked
                answer = translate(slot.fixed["answer"]) if answer in ("true", "1", "on", "x") else None
            elif answer is None and (cell or _was_asked(slot, row)):
                missing += 1
            if answer is None:
                continue
            labels = _labels(slot, row, index, recipe.baseline)
            if empty := [role for role in (*slot.needed, *filled) if not labels[role]]:
                raise UserError(
                    f"{table.name}, row {row.number}: {empty[0]} is empty or NaN. Fill it in or remove the row."
                )
            position, question = _position(labels["position"]), labels["question"] or slot.question
            comparison, pair, annotator, system = (labels[role] for role in Rating._fields[:4])
            rating = Rating(comparison, pair, annotator, system, position, question, answer, labels["cluster"])
            if slot.is_winner:
                choices.append(Choice(row.number, rating, labels["first"], labels["second"]))
            else:
                ratings.append((row.number, rating._replace(answer=WORDS[answer]) if answer in WORDS else rating))
        if len(ratings) + len(choices) > MAX_ROWS:
            raise UserError(f"{table.name} holds more than {MAX_ROWS:,} answers. Choose fewer rows or columns.")
    pairs = {rating.pair for _, rating in ratings}
    if alike := next((pair for pair in sorted(pairs) if f"{pair}.0" in pairs), None):
        reading.say(f'ids are text, so "{alike}" and "{alike}.0" are two pairs')
    if vocabulary.labelled:
        reading.say(f'points from labels such as "{vocabulary.labelled[:40]}"')
    ratings = _one_spelling(table.name, ratings + as_ratings(table.name, choices, reading), recipe)
    _check_lengths(table.name, ratings)
    _check_clusters(table.name, ratings)
    return _with_sound_positions(without_repeats(table, ratings, recipe, reading), reading), missing


def _was_asked(slot: Slot, row: Row) -> bool:
    """An empty cell is no missing answer in a column for each item or rater, or in a row that names no text."""
    places = (place for role in slot.needed for place in slot.places.get(role, ()))
    return not {"pair", "annotator"} & slot.fixed.keys() and all(map(row.cell, places))


def _filled_labels(table: RatingsTable, slots: Sequence[Slot]) -> list[str]:
    """A comparison or a question may be left out, but then everywhere."""
    return [
        role
        for role in ("comparison", "question")
        if any(row.cell(place) for place in slots[0].places.get(role, ()) for row in table.rows)
    ]


def _labels(slot: Slot, row: Row, index: int, baseline: str) -> dict[str, str]:
    labels = dict.fromkeys(LABELS, "") | slot.fixed
    for role, places in slot.places.items():
        if places:
            parts = [_label(row.cell(place)) for place in places]
            labels[role] = " / ".join(filter(None, [*parts, labels[role]]))
        elif role in ("pair", "annotator"):
            labels[role] = labels[role] or f"#{index}"
        elif role == "system":
            labels[role] = labels[role] or baseline
    return labels


@lru_cache(10_000)
def _label(cell: str) -> str:
    """A formula that failed, or pandas, may have left its mark where an id should be."""
    return "" if NO_ID.fullmatch(cell) else " ".join(unguard(cell).translate(FULL_WIDTH).split())


def _position(label: str) -> int | None:
    if not label:
        return None
    return POSITIONS.get(label) or POSITIONS.get(plain(label), None if plain(label) in MISSING else NO_POSITION)


def _check_lengths(name: str, ratings: Numbered) -> None:
    for number, rating in ratings:
        for role, limit in MAX_LABEL_LENGTHS.items():
            if (length := len(getattr(rating, role))) > limit:
                raise UserError(
                    f"{name}, row {number}: the {role} has {length:,} characters; the limit is {limit:,}. "
                    f"Shorten it, or check which column names the {role}."
                )


def _check_clusters(name: str, ratings: Numbered) -> None:
    clusters: dict[tuple[str, str], str] = {}
    for number, rating in ratings:
        if clusters.setdefault((rating.comparison, rating.pair), rating.cluster) != rating.cluster:
            raise UserError(
                f"{name}, row {number}: {rating.pair} is in two clusters. A cluster is a group of whole pairs, such as "
                "those of one source. If the column means something else, add --column cluster=."
            )


def _with_sound_positions(ratings: Numbered, reading: Reading) -> Numbered:
    """A position is a text's place on a page. A column of that name may instead hold its place in a list."""
    placed = [rating for _, rating in ratings if rating.position is not None]
    systems = len({rating.system for rating in placed})
    pages = Counter((r.comparison, r.pair, r.annotator, r.question, r.position) for r in placed)
    fits = {rating.position for rating in placed} <= set(range(1, max(2, systems) + 1))
    if fits and (systems > 2 or all(count == 1 for count in pages.values())):
        return ratings
    reading.say("the position column does not say where a text stood on its page, so it is not used")
    return [(number, rating._replace(position=None)) for number, rating in ratings]


def _one_spelling(name: str, ratings: Numbered, recipe: Recipe) -> Numbered:
    """Names that differ in case are one name. Ids are text, but two raters who differ only so may be one person."""
    spellings: dict[tuple[str, str], str] = {}

    @cache
    def first_spelling(role: str, label: str) -> str:
        return spellings.setdefault((role, label.casefold() if role == "annotator" else value_key(label)), label)

    unified = []
    for number, (comparison, pair, annotator, system, position, question, answer, cluster, *_) in ratings:
        rater = annotator if recipe.rater_case == "keep" else first_spelling("annotator", annotator)
        if rater != annotator and recipe.rater_case is None:
            raise UserError(
                f'{name}, row {number}: "{rater}" and "{annotator}" may be one person. '
                "Add --rater-case merge if they are, or --rater-case keep if they are two."
            )
        comparison, system = first_spelling("comparison", comparison), first_spelling("system", system)
        question = first_spelling("question", question)
        unified.append((number, Rating(comparison, pair, rater, system, position, question, answer, cluster)))
    return unified
