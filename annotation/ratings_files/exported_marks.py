"""An export's marks.csv. The texts, and the answers without a mark, are in the files beside it."""

import csv
import io
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from annotation.design.marked_texts import MarkedText, TextKey
from annotation.ratings_files import RatingsFile, follow_recipe
from annotation.ratings_files.recipe import Recipe
from generation.errors import UserError
from generation.inputs.files.inputs import open_file
from generation.presentation.formats import unguard
from generation.results.traced_words import TracedWord


def is_exported_marks(path: Path) -> bool:
    return path.name == "marks.csv" and all(path.with_name(name).exists() for name in ("ratings.csv", "words.csv"))


def read_exported_marks(path: Path, recipe: Recipe) -> RatingsFile:
    ratings = path.with_name("ratings.csv")
    file, marks = follow_recipe([open_file(ratings)], recipe, [str(ratings)]), defaultdict(list)
    try:
        for row in _rows(path):
            key = tuple(row[name] for name in ("comparison", "pair", "annotator", "system", "question"))
            marks[key].append((int(row["start"]), int(row["end"])))
        texts = _texts(path.with_name("words.csv"))
    except (KeyError, ValueError, csv.Error):
        raise UserError(f"{path.name} or words.csv is not as it was exported. Export the study again.") from None
    questions = {key[-1] for key in marks} & file.kinds.keys()
    marked = [
        r._replace(marks=tuple(marks[r.comparison, r.pair, r.annotator, r.system, r.question])) for r in file.ratings
    ]
    texts = {(r.comparison, r.pair, r.system): MarkedText("") for r in marked} | texts
    return replace(file, ratings=marked, kinds=file.kinds | dict.fromkeys(questions, "marks"), texts=texts)


def _rows(path: Path) -> list[dict[str, str]]:
    rows = csv.DictReader(io.StringIO(open_file(path).text, newline=""), restval="")
    return [{name: " ".join(unguard(cell).split()) for name, cell in row.items() if name} for row in rows]


def _texts(path: Path) -> dict[TextKey, MarkedText]:
    words = defaultdict(list)
    for row in _rows(path):
        words[row["comparison"], row["pair"], row["system"]].append(row)
    return {key: _text(rows) for key, rows in words.items()}


def _text(rows: list[dict[str, str]]) -> MarkedText:
    """With spaces in the place of whatever stood between its words."""
    text, traced = "", []
    for row in rows:
        text = text.ljust(int(row["start"])) + row["word"]
        if row["tokens"]:
            steps, steered = tuple(range(int(row["tokens"]))), row["steered"] == "True"
            traced.append(
                TracedWord(int(row["start"]), len(text), steps, float(row["entropy"]), steered, row["displaced"])
            )
    return MarkedText(text, traced or None, any(word.steered for word in traced))
