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
    capital,
    compare_outcomes,
    sides_header,
    state_p,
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

    def passes(self, good: str, bad: str) -> bool:
        return good == "better"

    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        return ["1" if high[0] else "2"]

    def simulate(self, question: Question, good: Sequence[bool], rng: random.Random) -> list[str]:
        if good[0] != good[1]:
            return self.extremes(question, good)
        return ["tie" if question.tie else rng.choice("12")]

    def describe_answers(self, question: Question, words: Words) -> str:
        return "one of the two, or no preference" if question.tie else "one of the two"

    def method(self, rule: DecisionRule) -> Method:
        return Method(
            "a pair goes to the text with more votes, and the systems are compared with the exact sign test, "
            "with no margin and no verdict.",
            aggregation="the side with more votes in each pair",
            test="the exact sign test",
        )

    def compare(self, result: Result, means: Means) -> None:
        outcomes = [(reference > candidate, candidate > reference) for reference, candidate in means]
        compare_outcomes(result, outcomes, ties=outcomes.count((False, False)))

    def sentence(self, result: Result, several: bool) -> str:
        reference, candidate = result.sides
        outcomes = result.outcomes
        wins = f"{outcomes.candidate_only} of {result.n_pairs} pairs and {reference} {outcomes.reference_only}"
        better, worse, tie = (result.answers["candidate"].get(answer, 0) for answer in ("better", "worse", "tie"))
        votes = f"{better} for {candidate}, {worse} for {reference} and {tie} for neither"
        return f"{capital(candidate)} wins {wins} (sign test {state_p(result.p)}). The votes are {votes}."

    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        table = Table("Preferences", ["Comparison", "Pairs", *sides_header(results), "Tied", "p", "Holm"])
        for r in results:
            wins = (
                number(count, 0) for count in (r.outcomes.candidate_only, r.outcomes.reference_only, r.outcomes.ties)
            )
            table.add(label(r), str(r.n_pairs), *wins, p_value(r.p), p_value(r.p_holm))
        table.notes = [
            "Pairs in which a system got more votes than the other. p: the exact sign test. "
            "Holm: that p, corrected over a question's comparisons."
        ]
        return {"preferences": table}
