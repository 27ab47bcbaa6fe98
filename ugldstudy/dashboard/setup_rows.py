"""A study file's lists, which the set-up form shows as numbered rows with some spare ones."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from annotation.spec import BUILT_IN_QUESTIONS, Question
from ugldstudy.studyfile import SettingError

Row = dict[str, Any]
Rows = dict[str, Row]  # by number, from 1

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
QUESTION_SETTINGS = {"yes_no": (), "scale": ("points", "low", "high"), "preference": ("tie",)}


def numbered(items: Sequence[Row]) -> Rows:
    return {str(number): item for number, item in enumerate(items, 1)}


def question_row(question: Question) -> Row:
    """Its first field, `choice`, is a built-in question's name or the kind of one's own."""
    row = question.model_dump(exclude={"kind"})
    return row | ({"choice": question.kind} if question.text else {"choice": question.name, "name": ""})


def read_questions(rows: Rows) -> Rows:
    """The fields of the other choices are hidden, but a browser still sends them."""
    questions = {}
    for number, row in rows.items():
        if not (choice := row.get("choice")):
            continue
        question = {"name": choice, "kind": BUILT_IN_QUESTIONS.get(choice, choice)}
        if choice not in BUILT_IN_QUESTIONS:
            if not row.get("text"):
                raise SettingError(f"evaluation.questions.{number}.text", "Write the question.")
            question |= {"name": row.get("name", f"question-{number}"), "text": row["text"]}
        questions[number] = question | {key: row[key] for key in QUESTION_SETTINGS[question["kind"]] if key in row}
    if not questions:
        raise SettingError("evaluation.questions.1.choice", "Choose at least one question.")
    return questions


def read_models(rows: Rows, trusted_folders: Sequence[str]) -> Rows:
    models = {}
    for number, model in rows.items():
        if not (location := model.get("id", "").removeprefix("https://huggingface.co/")):
            continue
        # A folder would let a visitor have the server read its own files.
        on_the_hub = HUB_NAME.fullmatch(location[:200]) and not Path(location[:200]).exists()
        if not (on_the_hub or location in trusted_folders):
            reason = "Give a name on the Hugging Face Hub, as in owner/model. Folders work only from the command line."
            raise SettingError(f"models.{number}.id", reason)
        models[number] = {"name": location.rpartition("/")[2].lower()[:60]} | model | {"id": location}
    if not models:
        raise SettingError("models.1.id", "Name at least one model.")
    return models
