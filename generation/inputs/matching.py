"""Which row of one file goes with which of another: by id if both have ids, and otherwise by their order."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from generation.errors import UserError
from generation.inputs.files.cells import name_key
from generation.inputs.files.inputs import Reading
from generation.inputs.files.texts import GIVEN_ID, TextRow
from generation.presentation.messages import Mention, Message

Ids = Mapping[int, Mapping[str, str]]  # of a file's rows, by their place from 0 and then by column
SAY_WHICH = Message(
    " Set ", Mention("id"), ' to the column that both files share, or to "none" to match the rows by their order.'
)


def match_by_id(name: str, theirs: Ids, rows: Sequence[TextRow], reading: Reading) -> dict[int, str] | None:
    """The text in `rows` for each of their places, empty where its id is missing. None if there are no ids to go by."""
    every, own = _by_column(theirs), _by_column({place: row.ids for place, row in enumerate(rows)})
    places = {column: found for column, found in every.items() if len(found) == len(theirs)}
    if named_alike := [(a, b) for a, b in product(every, own) if _are_alike(a, b)]:
        if all(_agree_in_order(theirs, rows, *both) for both in named_alike):
            reading.say("in the order of its ids")
            return {place: rows[place].text for place in theirs}
        if not any(a in places for a, _ in named_alike) and not any(
            set(places[a]) & set(own[b]) for a, b in product(places, own)
        ):
            problem = f"{name} has its ids in another order than the sources, some of whose ids are empty or repeated."
            raise UserError(Message(problem, SAY_WHICH))
    if GIVEN_ID in own and not places:
        raise UserError(Message(f"{name} has ids, but the sources have no column of ids that all differ.", SAY_WHICH))
    both = list(product(places, own))
    alike = [(a, b) for a, b in both if _are_alike(a, b)]
    shared = [(a, b) for a, b in both if not places[a].keys().isdisjoint(own[b])]
    if not (chosen := [columns for columns in shared if columns in alike] or shared):
        if alike:
            a, b = (next(iter(ids)) for ids in (places[alike[0][0]], own[alike[0][1]]))
            raise UserError(Message(f'{name} has none of the sources\' ids: it has "{b}", and they "{a}".', SAY_WHICH))
        return None
    matches = [{place: own[b].get(id_) for id_, place in places[a].items()} for a, b in chosen]
    a, b = chosen[0]
    # Numbers may merely count the rows, one file's from 0 and the other's from 1.
    by_chance = places[a].keys() != own[b].keys() and all(map(str.isdecimal, [*places[a], *own[b]]))
    by_chance = by_chance and ((a, b) not in alike or _are_one_apart(places[a], own[b]))
    if by_chance or any(match != matches[0] for match in matches):
        columns = ", ".join(dict.fromkeys(f'"{column}"' for columns in chosen for column in columns if column))
        raise UserError(Message(f"{name}: it is not clear which ids match it to the sources ({columns}).", SAY_WHICH))
    for row in rows:
        if (id_ := row.ids.get(b, "")) in places[a] and (first := rows[own[b][id_]]).text != row.text:
            raise UserError(f'{name} has two texts for the id "{id_}", in rows {first.number} and {row.number}.')
        if row.text and not id_:
            raise UserError(f"{name}, row {row.number} has a text but no id. Fill it in, or remove the row.")
    reading.say(f"""matched by {f'"{b}"' if b else "id"}""")
    return {place: "" if found is None else rows[found].text for place, found in matches[0].items()}


def _are_alike(theirs: str, own: str) -> bool:
    return name_key(theirs) == name_key(own) or GIVEN_ID in (theirs, own)


def _agree_in_order(theirs: Ids, rows: Sequence[TextRow], a: str, b: str) -> bool:
    return all(place < len(rows) and ids.get(a) == rows[place].ids.get(b) for place, ids in theirs.items())


def _are_one_apart(theirs: Iterable[str], own: Iterable[str]) -> bool:
    lower, upper = sorted(sorted(int(id_[:18]) for id_ in ids) for ids in (theirs, own))
    return lower == list(range(len(lower))) and upper == [number + 1 for number in lower]


def _by_column(ids: Ids) -> dict[str, dict[str, int]]:
    """Each id's first place."""
    columns: dict[str, dict[str, int]] = {}
    for place, own in ids.items():
        for column, id_ in own.items():
            if id_:
                columns.setdefault(column, {}).setdefault(id_, place)
    return columns
