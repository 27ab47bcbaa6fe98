"""What annotators wrote on single pages. Like a comment, a note may hold anything, so it is never exported."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from annotation.models import Page, Protocol, Response, page_name, pseudonym


class Note(NamedTuple):
    annotator: str
    text: str
    systems: list[str]  # in the order shown, since a note speaks of "text 2"
    counted: bool


def notes_on(pages: list[Page]) -> dict[Page, list[Note]]:
    notes = defaultdict(list)
    written = Response.objects.filter(page__in=pages).exclude(note="").select_related("assignment__annotator")
    for page, response in product(pages, written.order_by("assignment")):
        if response.page_id == page.pk:
            names, assignment = list(page.questionnaire.page_set.systems), response.assignment
            systems = [names[slot] for slot in response.order]
            notes[page].append(Note(assignment.annotator.pseudonym, response.note, systems, assignment.counted))
    return notes


def notes_by_annotator(protocol: Protocol) -> dict[str, list[str]]:
    """Each with the page that it is about."""
    notes = defaultdict(list)
    written = Response.objects.filter(assignment__annotator__protocol=protocol).exclude(note="")
    columns = ("assignment__annotator__number", "page__questionnaire__page_set__name", "page__number", "note")
    for person, comparison, number, note in written.order_by("assignment", "number").values_list(*columns):
        page = f"{comparison} {page_name(number)}" if number else "a check"
        notes[pseudonym(person)].append(f"{page}: {note}")
    return notes
