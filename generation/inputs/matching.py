"""Which row of one file goes with which of another: by id if both have ids, and otherwise by their order."""

from collections.abc import Mapping, Sequence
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
    places = {column: found for column, found in _by_column(theirs).items() if len(found) == len(theirs)}
    own = _by_column({place: row.ids for place, row in enumerate(rows)})
    if GIVEN_ID in own and not places:
        raise UserError(Message(f"{name} has ids, but the sources have no column of ids that all differ.", SAY_WHICH))
    both = list(product(places, own))
    alike = [(a, b) for a, b in both if name_key(a) == name_key(b) or GIVEN_ID in (a, b)]
    shared = [(a, b) for a, b in both if not places[a].keys().isdisjoint(own[b])]
    if not (chosen := [columns for columns in shared if columns in alike] or shared):
        if alike:
            a, b = (next(iter(ids)) for ids in (places[alike[0][0]], own[alike[0][1]]))
            raise UserError(Message(f'{name} has none of the sources\' ids: it has "{b}", and they "{a}".', SAY_WHICH))
        return None
    matches = [{place: own[b].get(id_) for id_, place in places[a].items()} for a, b in chosen]
    a, b = chosen[0]
    # Numbers under different names may merely count the rows, one from 0 and one from 1.
    by_chance = (a, b) not in alike and places[a].keys() != own[b].keys() and all(map(str.isdecimal, own[b]))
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


def _by_column(ids: Ids) -> dict[str, dict[str, int]]:
    """Each id's first place."""
    columns: dict[str, dict[str, int]] = {}
    for place, own in ids.items():
        for column, id_ in own.items():
            if id_:
                columns.setdefault(column, {}).setdefault(id_, place)
    return columns
