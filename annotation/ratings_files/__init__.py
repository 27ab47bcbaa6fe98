"""Reading ratings that were collected anywhere.

A `recipe` says what the user knows. `table` gives the rows that count, `slots` the columns that hold answers, `records`
a rating for each cell, `repeats` one for each rater and text, and `answers` each question's kind.
`spans` reads marked words. If the columns are unknown, `advice` lists them, with any recipe that `guess` finds.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from annotation.collecting.ratings import Rating
from annotation.design.marked_texts import MarkedText, TextKey
from annotation.models import BASELINE
from annotation.ratings_files.advice import advice
from annotation.ratings_files.answers import find_kind
from annotation.ratings_files.recipe import Recipe
from annotation.ratings_files.records import read_records
from annotation.ratings_files.repeats import Numbered
from annotation.ratings_files.slots import find_slots
from annotation.ratings_files.spans import holds_spans, read_spans
from annotation.ratings_files.table import NoSuchColumn, RatingsTable, open_table
from annotation.spec import Kind
from generation.errors import UserError, suggest
from generation.inputs.files.inputs import InputFile, Reading

TRUTH = {"1": "yes", "0": "no"}


@dataclass(frozen=True)
class RatingsFile:
    ratings: list[Rating]
    kinds: dict[str, Kind]
    baseline: str
    missing: int
    simulated: bool
    summary: str
    texts: Mapping[TextKey, MarkedText] = field(default_factory=dict)  # if words were marked


def follow_recipe(files: Sequence[InputFile], recipe: Recipe, paths: Sequence[str] = ()) -> RatingsFile:
    """`paths` are what a proposed command calls the files. Without them, none is proposed."""
    reading = Reading()
    table = open_table(files, recipe, reading)
    if holds_spans(table, recipe):
        numbered, texts = read_spans(table, recipe, reading)
        ratings = [rating for _, rating in numbered]
        kinds: dict[str, Kind] = {rating.question: "marks" for rating in ratings}
        summary = f"{table.name}: {len(ratings):,} ratings, with {sum(len(r.marks) for r in ratings):,} marked words"
        baseline = _baseline(table.name, ratings, recipe.baseline)
        return RatingsFile(ratings, kinds, baseline, 0, _is_simulated(table), f"{summary}; {reading}", texts)
    try:
        slots = find_slots(table, recipe, reading)
    except NoSuchColumn as error:
        raise NoSuchColumn(
            f"{error} {advice(table, recipe, paths) if paths else 'Say below what each column is.'}"
        ) from None
    numbered, missing = read_records(table, slots, recipe, reading)
    if not numbered:
        column = table.reference(slots[0].place)
        raise UserError(f"{table.name} has no answers: its {column} column is empty or missing throughout.")
    kinds = _kinds(table.name, numbered, recipe)
    ratings = [
        r._replace(answer=TRUTH[r.answer]) if kinds[r.question] == "yes_no" and r.answer in TRUTH else r
        for _, r in numbered
    ]
    summary = f"{table.name}: {len(ratings):,} ratings, {missing:,} missing; {reading}"
    baseline = _baseline(table.name, ratings, recipe.baseline)
    return RatingsFile(ratings, kinds, baseline, missing, _is_simulated(table), summary)


def _kinds(name: str, numbered: Numbered, recipe: Recipe) -> dict[str, Kind]:
    by_question = defaultdict(list)
    for number, rating in numbered:
        by_question[rating.question].append((number, rating.answer))
    scales = {scale.casefold(): scale for scale in recipe.scales}
    for key, scale in scales.items():
        if key not in map(str.casefold, by_question):
            raise UserError(f'{name} has no question "{scale}". {suggest(scale, by_question)}')
    # A sum may lie far from the others, and so may a weight that the user gave.
    is_sum = recipe.repeats == "sum"
    real = {rating.answer for _, rating in numbered} if is_sum else [*recipe.real, *recipe.values.values()]
    return {
        question: find_kind(name, question, answers, is_sum or question.casefold() in scales, real)
        for question, answers in by_question.items()
    }


def _baseline(name: str, ratings: list[Rating], wanted: str) -> str:
    systems = {rating.system.casefold(): rating.system for rating in ratings}
    if len(systems) == 1 and wanted == BASELINE:
        return ratings[0].system
    if wanted.casefold() not in systems and wanted != BASELINE:  # the contrasts may need none
        choices = ", ".join(systems.values())[:300]
        raise UserError(f'{name} has no system "{wanted}". Set --baseline to one of: {choices}.')
    return systems.get(wanted.casefold(), wanted)


def _is_simulated(table: RatingsTable) -> bool:
    return table.has("simulated") and any(
        row.cell(table.place("simulated")).upper() == "SIMULATED" for row in table.rows
    )
