"""How the questions of a ratings file are judged. What the file cannot tell is never guessed."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import TypeVar

from annotation.collecting.ratings import score
from annotation.questions import KINDS, judged_as
from annotation.ratings_files import RatingsFile
from annotation.ratings_files.recipe import EVERY_QUESTION, Recipe
from annotation.result import DecisionRule
from annotation.spec import BUILT_IN_QUESTIONS, Good, Kind, good_answer, usual_goal
from annotation.stats.means import YES_NO, Bounds
from generation.errors import UserError, suggest

Value = TypeVar("Value")


def find_rules(file: RatingsFile, recipe: Recipe) -> dict[str, DecisionRule]:
    """A question that has a built-in one's name has its direction and its goal too."""
    margins, ranges = _by_question(recipe.margins, file.kinds), _by_question(recipe.ranges, file.kinds)
    goods, goals = _by_question(recipe.good, file.kinds), _by_question(recipe.goals, file.kinds)
    answers = defaultdict(set)
    for rating in file.ratings:
        answers[rating.question].add(rating.answer)
    rules = {}
    for question, kind in file.kinds.items():
        name, bounds = question.casefold(), YES_NO
        if kind in ("scale", "slider"):
            bounds = _range(question, [score(answer) for answer in answers[question]], ranges.get(question))
        margin = margins.get(question) or round(recipe.margin * (bounds[1] - bounds[0]), 9)
        if bounds[0] == bounds[1]:  # or the intervals would have no width
            bounds = bounds[0] - 1, bounds[1] + 1
        good = goods.get(question, _usual_good(name, kind))
        rules[question] = DecisionRule(
            kind,
            bounds,
            margin,
            recipe.measure if KINDS[kind].has_majority else "share",
            goals.get(question, usual_goal(name, kind)),
            good and good_answer(kind, good),
        )
    return rules


def _usual_good(name: str, kind: Kind) -> Good | None:
    """An export's ratings say of marked words only whether there were any."""
    if BUILT_IN_QUESTIONS.get(name) == "marks" or kind == "marks":
        return "no" if judged_as(kind) == "yes_no" else None
    return "high" if name in BUILT_IN_QUESTIONS else None


def _by_question(given: Mapping[str, Value], questions: Collection[str]) -> dict[str, Value]:
    spelled = {question.casefold(): question for question in questions}
    found = dict.fromkeys(questions, given[EVERY_QUESTION]) if EVERY_QUESTION in given else {}
    for question in given.keys() - {EVERY_QUESTION}:
        if question.casefold() not in spelled:
            raise UserError(f'The ratings have no question "{question}". {suggest(question, questions)}')
        found[spelled[question.casefold()]] = given[question]
    return found


def _range(question: str, scores: list[float], given: Bounds | None) -> Bounds:
    """That of the answers can only be too narrow, and so gives a margin that is too strict and never too lax."""
    least, greatest = min(scores), max(scores)
    if not given:
        return least, greatest
    low, high = given
    if least < low or greatest > high:
        raise UserError(
            f'The answers to "{question}" run from {least:g} to {greatest:g}, beyond its --range {low:g}:{high:g}.'
        )
    return low, high
