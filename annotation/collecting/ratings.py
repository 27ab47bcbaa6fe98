"""Ratings: one answer about one text, with the sides undone. Everything in a report derives from these."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from annotation.collecting.claims import counted_without_exclusions
from annotation.collecting.seats import seats_to_fill, still_answering
from annotation.collecting.waves import comparisons_in
from annotation.contrasts import BASELINE as BASELINE
from annotation.design.randomisation import order_of
from annotation.models import Assignment, Pair, Protocol, Response

SCORES = {"no": 0, "yes": 1, "worse": -1, "tie": 0, "better": 1}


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
    without_exclusions: list[Rating] = field(default_factory=list)  # empty unless someone is excluded
    short_questionnaires: set[int] = field(default_factory=set)
    interim: bool = False


def score(answer: str) -> float:
    return SCORES[answer] if answer in SCORES else float(answer)


def pair_name(number: int) -> str:
    return f"p{number:03}"


def collect_ratings(protocol: Protocol) -> Collected:
    """While a study runs, a pair counts once all its raters have finished. Closing counts what there is."""
    working = still_answering(protocol)  # asked first, so that someone who finishes meanwhile is not missed
    # An assignment that is finished when this is read has all its responses in the later query.
    query = Assignment.objects.filter(annotator__protocol=protocol).select_related("annotator", "seat")
    assignments = {assignment.pk: assignment for assignment in query.defer("items", "annotator__consent_text")}
    short = _short(protocol, (a.seat.questionnaire_id for a in assignments.values() if a.counted))
    closed = protocol.state == Protocol.State.CLOSED
    collected = Collected(short_questionnaires=short, interim=working if closed else bool(short))
    waiting = set() if closed else short

    without_exclusions = counted_without_exclusions(protocol, assignments.values())

    for key, withdrawn, ratings in _pages(protocol, {key: a.annotator.pseudonym for key, a in assignments.items()}):
        assignment = assignments[key]
        waits = assignment.seat.questionnaire_id in waiting
        if key in without_exclusions and not (waits or withdrawn):
            collected.without_exclusions += ratings
        if reason := "text withdrawn" if withdrawn else _why_uncounted(assignment, waits):
            collected.uncounted += [(rating, reason) for rating in ratings]
        else:
            collected.counted += ratings
    return collected


def short_questionnaires(protocol: Protocol) -> set[int]:
    """The ids of those that have a seat without a finished holder."""
    finished = Assignment.objects.counted().filter(annotator__protocol=protocol)
    return _short(protocol, finished.values_list("seat__questionnaire", flat=True))


def _short(protocol: Protocol, finished: Iterable[int]) -> set[int]:
    seats = seats_to_fill(protocol).values_list("questionnaire", flat=True)
    return set(Counter(seats) - Counter(finished))


def _why_uncounted(assignment: Assignment, pair_waits: bool) -> str | None:
    if assignment.annotator.exclusion:
        return f"annotator excluded: {assignment.annotator.exclusion}"
    if not assignment.holds_seat:
        return "seat given away"
    if not assignment.finished_at:
        return "questionnaire not finished"
    return "pair still short of raters" if pair_waits else None


def _pages(protocol: Protocol, pseudonyms: dict[int, str]) -> Iterator[tuple[int, bool, list[Rating]]]:
    """Each page's assignment, whether its texts have been withdrawn, and its ratings."""
    comparisons = {comparison.pk: comparison for comparison in comparisons_in(protocol)}
    pairs = {
        key: (comparisons[comparison], pair_name(number), withdrawal is not None)
        for key, number, comparison, withdrawal in Pair.objects.filter(questionnaire__protocol=protocol).values_list(
            "id", "number", "questionnaire__comparison", "withdrawn_by"
        )
    }
    responses = Response.objects.filter(assignment__annotator__protocol=protocol, pair__isnull=False).order_by(
        "pair__questionnaire__comparison", "pair__number", "assignment"
    )
    questions = [question.name for question in protocol.spec.questions]
    for assignment, key, baseline_first, order, answers in responses.values_list(
        "assignment", "pair", "baseline_first", "order", "answers"
    ):
        if assignment not in pseudonyms:
            continue  # arrived between the two queries
        comparison, pair, withdrawn = pairs[key]
        shown = list(enumerate(order_of(order or baseline_first)))
        if order:  # as the systems were planned, which is how a reader of the export learns that order
            shown.sort(key=lambda entry: entry[1])
        name, systems, person = comparison.name, comparison.system_names, pseudonyms[assignment]
        ratings = [
            Rating(name, pair, person, systems[system], side + 1, question, answers[question][side])
            for question in questions
            for side, system in shown
        ]
        yield assignment, withdrawn, ratings
