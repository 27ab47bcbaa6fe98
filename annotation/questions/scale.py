"""A scale of a few points for each text, summed up by its raters' mean."""

import random
from collections.abc import Sequence
from statistics import fmean

from annotation.questions.base import (
    Field,
    Labeller,
    Means,
    Method,
    QuestionKind,
    Words,
    side_names,
    sides_header,
    state_change,
    state_level,
    state_p,
    verdict_cell,
)
from annotation.result import DecisionRule, Difference, Estimate, Result
from annotation.spec import Measure, Question
from annotation.stats import paired
from generation.presentation.tables import Table, number, p_value, with_interval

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
        return scale_ends(question, words, self.bounds(question))

    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        lowest, highest = self.bounds(question)
        return [str(highest if is_high else lowest) for is_high in high]

    def passes(self, good: str, bad: str) -> bool:
        return int(good) > int(bad)

    def simulate(self, question: Question, good: Sequence[bool], rng: random.Random) -> list[str]:
        middle = question.points // 2
        return [
            str(rng.randint(middle + 1, question.points) if is_good else rng.randint(1, middle)) for is_good in good
        ]

    def describe_answers(self, question: Question, words: Words) -> str:
        lowest, highest = self.bounds(question)
        return "; ".join([f"from {lowest} to {highest}", *self.ends(question, words)])

    def rule(self, question: Question, margin: float, measure: Measure) -> DecisionRule:
        return super().rule(question, margin, "share")  # a scale has no majority

    def method(self, rule: DecisionRule) -> Method:
        method = "each text's scores are averaged, and the pairs' means are compared with Wilcoxon's signed-rank test"
        method, test = f"{method} (Wilcoxon, 1945).", "Wilcoxon's signed-rank test"
        if rule.measure is None:
            method += " The mean difference has Student's 95% interval. No margin was fixed, so there is no verdict."
        else:
            interval = f"an interval that allows for texts and raters, against a {rule.margin:g}-point margin"
            method += f" The verdict rests on the mean difference within pairs, with {interval}."
            test += f", and {interval}"
        return Method(method, "each text's mean", test)

    def compare(self, result: Result, means: Means) -> None:
        differences = sorted(candidate - reference for reference, candidate in means)
        result.over_pairs = Difference(Estimate(fmean(differences), *paired.mean_interval(differences) or ()))
        result.p = paired.wilcoxon_p(differences)

    def sentence(self, result: Result, several: bool) -> str:
        reference, candidate = result.sides
        own, other = number(result.candidate_mean), number(result.reference_mean)
        means = f"The mean is {own} for {candidate} and {other} for {reference}"
        if not result.names_systems:
            means = f"The treatment's mean is {own} against the baseline's {other}"
        finding = f"{means} (Wilcoxon {state_p(result.p)})."
        _, low, high = result.difference.estimate
        if low is None or result.rule.measure is None:
            return finding
        span = f"the change lies within {number(low, 2, '+')} to {number(high, 2, '+')} points"
        return f"{finding} {state_change(result, span, f'{result.rule.margin:g}', several)}"

    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        return {"scales": _means(results, label), "distributions": _distributions(results, label)}


def scale_ends(question: Question, words: Words, bounds: tuple[int, int] | None = None) -> tuple[str, ...]:
    """What a scale's lowest and highest points mean, as far as that is said."""
    low, high = ("", "") if question.text else (words[f"{question.name}_low"], words[f"{question.name}_high"])
    lowest, highest = bounds or (1, question.points)
    labels = {lowest: question.low or low, highest: question.high or high}
    return tuple(f"{point} = {label}" for point, label in labels.items() if label)


def _means(results: Sequence[Result], label: Labeller) -> Table:
    table = Table("Scales", ["Comparison", "Pairs", *sides_header(results), "Difference", "p", "Holm", "Verdict"])
    for r in results:
        difference = with_interval(*(number(value, 2, "+") for value in r.difference.estimate))
        means = number(r.candidate_mean), number(r.reference_mean)
        tests = p_value(r.p), p_value(r.p_holm)
        table.add(label(r), str(r.n_pairs), *means, difference, *tests, verdict_cell(r.verdict))
    if not any(result.rule.measure for result in results):
        table.notes = [f"Means over texts, and their difference with Student's 95% interval. {TESTS}"]
        return table
    margins = " and ".join(dict.fromkeys(f"−{r.rule.margin:g} for {r.question}" for r in results))
    table.notes = [
        f"Means over texts, and their difference. {state_level(results)}, which allow for both texts and raters. "
        f"Preserved means that the interval lies above {margins}. {TESTS}"
    ]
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
