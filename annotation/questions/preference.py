"""A choice between two texts. It is stored as an answer about each: better and worse, or tie and tie."""

import random
from collections.abc import Sequence

from annotation.questions.base import (
    Field,
    Labeller,
    Means,
    Method,
    QuestionKind,
    Words,
    compare_outcomes,
    papers_table,
    sides_header,
)
from annotation.result import DecisionRule, Result
from annotation.spec import Question
from generation.presentation.tables import Table, number, p_value

PREFERENCES = {"1": ["better", "worse"], "2": ["worse", "better"], "tie": ["tie", "tie"]}


class Preference(QuestionKind):
    joint = True
    quantity = "Votes won (%)"
    scoring = "A preferred text counts 1 and the other −1."

    def field(self, question: Question, name: str, legend: str, labels: Sequence[str], words: Words) -> Field:
        options = [("1", labels[0]), ("2", labels[1])]
        if question.tie:
            options.append(("tie", words["tie"]))
        return Field(name, legend, options, layout="stacked")

    def read(self, values: list[str]) -> list[str]:
        return PREFERENCES[values[0]]

    def show(self, answers: list[str]) -> list[str]:
        return [value for value, meaning in PREFERENCES.items() if meaning == answers]

    def lead(self, first: str, second: str) -> float:
        return (first == "better") - (second == "better")

    def value(self, score: float) -> float:
        """Won or not."""
        return float(score > 0)

    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        return ["1" if high[0] else "2"]

    def simulate(self, question: Question, high: Sequence[bool], rng: random.Random) -> list[str]:
        if high[0] != high[1]:
            return self.extremes(question, high)
        return ["tie" if question.tie else rng.choice("12")]

    def describe_answers(self, question: Question, words: Words) -> str:
        return "one of the two, or no preference" if question.tie else "one of the two"

    def state_measure(self, rule: DecisionRule) -> str:
        return "the share of votes won"

    def state_good(self, rule: DecisionRule) -> str:
        return f"being chosen is {'good' if rule.sign > 0 else 'bad'}"

    def method(self, rule: DecisionRule) -> Method:
        return Method(
            "each vote scores a text as won or not, and the difference in the shares won has Tango's interval (Tango, "
            "1998), at as many independent pairs as give the same standard error. The exact sign test on the side "
            "with more votes in each pair is reported too, and decides nothing.",
            "each text's share of the votes",
            "an interval that allows for texts and raters; also the exact sign test",
        )

    def compare(self, result: Result, means: Means) -> None:
        outcomes = [(reference > candidate, candidate > reference) for reference, candidate in means]
        compare_outcomes(result, outcomes, ties=outcomes.count((False, False)))

    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        note = (
            "Pairs in which a system got more votes than the other. p: the exact sign test. "
            "Holm: that p, corrected over a question's comparisons."
        )
        table = papers_table("preferences", ["Comparison", "Pairs", *sides_header(results), "Tied", "p", "Holm"], note)
        for r in results:
            wins = (
                number(count, 0) for count in (r.outcomes.candidate_only, r.outcomes.reference_only, r.outcomes.ties)
            )
            table.add(label(r), str(r.n_pairs), *wins, p_value(r.p), p_value(r.p_holm))
        return {"preferences": table}
