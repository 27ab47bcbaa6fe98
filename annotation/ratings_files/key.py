"""The key to a survey: a small table that says which item each column of answers is about."""

from collections.abc import Sequence

from annotation.ratings_files.recipe import LABELS
from annotation.ratings_files.table import NoSuchColumn, RatingsTable
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile, Reading
from generation.inputs.files.tables import read_table
from generation.presentation.formats import csv_file, unguard

DRAFT_COLUMNS = ("column", "pair", "system", "question", "first", "second", "heading")
REMEDY = "A key has the columns column, pair, system and question; --draft-key prints one to fill in."


def read_key(key: InputFile, table: RatingsTable, reading: Reading) -> list[tuple[int, dict[str, str]]]:
    """Each column's place and labels. A row that was left empty stands for a column that holds no ratings."""
    names = {name: name for name in ("column", *LABELS, "answer")}
    entries = []
    for number, values in read_table(key, names, ["column"], REMEDY, Reading()):
        labels = {role: " ".join(unguard(cell).split()) for role, cell in values.items() if cell}
        column = labels.pop("column", "")
        if not labels:
            reading.skip(number, f"left empty in {key.name}")
            continue
        try:
            entries.append((number, table.place(column), labels))
        except NoSuchColumn as error:
            raise UserError(f"{key.name}, row {number}: {error}") from None
    if not entries:
        raise UserError(f"{key.name} is not filled in. Give the pair and the system of each column that holds ratings.")

    used = {role for _, _, labels in entries for role in labels}
    for number, _, labels in entries:
        needed = used & {"pair", "question"}
        needed |= {"first", "second"} if {"first", "second"} & labels.keys() else used & {"system"}
        if empty := sorted(needed - labels.keys()):
            raise UserError(f"{key.name}, row {number}: {empty[0]} is empty. Fill it in, or empty the whole row.")
    return [(place, labels) for _, place, labels in entries]


def draft_key(table: RatingsTable, places: Sequence[int]) -> str:
    headings = table.labels.cells if table.labels else table.names
    rows = [
        (table.reference(place), "", "", "", "", "", " ".join("".join(headings[place : place + 1]).split()))
        for place in places
    ]
    return b"".join(csv_file("key.csv", DRAFT_COLUMNS, rows).chunks).decode().replace("\r\n", "\n")
