"""The recipe that would most likely read a table. It is only ever proposed, for the user to confirm."""

import re
from dataclasses import replace

from annotation.ratings_files.answers import WORDS, Vocabulary, is_point
from annotation.ratings_files.key import draft_key
from annotation.ratings_files.names import RATER, SYSTEM, bare, usual_place
from annotation.ratings_files.platforms import TURK
from annotation.ratings_files.recipe import Recipe
from annotation.ratings_files.table import RatingsTable
from annotation.ratings_files.winners import outcome_by_side

NO_ANSWER = re.compile(
    r"|unnamed.*|position|order|trial|age|trust|tainted|gold|.*(id|idx|index|time|duration|seconds|length|count)|"
    r".*(z ?score|mean|average|std)|(n|no|num|number|list|dupl)( .*)?|.* (gold|number)"
)
BASELINE_NAME = re.compile(r"base|ref|orig|control|old|vanilla", re.IGNORECASE)


def guess_recipe(table: RatingsTable, given: Recipe) -> Recipe:
    """What was given stays, as far as the table has those columns."""
    columns = {role: list(names) for role, names in given.columns.items() if all(_exists(table, n) for n in names)}
    taken = {table.place(name) for names in columns.values() for name in names if table.has(name)}
    free = [place for place in range(len(table.names)) if place not in taken and table.sample(place)]
    found: dict[str, int] = {}
    for role in ("annotator", "system", "first", "second", "question", "comparison", "pair"):
        if role not in columns and (place := usual_place(role, table.names, free)) is not None:
            found[role] = place
            free.remove(place)
    guess = replace(given, columns={role: [table.reference(place)] for role, place in found.items()} | columns)
    if not {"answer", "winner"} & columns.keys():
        guess = _with_answers(table, guess, free)
    return _with_baseline(table, _with_gaps_declared(table, guess))


def needs_key(table: RatingsTable) -> bool:
    is_survey = table.platform is not None and table.platform.is_survey
    return is_survey and usual_place("system", table.names, range(len(table.names))) is None


def draft_for(table: RatingsTable) -> str:
    """Every column that the platform did not add itself, unless it holds free text."""
    places = [
        place
        for place, name in enumerate(table.names)
        if (not table.platform or table.platform.is_answer(name))
        and (len(set(table.sample(place))) <= 12 or _holds_answers(table, place))
    ]
    return draft_key(table, places)


def advice(table: RatingsTable, given: Recipe, file_name: str) -> str:
    names = [name for name in table.names if table.platform is not TURK or re.match(r"Input\.|Answer\.|HITId", name)]
    shown = ", ".join(" ".join(name.split())[:30] for name in names[:50] or table.names)
    if len(names) > 50:
        shown += f" and {len(names) - 50:,} more"
    if needs_key(table) and not given.key:
        draft = "\n".join(f"  {line[:110]}" for line in draft_for(table).splitlines()[:5])
        command = replace(given, columns={}).command(file_name)
        return (
            f"It has a column for each item, so it needs a key that says which item that is. A draft begins:\n{draft}\n"
            f"Save the draft, fill it in, and give it with --key:\n"
            f"  {command} --draft-key > key.csv\n  {command} --key key.csv"
        )
    guess = guess_recipe(table, given)
    remedy = f"Say what its columns are with --column. They are: {shown}."
    if not {"answer", "winner"} & guess.columns.keys() and not given.key:
        return f"{remedy}\nNone seems to hold answers: yes or no, numbers, or the winner of two systems."
    own = {role: names for role, names in guess.columns.items() if list(names) != [role] or role in given.columns}
    return f"{remedy}\nThis would most likely read it:\n  {replace(guess, columns=own).command(file_name)}"


def _exists(table: RatingsTable, name: str) -> bool:
    return not name or "{" in name or table.has(name)


def _with_answers(table: RatingsTable, guess: Recipe, free: list[int]) -> Recipe:
    if guess.key:
        return guess
    columns = {role: list(names) for role, names in guess.columns.items()}
    free = [p for p in free if not NO_ANSWER.fullmatch(bare(table.names[p]))]
    free = [p for p in free if not table.platform or table.platform.is_answer(table.names[p])]
    answers = [table.names[place] for place in free if _holds_answers(table, place)]
    if "first" in columns and "second" in columns and "system" not in columns:
        sides = [columns[side][0] for side in ("first", "second")]
        if pattern := _numbered_like(sides, answers):
            del columns["first"], columns["second"]
            return replace(guess, columns=columns | {"system": [sides[0][:-1] + "{n}"], "answer": pattern})
        systems = {cell.casefold() for side in sides for cell in table.sample(table.place(side))}
        winners = [table.reference(place) for place in free if _holds_winners(table, place, systems)]
        return _spread(guess, columns, "winner", winners)
    columns.pop("first", None)
    columns.pop("second", None)
    return _spread(guess, columns, "answer", [name for name in answers if table.reference(table.place(name)) == name])


def _numbered_like(sides: list[str], answers: list[str]) -> list[str]:
    """Beside team1 and team2, quality1 and quality2 are their scores."""
    one, two = (side[-1] for side in sides)
    if sides[0][:-1] != sides[1][:-1]:
        return []
    stems = [name[:-1] for name in answers if name[-1] == one and name[:-1] + two in answers]
    return [stem + "{n}" for stem in stems if not re.fullmatch(f"({RATER}) ?", bare(stem))]


def _spread(guess: Recipe, columns: dict[str, list[str]], role: str, names: list[str]) -> Recipe:
    """Several columns of answers are for raters if they are numbered, for systems if nothing else names those."""
    if not names:
        return replace(guess, columns=columns)
    if role in names:
        names = [role]
    across = "question"
    is_numbered = len({re.sub(r"\d+$", "", name) for name in names}) == 1 and not re.match(SYSTEM, bare(names[0]))
    if len(names) > 1 and "annotator" not in columns and is_numbered:
        across = "annotator"
    elif len(names) > 1 and role == "answer" and "system" not in columns:
        across = "system"
    return replace(guess, columns=columns | {role: names}, across=across)


def _with_gaps_declared(table: RatingsTable, guess: Recipe) -> Recipe:
    needed = ["pair"] if table.platform else ["pair", "annotator"]
    if "winner" not in guess.columns:
        needed.append("system")
    patterns = "".join(name for role in ("answer", "winner") for name in guess.columns.get(role, ()))
    gaps = [role for role in needed if role != guess.across and f"{{{role}}}" not in patterns and not guess.key]
    return replace(guess, columns={**guess.columns, **{role: [""] for role in gaps if role not in guess.columns}})


def _with_baseline(table: RatingsTable, guess: Recipe) -> Recipe:
    names = [name.replace("{n}", "1") for role in ("system", "first", "second") for name in guess.columns.get(role, ())]
    systems = [cell for name in names if table.has(name) for cell in table.sample(table.place(name))]
    if guess.across == "system":
        systems = list(guess.columns.get("answer", ()))
    if not systems or guess.baseline.casefold() in map(str.casefold, systems):
        return guess
    return replace(guess, baseline=next(filter(BASELINE_NAME.match, systems), systems[0]))


def _answers(table: RatingsTable, place: int) -> list[str]:
    return list(filter(None, map(Vocabulary(Recipe()).translate, table.sample(place))))


def _holds_answers(table: RatingsTable, place: int) -> bool:
    answers = _answers(table, place)
    fitting = [answer for answer in answers if answer in WORDS or (is_point(answer) and abs(float(answer)) <= 100)]
    return bool(answers) and len(fitting) >= 0.8 * len(answers)


def _holds_winners(table: RatingsTable, place: int, systems: set[str]) -> bool:
    answers, codes = _answers(table, place), systems | {"0", "c"}  # a third code is likely a tie
    fitting = [answer for answer in answers if answer in codes or outcome_by_side(answer)]
    return 2 * len(fitting) > len(answers) and not re.search("wors[et]|loser", bare(table.names[place]))
