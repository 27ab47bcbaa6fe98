"""A question in words: for the annotator's page, and for whoever reads the report."""

from collections.abc import Mapping

from annotation.spec import Question
from annotation.wording import fill


def question_text(question: Question, words: Mapping[str, str]) -> str:
    """It may hold {n}."""
    return question.text or words[f"{question.name}_question"]


def scale_ends(question: Question, words: Mapping[str, str]) -> tuple[str, ...]:
    """What a scale's lowest and highest points mean, as far as that is said."""
    low, high = ("", "") if question.text else (words["natural_low"], words["natural_high"])
    labels = {1: question.low or low, question.points: question.high or high}
    return tuple(f"{point} = {label}" for point, label in labels.items() if label)


def describe_question(question: Question, words: Mapping[str, str]) -> str:
    text = fill(question_text(question, words), n="1 / 2")
    if question.kind == "scale":
        answers = "; ".join([f"from 1 to {question.points}", *scale_ends(question, words)])
    elif question.kind == "preference":
        answers = "one of the two" + ", or no preference" * question.tie
    else:
        answers = "yes or no"
    return f"“{text}” ({answers})"
