"""Marking the words that are wrong. It is judged as a yes or no: whether any word is marked.

An answer is stored as "no", or as "yes" and each marked word's place in the text: "yes 4:9 15:18".
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from annotation.questions.base import Field, Labeller, Method, Words
from annotation.questions.yes_no import YesNo
from annotation.result import DecisionRule, Result
from annotation.spec import Question
from generation.inputs.word_count import Span, whole_word_spans
from generation.presentation.tables import Table

NOTHING = "none"  # the value of a text's last box
SLIPS = 1  # the marks that a careful reader may put in a gold pair's sound text


def marks_in(answer: str) -> tuple[Span, ...]:
    return tuple((int(start), int(end)) for start, _, end in (mark.partition(":") for mark in answer.split()[1:]))


@dataclass
class MarksField(Field):
    """A box for each word, numbered from 1, and a last one for no word. The places stay on the server."""

    places: dict[str, Span] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)  # what stands before each word, and after the last
    ticked: list[str] = field(default_factory=list)

    def show_text(self, text: str, tidied: str) -> None:
        """The words are those of `text`, which the answer's places count in, as they stand in its tidied form."""
        options, done = [], 0
        for number, (start, end) in enumerate(whole_word_spans(text), 1):
            word = unicodedata.normalize("NFC", text[start:end])
            found = tidied.index(word, done)
            options.append((str(number), word))
            self.places[str(number)] = start, end
            self.gaps.append(tidied[done:found])
            done = found + len(word)
        self.options[:0] = options
        self.gaps.append(tidied[done:])

    def take(self, values: Sequence[str]) -> None:
        sent = set(values)
        self.ticked = [value for value, _ in self.options if value in sent]
        self.missing = not self.ticked or (NOTHING in self.ticked and len(self.ticked) > 1)
        marks = (f"{start}:{end}" for value, (start, end) in self.places.items() if value in sent)
        self.chosen = "" if self.missing else "no" if NOTHING in self.ticked else " ".join(["yes", *marks])

    def restore(self, answer: str) -> None:
        marks = set(marks_in(answer))
        self.take([value for value, place in self.places.items() if place in marks] or [NOTHING])

    @property
    def values(self) -> list[str]:
        return self.ticked

    @property
    def running_text(self) -> list[tuple[str, str, str, bool]]:
        """For each word: what stands before it, its box's value, itself, and whether it is ticked."""
        ticked, words = set(self.ticked), self.options[:-1]
        return [(gap, value, word, value in ticked) for gap, (value, word) in zip(self.gaps, words, strict=False)]


class Marks(YesNo):
    readings = 1
    quantity = "Answers with a mark (%)"
    scoring = "An answer that marks any word counts 1, and one that marks none 0."
    widget = "a checkbox for each word, and one for none"

    def field(self, question: Question, name: str, legend: str, labels: Sequence[str], words: Words) -> Field:
        return MarksField(name, legend, [(NOTHING, words["marks_nothing"])], layout="marks")

    def without_details(self, answer: str) -> str:
        return answer.partition(" ")[0]

    def lead(self, first: str, second: str) -> float:
        """People differ on a word or so, but nobody finds much wrong with a sound text."""
        counts = len(marks_in(first)), len(marks_in(second))
        return (counts[0] > counts[1]) - (counts[0] < counts[1]) if min(counts) <= SLIPS else 0

    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        return ["1" if is_high else NOTHING for is_high in high]

    def obeys(self, given: str, required: str) -> bool:
        return len(marks_in(given)) == (required != NOTHING)

    def describe_answers(self, question: Question, words: Words) -> str:
        return "any of its words, or none"

    def state_measure(self, rule: DecisionRule) -> str:
        if rule.measure == "share":
            return "the share of answers with a marked word"
        return "the share of texts in which most raters marked a word"

    def state_good(self, rule: DecisionRule) -> str:
        return "no mark is the good answer" if rule.sign < 0 else "a mark is the good answer"

    def method(self, rule: DecisionRule) -> Method:
        told = super().method(rule)
        return told._replace(sentence=f"an answer counts as yes if it marks any word; {told.sentence}")

    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        return {}  # they need the words, and are in reporting/marks.py
