"""A column that says which of two systems won."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from annotation.collecting.ratings import Rating
from annotation.ratings_files.answers import plain
from generation.errors import UserError
from generation.inputs.files.cells import value_key
from generation.inputs.files.inputs import Reading

THING = r"(model|system|sys|response|text|sentence|summary|output|option|translation)?[ _-]?"
SIDES = {
    rf"{THING}[1a]|left|first": ("better", "worse"),
    rf"{THING}[2b]|right|second": ("worse", "better"),
    r"tie.*|same|equal|draw|both|neither|no preference|=": ("tie", "tie"),
}


class Choice(NamedTuple):
    number: int
    rating: Rating  # with the winner as its answer, and no system yet
    first: str
    second: str


def outcome_by_side(winner: str) -> tuple[str, str] | None:
    return next((outcome for pattern, outcome in SIDES.items() if re.fullmatch(pattern, winner)), None)


def as_ratings(name: str, choices: Sequence[Choice], reading: Reading) -> list[tuple[int, Rating]]:
    """Two ratings for each choice, as a study stores them."""
    # "A" may be a side or a system. It is a system if every winner in the file can be read so.
    by_name = all(_outcome_by_name(choice) for choice in choices)
    if choices:
        reading.say(f"winners by their {'name' if by_name else 'side'}")
    outcomes = list(map(_outcome_by_name, choices)) if by_name else _outcomes_by_side(choices)
    if strays := [choice for choice, outcome in zip(choices, outcomes, strict=True) if outcome is None]:
        raise UserError(f"{name}, row {strays[0].number}: {_explain(strays)}")
    met = {(*choice.rating[:3], choice.rating.question, _match_up(choice)) for choice in choices}
    one_each = len({key[:-1] for key in met}) == len(met)
    ratings = []
    for choice, outcome in zip(choices, outcomes, strict=True):
        number, rating, first, second = choice
        if value_key(first) == value_key(second):
            reading.skip(number, "with one system on both sides")
            continue
        if not one_each:  # a rater saw several match-ups of one item, and each must be counted alone
            rating = rating._replace(pair=f"{rating.pair} ({_match_up(choice)})")
        for position, (system, answer) in enumerate(zip((first, second), outcome or (), strict=True), 1):
            ratings.append((number, rating._replace(system=system, position=position, answer=answer)))
    return ratings


def _outcomes_by_side(choices: Sequence[Choice]) -> list[tuple[str, str] | None]:
    """Among answers that are mostly A and B, a typed 2 is a slip rather than a side."""
    counts = Counter(choice.rating.answer for choice in choices)
    slips = ("1", "2") if counts["a"] + counts["b"] > counts["1"] + counts["2"] else ()
    sides = {winner: outcome_by_side(winner) for winner in counts if winner not in slips}
    return [sides.get(choice.rating.answer) or _outcome_by_name(choice) for choice in choices]


def _explain(strays: Sequence[Choice]) -> str:
    winner, *others = (f'"{answer[:60]}"' for answer in dict.fromkeys(choice.rating.answer for choice in strays))
    fault = f"the winner {winner} is not {strays[0].first}, {strays[0].second}, a side or a tie"
    if others:
        fault += f", nor is {', '.join(others[:20])}"
    return (
        f"{fault}. Say what each of the file's words means, as in --value 0=first --value 1=second --value c=tie, "
        "or declare it with --missing."
    )


def _match_up(choice: Choice) -> str:
    return " / ".join(sorted([plain(choice.first), plain(choice.second)]))


def _outcome_by_name(choice: Choice) -> tuple[str, str] | None:
    names = {plain(choice.first): ("better", "worse"), plain(choice.second): ("worse", "better")}
    by_side = outcome_by_side(choice.rating.answer)
    return names.get(choice.rating.answer) or (by_side if by_side == ("tie", "tie") else None)
