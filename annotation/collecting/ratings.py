"""Ratings: one answer about one text, with the sides undone. Everything in a report derives from these."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from annotation.collecting.claims import counted_without_exclusions
from annotation.collecting.seats import needed_seats, seats_with_pages
from annotation.collecting.waves import waves_of
from annotation.models import Assignment, Page, Protocol, Response, page_name
from annotation.questions import KINDS
from annotation.questions.marks import marks_in
from generation.inputs.word_count import Span

SCORES = {"no": 0, "yes": 1, "worse": -1, "tie": 0, "better": 1}


class Rating(NamedTuple):
    """A row of ratings.csv, where `comparison` names a set of pages and `pair` a page."""

    comparison: str
    pair: str
    annotator: str
    system: str
    position: int | None
    question: str
    answer: str
    # The export has these columns only if some rating needs them.
    cluster: str = ""  # the same for pairs that share a source
    attempt: int = 1
    marks: tuple[Span, ...] = ()  # the words of the text that were marked; marks.csv has them


@dataclass
class Collected:
    counted: list[Rating] = field(default_factory=list)
    uncounted: list[tuple[Rating, str]] = field(default_factory=list)  # with the reason
    without_exclusions: list[Rating] = field(default_factory=list)  # empty unless someone is excluded
    short_questionnaires: set[int] = field(default_factory=set)


def score(answer: str) -> float:
    return SCORES[answer] if answer in SCORES else float(answer)


def clusters_in(ratings: Iterable[Rating]) -> dict[Hashable, Hashable]:
    """By pair."""
    return {rating.pair: rating.cluster for rating in ratings if rating.cluster}


def collect_ratings(protocol: Protocol) -> Collected:
    # An assignment that is finished when this is read has all its responses in the later query.
    query = Assignment.objects.filter(annotator__protocol=protocol).select_related("annotator", "seat")
    assignments = {assignment.pk: assignment for assignment in query.defer("items", "annotator__consent_text")}
    short = _short(protocol, (a.seat.questionnaire_id for a in assignments.values() if a.counted))
    collected, waiting = Collected(short_questionnaires=short), waiting_questionnaires(protocol, short)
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


def waiting_questionnaires(protocol: Protocol, short: set[int]) -> set[int]:
    """Those of the `short` ones that do not count yet, because their other raters are still to come.

    Closing counts what there is, and reopening does not take that back.
    """
    if protocol.state == Protocol.State.CLOSED or not short:
        return set()
    seats = needed_seats(protocol, waves_of(protocol)).filter(questionnaire__counts_short=False)
    return short.intersection(seats.values_list("questionnaire", flat=True))


def _short(protocol: Protocol, finished: Iterable[int]) -> set[int]:
    seats = seats_with_pages(protocol).values_list("questionnaire", flat=True)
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
    """Each response's assignment, whether its texts have been withdrawn, and its ratings."""
    page_sets = {page_set.pk: (page_set.name, list(page_set.systems)) for page_set in protocol.sets}
    responses = Response.objects.filter(assignment__annotator__protocol=protocol, page__isnull=False)
    place = ("page__questionnaire__page_set", "page__number", "assignment")
    rows = responses.order_by(*place).values_list(
        *place, "page__withdrawn_by", "page__questionnaire__attempt", "order", "answers"
    )
    clusters = _clusters(protocol)
    questions = [question.name for question in protocol.spec.questions]
    marking = {question.name for question in protocol.spec.questions if question.kind == "marks"}
    for page_set, number, assignment, withdrawal, attempt, order, answers in rows:
        if assignment not in pseudonyms:
            continue  # arrived between the two queries
        shown = list(enumerate(order))
        if protocol.spec.layout == "together":  # by slot, which is how a reader of the export learns the systems' order
            shown.sort(key=lambda entry: entry[1])
        (name, systems), page, person = page_sets[page_set], page_name(number), pseudonyms[assignment]
        more = clusters.get((page_set, number), ""), attempt
        ratings = [
            Rating(name, page, person, systems[slot], position + 1, question, answers[question][position], *more)
            for question in questions
            for position, slot in shown
        ]
        if marking:
            ratings = [_with_marks(rating) if rating.question in marking else rating for rating in ratings]
        yield assignment, withdrawal is not None, ratings


def _with_marks(rating: Rating) -> Rating:
    return rating._replace(answer=KINDS["marks"].without_details(rating.answer), marks=marks_in(rating.answer))


def _clusters(protocol: Protocol) -> dict[tuple[int, int], str]:
    """By set and number, the pages that share their source with another. The first names them all."""
    pages = Page.objects.filter(questionnaire__protocol=protocol).exclude(source_text="").order_by("number")
    alike = defaultdict(list)
    for page_set, source, number in pages.values_list("questionnaire__page_set", "source_text", "number"):
        alike[page_set, source].append(number)
    shared = ((key[0], numbers) for key, numbers in alike.items() if len(numbers) > 1)
    return {(page_set, number): page_name(numbers[0]) for page_set, numbers in shared for number in numbers}
