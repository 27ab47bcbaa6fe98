"""What to tell someone whose table cannot be read as it is."""

import re
from collections.abc import Sequence
from dataclasses import replace

from annotation.ratings_files.guess import guess_recipe, holds_answers, holds_values
from annotation.ratings_files.key import draft_key
from annotation.ratings_files.names import usual_places
from annotation.ratings_files.platforms import TURK
from annotation.ratings_files.recipe import Recipe
from annotation.ratings_files.table import RatingsTable

COLUMNS_LISTED = 60


def needs_key(table: RatingsTable) -> bool:
    return table.platform is not None and table.platform.is_survey and not usual_places("system", table.names)


def draft_for(table: RatingsTable) -> str:
    """Every column that the platform did not add itself, unless it holds free text."""
    places = [
        place
        for place, name in enumerate(table.names)
        if (not table.platform or table.platform.is_answer(name))
        and (len(set(table.sample(place))) <= 12 or holds_answers(table, place))
    ]
    return draft_key(table, places)


def advice(table: RatingsTable, given: Recipe, paths: Sequence[str]) -> str:
    if needs_key(table) and not given.key:
        draft = "\n".join(f"  {line[:110]}" for line in draft_for(table).splitlines()[:5])
        command = replace(given, columns={}).command(paths)
        return (
            f"It has a column for each item, so it needs a key that says which item that is. A draft begins:\n{draft}\n"
            f"Save the draft, fill it in, and give it with --key:\n"
            f"  {command} --draft-key > key.csv\n  {command} --key key.csv"
        )
    places = [
        p for p, name in enumerate(table.names) if table.platform is not TURK or re.match(r"Input|Answer|HITId", name)
    ]
    places = [place for place in places if holds_values(table, place)]
    lines = [f"  {' '.join(table.reference(p).split())[:80]}: {examples_of(table, p)}" for p in places[:COLUMNS_LISTED]]
    lines += [f"  and {len(places) - COLUMNS_LISTED:,} more"] * (len(places) > COLUMNS_LISTED)
    listing = "\n".join(["Its columns are:", *lines])
    if not (guess := guess_recipe(table, given)):
        return f"{listing}\nSay which holds the pair, annotator, system and answer, as in --column pair=NAME."
    own = {role: names for role, names in guess.columns.items() if list(names) != [role] or role in given.columns}
    return (
        f"{listing}\nThis reading fits its rows; check it against them:\n  {replace(guess, columns=own).command(paths)}"
    )


def examples_of(table: RatingsTable, place: int) -> str:
    cells = list(dict.fromkeys(" ".join(cell.split()) for cell in table.sample(place)))
    return " · ".join(cell if len(cell) < 30 else f"{cell[:29]}…" for cell in cells[:4]) + " · …" * (len(cells) > 4)
