"""Which columns hold answers, and where each finds its pair, rater, system and question."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from annotation.ratings_files.key import read_key
from annotation.ratings_files.names import usual_places
from annotation.ratings_files.recipe import LABELS, Recipe
from annotation.ratings_files.table import NoSuchColumn, RatingsTable
from annotation.spec import MAX_QUESTIONS
from generation.errors import UserError, suggest
from generation.inputs.files.inputs import Reading
from generation.inputs.files.paths import nested_in

PLACEHOLDER = re.compile(r"\{(\w+)\}")
PLACEHOLDERS = (*LABELS, "answer", "n", "m")
OTHER_NAME = {"first": "left", "second": "right"}


@dataclass
class Slot:
    """A column of answers. A label is the same all the way down (`fixed`), or stands in other columns (`places`)."""

    place: int
    is_winner: bool
    question: str  # if nothing else names it
    fixed: dict[str, str] = field(default_factory=dict)
    places: dict[str, list[int]] = field(default_factory=dict)  # no place: the file has no such column

    @property
    def needed(self) -> tuple[str, ...]:
        return ("pair", "annotator", "first", "second") if self.is_winner else ("pair", "annotator", "system")


def find_slots(table: RatingsTable, recipe: Recipe, reading: Reading) -> list[Slot]:
    slots = list(_keyed(table, recipe, reading) if recipe.key else _named(table, recipe, reading))
    if nested := [slot.place for slot in slots if any(map(nested_in, table.sample(slot.place)[:20]))]:
        raise NoSuchColumn(f"{table.name}: {table.reference(nested[0])} holds lists or objects, and not answers.")
    if len({slot.place for slot in slots}) < len(slots):
        raise UserError(f"{table.name}: a column of answers is given twice. Name each once.")
    taken = {slot.place for slot in slots}
    for slot in slots:
        _place_given(slot, table, recipe)
        taken.update(place for places in slot.places.values() for place in places)
    for slot in slots:
        _place_others(slot, table, taken)
    if slots and "question" not in recipe.columns and _follows_the_texts(table, slots[0]):
        reading.say('the column "question" differs from item to item, so it is not taken for what was asked')
        for slot in slots:
            slot.places.pop("question", None)
    lacking = [role for slot in slots for role in slot.needed if role not in slot.fixed and role not in slot.places]
    if lacking := list(dict.fromkeys(lacking if slots else [*_absent(table, recipe), "answer"])):
        raise NoSuchColumn(f"{table.name} has no column named {' or '.join(lacking)}.")

    labels = dict.fromkeys(place for slot in slots for places in slot.places.values() for place in places)
    reading.say(f"columns {_some(table, [*labels, *(slot.place for slot in slots)])}")
    return slots


def _absent(table: RatingsTable, recipe: Recipe) -> list[str]:
    needed = ("pair", "system") if table.platform else ("pair", "annotator", "system")
    return [role for role in needed if role not in recipe.columns and not table.has(role)]


def _keyed(table: RatingsTable, recipe: Recipe, reading: Reading) -> Iterator[Slot]:
    assert recipe.key is not None
    if "answer" in recipe.columns or "winner" in recipe.columns:
        raise UserError("The key says which columns hold the answers, so leave out --column answer and winner.")
    for place, labels in read_key(recipe.key, table, reading):
        yield Slot(place, "first" in labels, "rating", labels)


def _named(table: RatingsTable, recipe: Recipe, reading: Reading) -> Iterator[Slot]:
    given = [(role, name) for role in ("answer", "winner") for name in recipe.columns.get(role, ()) if name]
    if not given and table.has("answer"):
        yield Slot(table.place("answer"), False, "answer")
    elif not given and table.has("winner"):
        yield Slot(table.place("winner"), True, "preferred")
    for role, name in given:
        if PLACEHOLDER.search(name) and not table.has(name):
            question = PLACEHOLDER.sub("", _last_key(table, name)).strip("_.- ") or "rating"
            for place, labels in _matches(table, name, reading):
                yield Slot(place, role == "winner", question, labels)
            continue
        place = table.place(name)
        heading = name if table.has(name) else table.names[place] or name
        if len({_last_key(table, other) for _, other in given}) == len(given):
            heading = _last_key(table, heading)
        if len(given) == 1 and recipe.across == "question":
            yield Slot(place, role == "winner", heading)
        else:
            yield Slot(place, role == "winner", "rating", {recipe.across: heading})


def _last_key(table: RatingsTable, name: str) -> str:
    """A path's question is named after its last key: natural, for Answer.taskAnswers.0.natural."""
    parts = name.split(".")
    is_path = any(table.has(".".join(parts[:end])) for end in range(1, len(parts)))
    keys = [part for part in parts if not (part.isdecimal() or PLACEHOLDER.fullmatch(part))]
    return keys[-1] if is_path and keys else name


def _matches(table: RatingsTable, pattern: str, reading: Reading) -> list[tuple[int, dict[str, str]]]:
    """A placeholder stops at "_" and ".", so that rating_{annotator} does not take rating_1_zscore."""
    parts = PLACEHOLDER.split(pattern)
    words, roles = parts[::2], parts[1::2]
    for role in roles:
        if role not in PLACEHOLDERS:
            raise UserError(f"{pattern}: there is no placeholder {{{role}}}. {suggest(role, PLACEHOLDERS)}")
    if len(roles) > 4 or not all(words[1:-1]):
        raise UserError(f"{pattern}: give up to four placeholders, with something between each two.")
    strict, loose = (re.compile(gap.join(map(re.escape, words)), re.IGNORECASE) for gap in ("([^_.]+?)", ".+?"))
    matches, near = [], []
    for place, name in enumerate(table.names):
        if table.platform and not table.platform.is_answer(name):
            continue
        if match := strict.fullmatch(name[:100]):
            matches.append((place, dict(zip(roles, match.groups(), strict=True))))
        elif loose.fullmatch(name[:100]):
            near.append(place)
    if not matches:
        raise NoSuchColumn(f"{table.name} has no column named like {pattern}.")
    if near:
        reading.say(f"{pattern} leaves out {_some(table, near)}")
    return matches


def _place_given(slot: Slot, table: RatingsTable, recipe: Recipe) -> None:
    """With answer=score{n}, system=model{n} is the column that has the same n."""
    for role in LABELS:
        if role in recipe.columns:
            names = [PLACEHOLDER.sub(lambda m: slot.fixed.get(m[1], m[0]), name) for name in recipe.columns[role]]
            slot.places[role] = [table.place(name) for name in names if name]


def _place_others(slot: Slot, table: RatingsTable, taken: set[int]) -> None:
    """A label that nobody has mentioned is in the column of its own name, or where the platform keeps it."""
    optional = ["comparison", "question", "cluster", *([] if slot.is_winner else ["position"])]
    for role in (*slot.needed, *optional):
        if role in slot.places or (role in slot.fixed and role != "question"):
            continue
        names = [role, OTHER_NAME.get(role, role)]
        if role == "annotator" and table.platform:
            names += table.platform.raters
            slot.places[role] = []
        if role in ("annotator", "system") and table.joined_by == "file" and _is_only_gap(role, slot, table):
            names.append("file")
        if free := [table.place(name) for name in names if table.has(name) and table.place(name) not in taken]:
            slot.places[role] = free[:1]


def _is_only_gap(role: str, slot: Slot, table: RatingsTable) -> bool:
    """Several files are raters if they name their systems, and the reverse, unless a column may name them too."""
    other = "system" if role == "annotator" else "annotator"
    is_known = slot.is_winner or other in slot.places or other in slot.fixed or table.has(other)
    return is_known and not set(usual_places(role, table.names)) - {0}


def _follows_the_texts(table: RatingsTable, slot: Slot) -> bool:
    """A question that was asked comes back for many items. One that was rated, or answered by the systems, does not."""
    if not (slot.places.get("question") and slot.places.get("pair")):
        return False
    [question], asked = slot.places["question"], defaultdict(set)
    text = [place for role in ("comparison", "pair", "system") for place in slot.places.get(role, ())]
    for row in table.rows:
        asked[tuple(map(row.cell, text))].add(row.cell(question))
    questions = len(set().union(*asked.values()))
    items = len({tuple(map(row.cell, slot.places["pair"])) for row in table.rows})
    return all(len(own) == 1 for own in asked.values()) and questions > max(1, min(MAX_QUESTIONS, items // 2))


def _some(table: RatingsTable, places: Sequence[int]) -> str:
    names = ", ".join(table.reference(place)[:40] for place in places[:10])
    return names if len(places) <= 10 else f"{names} and {len(places) - 10:,} more"
