"""Direct assessment: a score from 0 to 100 for each text. It is analysed as a scale is."""

import random
from collections.abc import Sequence

from annotation.questions.base import Field, Labeller, Words
from annotation.questions.scale import Scale, means_table
from annotation.result import Result
from annotation.spec import Question
from generation.presentation.tables import Table

SCORES = [(str(score), str(score)) for score in range(101)]
SLACK = 10  # a thumb on a phone does not hit a number exactly


class Slider(Scale):
    widget = "a slider with no preset value, and a box for its number"

    def bounds(self, question: Question) -> tuple[int, int]:
        return 0, 100

    def field(self, question: Question, name: str, legend: str, labels: Sequence[str], words: Words) -> Field:
        return Field(name, legend, SCORES, self.ends(question, words), "slider")

    def obeys(self, given: str, required: str) -> bool:
        return abs(int(given) - int(required)) <= SLACK

    def simulate(self, question: Question, high: Sequence[bool], rng: random.Random) -> list[str]:
        return [str(rng.randint(51, 100) if is_high else rng.randint(0, 50)) for is_high in high]

    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        return {"sliders": means_table("scores from 0 to 100", results, label)}
