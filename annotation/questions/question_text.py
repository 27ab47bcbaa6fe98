"""A question in words: for the annotator's page, and for whoever reads the report."""

from collections.abc import Mapping

from annotation.questions import KINDS
from annotation.spec import Question
from annotation.wording import fill


def question_text(question: Question, words: Mapping[str, str]) -> str:
    """It may hold {n}."""
    return question.text or words[f"{question.name}_question"]


def describe_question(question: Question, words: Mapping[str, str], layout: str = "pairs") -> str:
    text = fill(question_text(question, words), n="1 / 2" if layout == "pairs" else "1 / 2 / …")
    return f"“{text}” ({KINDS[question.kind].describe_answers(question, words)})"
