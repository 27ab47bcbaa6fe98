"""What annotators wrote on single pages. Like a comment, a note may hold anything, so it is never exported."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from annotation.collecting.ratings import pair_name
from annotation.design.randomisation import order_of
from annotation.models import Pair, Protocol, Response, pseudonym


class Note(NamedTuple):
    annotator: str
    text: str
    systems: list[str]  # in the order shown, since a note speaks of "text 2"
    counted: bool


def notes_on(pairs: Iterable[Pair]) -> dict[int, list[Note]]:
    """By the pair's id."""
    notes = defaultdict(list)
    written = Response.objects.filter(pair__in=pairs).exclude(note="").order_by("assignment")
    for response in written.select_related("assignment__annotator", "pair__questionnaire__comparison__condition"):
        assignment, pair = response.assignment, response.pair
        assert pair
        names = pair.questionnaire.comparison.system_names
        systems = [names[index] for index in order_of(response.order or response.baseline_first)]
        notes[pair.pk].append(Note(assignment.annotator.pseudonym, response.note, systems, assignment.counted))
    return notes


def notes_by_annotator(protocol: Protocol) -> dict[str, list[str]]:
    """Each with the page that it is about."""
    notes = defaultdict(list)
    written = Response.objects.filter(assignment__annotator__protocol=protocol).exclude(note="")
    columns = ("assignment__annotator__number", "pair__questionnaire__comparison__name", "pair__number", "note")
    for person, comparison, number, note in written.order_by("assignment", "page").values_list(*columns):
        page = f"{comparison} {pair_name(number)}" if number else "a check"
        notes[pseudonym(person)].append(f"{page}: {note}")
    return notes
