"""How each rater's answers compare with those that the others gave to the same texts."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from statistics import fmean
from typing import NamedTuple

from annotation.collecting.flags import FLAG_AFTER_ANSWERS
from annotation.collecting.ratings import score
from annotation.questions import KINDS
from annotation.spec import Question, sign_of

DISAGREEMENT_SHARE = 0.4

Votes = Mapping[tuple[str, Hashable], Mapping[int, str]]  # by question and text, each person's answer


class AmongOthers(NamedTuple):
    """In shares of each question's range. They are None for someone who shares no text."""

    agreement: float | None = None  # one less the mean distance from another's answer: for yes and no, the share alike
    strictness: float | None = None  # by how much worse than the others they find a text
    disagrees: bool = False  # on some question, they are often more than half its range from the others' mean


def compare_raters(questions: list[Question], votes: Votes, excluded: Collection[int]) -> dict[int, AmongOthers]:
    """By person. Those who are excluded are compared with the rest, but nobody is compared with them."""
    by_name = {question.name: question for question in questions}
    distances, strictness = defaultdict(list), defaultdict(list)
    dissent: dict[int, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for (name, _), answers in votes.items():
        question = by_name[name]
        joint = KINDS[question.kind].joint
        low, high = (-1, 1) if joint else KINDS[question.kind].bounds(question)
        scores = {
            person: score(KINDS[question.kind].without_details(answer)) / (high - low)
            for person, answer in answers.items()
        }
        for person, own in scores.items():
            if not (
                others := [theirs for other, theirs in scores.items() if other != person and other not in excluded]
            ):
                continue
            mean = sum(others) / len(others)
            distances[person].append(sum(abs(own - theirs) for theirs in others) / len(others))
            if question.good and not joint:  # a choice favours one text as much as it slights the other
                strictness[person].append(sign_of(question.good) * (mean - own))
            if len(others) > 1:  # of two who differ, neither is the odd one out
                dissent[person][name].append(abs(own - mean) > 0.5)
    return {
        person: AmongOthers(
            1 - fmean(own),
            fmean(strictness[person]) if strictness[person] else None,
            any(len(far) >= FLAG_AFTER_ANSWERS and fmean(far) > DISAGREEMENT_SHARE for far in dissent[person].values()),
        )
        for person, own in distances.items()
    }
