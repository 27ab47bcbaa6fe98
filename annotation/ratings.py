"""Ratings: one answer about one text, with the sides undone. Everything in a report derives from these."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from annotation.models import Assignment, Pair, Protocol, Response, pseudonym

BASELINE = "baseline"
EXCLUDED, LOST_SEAT, UNFINISHED, PAIR_UNFINISHED = (
    "annotator excluded",
    "seat given away",
    "questionnaire not finished",
    "pair still short of raters",
)


class Rating(NamedTuple):
    comparison: str
    pair: str
    annotator: str
    system: str
    position: int | None
    question: str
    answer: str


@dataclass
class Collected:
    counted: list[Rating] = field(default_factory=list)
    uncounted: list[tuple[Rating, str]] = field(default_factory=list)  # with the reason
    excluded: list[Rating] = field(default_factory=list)  # those that would count but for an exclusion
    short_questionnaires: set[int] = field(default_factory=set)


def pair_name(number: int) -> str:
    return f"p{number:03}"


def collect_ratings(protocol: Protocol) -> Collected:
    """While a study runs, a pair counts once all its raters have finished. Closing counts what there is."""
    # Assignments are read first. One that was finished by then has all its responses in the next query.
    assignments = Assignment.objects.filter(annotator__protocol=protocol).values_list(
        "id",
        "annotator__number",
        "seat__questionnaire",
        "annotator__exclusion",
        "holds_seat",
        "lost_by_exclusion",
        "finished_at",
        named=True,
    )
    people = {row.id: row for row in assignments}
    raters: dict[int, int] = defaultdict(int)
    for row in people.values():
        raters[row.seat__questionnaire] += bool(row.holds_seat and row.finished_at)
    questionnaires = protocol.questionnaires.values_list("id", flat=True)
    collected = Collected(short_questionnaires={q for q in questionnaires if raters[q] < protocol.spec.raters})
    waiting = set() if protocol.state == Protocol.State.CLOSED else collected.short_questionnaires

    for assignment, ratings in _pages(protocol, {key: pseudonym(row.annotator__number) for key, row in people.items()}):
        row = people[assignment]
        if row.annotator__exclusion:
            reason = f"{EXCLUDED}: {row.annotator__exclusion}"
            if row.finished_at and row.lost_by_exclusion and row.seat__questionnaire not in waiting:
                collected.excluded += ratings
        elif not row.holds_seat:
            reason = LOST_SEAT
        elif not row.finished_at:
            reason = UNFINISHED
        elif row.seat__questionnaire in waiting:
            reason = PAIR_UNFINISHED
        else:
            collected.counted += ratings
            continue
        collected.uncounted += [(rating, reason) for rating in ratings]
    return collected


def _pages(protocol: Protocol, pseudonyms: dict[int, str]) -> Iterator[tuple[int, list[Rating]]]:
    pairs = {
        key: (comparison, pair_name(number), "ugld" if variant and variant != "prompt" else "treatment")
        for key, number, comparison, variant in Pair.objects.filter(questionnaire__protocol=protocol).values_list(
            "id", "number", "questionnaire__comparison__name", "questionnaire__comparison__condition__variant"
        )
    }
    responses = Response.objects.filter(assignment__annotator__protocol=protocol, pair__isnull=False).order_by(
        "pair__questionnaire__comparison", "pair__number", "assignment"
    )
    questions = [question.name for question in protocol.spec.questions]
    for assignment, key, baseline_first, answers in responses.values_list(
        "assignment", "pair", "baseline_first", "answers"
    ):
        if assignment not in pseudonyms:
            continue  # arrived between the two queries
        comparison, pair, treatment = pairs[key]
        systems = (BASELINE, treatment) if baseline_first else (treatment, BASELINE)
        yield (
            assignment,
            [
                Rating(
                    comparison,
                    pair,
                    pseudonyms[assignment],
                    system,
                    side + 1,
                    question,
                    answers[question][side],
                )
                for question in questions
                for side, system in enumerate(systems)
            ],
        )
