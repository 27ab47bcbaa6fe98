"""A scale of a few points for each text, summed up by its raters' mean."""

import random
from collections.abc import Sequence

from annotation.questions.base import (
    Field,
    Labeller,
    Means,
    Method,
    QuestionKind,
    Words,
    papers_table,
    side_names,
    sides_header,
)
from annotation.result import DecisionRule, Result
from annotation.spec import Question
from annotation.stats import paired
from generation.presentation.tables import Table, number, p_value

MAX_POINTS_SHOWN = 11
TESTS = "p: Wilcoxon's signed-rank test on the pairs' means. Holm: that p, corrected over a question's comparisons."


class Scale(QuestionKind):
    level = "ordinal"
    points_per_score, digits, quantity = 1, 2, "Mean score"

    def field(self, question: Question, name: str, legend: str, labels: Sequence[str], words: Words) -> Field:
        options = [(str(point), str(point)) for point in range(1, question.points + 1)]
        return Field(name, legend, options, self.ends(question, words), "scale")

    def bounds(self, question: Question) -> tuple[int, int]:
        return 1, question.points

    def ends(self, question: Question, words: Words) -> tuple[str, ...]:
        """What the lowest and the highest point mean. An unnamed end is empty, so that the other keeps its side."""
        low, high = ("", "") if question.text else (words[f"{question.name}_low"], words[f"{question.name}_high"])
        labels = zip(self.bounds(question), (question.low or low, question.high or high), strict=True)
        return tuple(label and f"{point} = {label}" for point, label in labels)

    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        lowest, highest = self.bounds(question)
        return [str(highest if is_high else lowest) for is_high in high]

    def lead(self, first: str, second: str) -> float:
        return int(first) - int(second)

    def simulate(self, question: Question, high: Sequence[bool], rng: random.Random) -> list[str]:
        middle = question.points // 2
        return [
            str(rng.randint(middle + 1, question.points) if is_high else rng.randint(1, middle)) for is_high in high
        ]

    def describe_answers(self, question: Question, words: Words) -> str:
        lowest, highest = self.bounds(question)
        return "; ".join([f"from {lowest} to {highest}", *filter(None, self.ends(question, words))])

    def with_unit(self, value: float | None) -> str:
        return self.in_points(value)

    def state_measure(self, rule: DecisionRule) -> str:
        return "the mean score"

    def state_good(self, rule: DecisionRule) -> str:
        return f"{rule.good} scores are good"

    def method(self, rule: DecisionRule) -> Method:
        return Method(
            "each text's scores are averaged, and the measure is the mean difference within pairs, with Student's "
            "interval. Wilcoxon's signed-rank test (Wilcoxon, 1945) is reported too, and decides nothing.",
            "each text's mean",
            "an interval that allows for texts and raters; also Wilcoxon's signed-rank test",
        )

    def compare(self, result: Result, means: Means) -> None:
        result.p = paired.wilcoxon_p(sorted(candidate - reference for reference, candidate in means))

    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        return {"scales": means_table("scales", results, label), "distributions": _distributions(results, label)}


def means_table(subject: str, results: Sequence[Result], label: Labeller) -> Table:
    header = ["Comparison", "Pairs", *sides_header(results), "p", "Holm"]
    table = papers_table(subject, header, f"Means over texts. {TESTS}")
    for r in results:
        means = number(r.candidate_mean), number(r.reference_mean)
        table.add(label(r), str(r.n_pairs), *means, p_value(r.p), p_value(r.p_holm))
    return table


def _distributions(results: Sequence[Result], label: Labeller) -> Table:
    whole = [r for r in results if not any("." in point for given in r.answers.values() for point in given)]
    rated = [result for result in whole if result.n_pairs]
    used = [int(point) for result in rated for given in result.answers.values() for point in given]
    points = [str(point) for point in range(min(used), max(used) + 1)[: MAX_POINTS_SHOWN + 1]] if used else []
    table = Table("Answers at each point", ["Comparison", "Texts", *points], labels=2)
    if len(points) <= MAX_POINTS_SHOWN:
        for result in rated:
            for side in ("candidate", "reference"):
                counts = (str(result.answers[side].get(point, 0)) for point in points)
                table.add(label(result), side_names(result)[side], *counts)
    return table
