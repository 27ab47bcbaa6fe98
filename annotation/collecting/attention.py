"""The attention check. Prolific's rule is that the question itself names the required answer."""

from collections.abc import Mapping, Sequence

from annotation.models import Protocol
from annotation.questions import KINDS
from annotation.spec import Question

ATTENTION = Question(name="attention", text="-")


def attention_questions(protocol: Protocol) -> list[Question]:
    """By default the study's own, so that the page has the shape of any other."""
    return [ATTENTION] if protocol.spec.attention_question else protocol.spec.questions


def required_values(question: Question, order: Sequence[int]) -> list[str]:
    """For each of its fields. They lie at both ends, so that one button throughout fails."""
    return KINDS[question.kind].extremes(question, [index % 2 == 0 for index in order])


def paid_attention(protocol: Protocol, answers: Mapping[str, list[str]], order: Sequence[int]) -> bool:
    for question in attention_questions(protocol):
        kind = KINDS[question.kind]
        if not all(map(kind.obeys, kind.show(answers[question.name]), required_values(question, order))):
            return False
    return True
