"""What the looks that have been taken found, and what they counted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from annotation.analysis.columns import from_columns
from annotation.models import Look, Page, Protocol, page_name
from annotation.questions import rules_of
from annotation.result import Result


class RecordedLook(NamedTuple):
    look: Look
    results: list[Result]


def recorded_looks(protocol: Protocol) -> list[RecordedLook]:
    rules = rules_of(protocol.spec)
    return [
        RecordedLook(look, [from_columns(row, rules[row["question"]]) for row in look.results])
        for look in protocol.looks.all()
    ]


def standing_results(looks: Iterable[RecordedLook], newer: Iterable[Result] = ()) -> dict[tuple[str, str], Result]:
    """By comparison and question: that of the first look that gave a verdict, or else of the latest."""
    standing: dict[tuple[str, str], Result] = {}
    for result in chain(*(results for _, results in looks), newer):
        key = result.name, result.question
        if key not in standing or not standing[key].is_decided:
            standing[key] = result
    return standing


def pages_counted(protocol: Protocol, looks: Iterable[Look]) -> Iterator[tuple[int, str, str, str]]:
    """For each page that a look counted: the look's number, the page's set and name, and its annotator."""
    pages = defaultdict(list)
    for questionnaire, comparison, number, withdrawn_at in Page.objects.filter(
        questionnaire__protocol=protocol
    ).values_list("questionnaire__number", "questionnaire__page_set__name", "number", "withdrawn_by__at"):
        pages[questionnaire].append((comparison, number, withdrawn_at))
    for look in looks:
        for annotator, questionnaire in look.counted:
            for comparison, number, withdrawn_at in pages[questionnaire]:
                if not withdrawn_at or withdrawn_at > look.at:
                    yield look.number, comparison, page_name(number), annotator
