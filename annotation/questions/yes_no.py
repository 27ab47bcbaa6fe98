"""The paper's kind of question: yes or no about each text, decided by the majority of its raters."""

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
    state_level,
)
from annotation.result import DecisionRule, Result, SystemResult
from annotation.spec import Question
from annotation.stats import paired
from generation.presentation.tables import Table, number, p_value, percent, with_interval

TIES = "A text with as many yes as no is tied, and counts as the bad answer."


class YesNo(QuestionKind):
    has_majority = True
    categories = ("no", "yes")
    quantity = "Yes answers (%)"
    scoring = "Yes counts 1 and no 0."

    def field(self, question: Question, name: str, legend: str, labels: Sequence[str], words: Words) -> Field:
        return Field(name, legend, [("yes", words["yes"]), ("no", words["no"])])

    def lead(self, first: str, second: str) -> float:
        return (first == "yes") - (second == "yes")

    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        return ["yes" if is_high else "no" for is_high in high]

    def simulate(self, question: Question, high: Sequence[bool], rng: random.Random) -> list[str]:
        return self.extremes(question, high)

    def describe_answers(self, question: Question, words: Words) -> str:
        return "yes or no"

    def state_measure(self, rule: DecisionRule) -> str:
        return "the share of yes answers" if rule.measure == "share" else "the rate of yes by majority"

    def state_good(self, rule: DecisionRule) -> str:
        return f"{rule.good} is the good answer"

    def method(self, rule: DecisionRule) -> Method:
        mcnemar = (
            "The exact McNemar test (McNemar, 1947) on the texts' majorities is reported too, and decides nothing."
        )
        test = "an interval that allows for texts and raters; also exact and mid-p McNemar"
        if rule.measure == "share":
            return Method(
                "the measure is the share of yes answers. Its mean difference within pairs has Tango's interval "
                f"(Tango, 1998), at as many independent pairs as give the same standard error. {mcnemar}",
                "each text's share of yes answers",
                test,
            )
        return Method(
            "a text counts as yes when more than half of its raters say so, and a tie as the bad answer. The "
            "difference in these rates has Tango's interval (Tango, 1998), with the counts divided by the design "
            f"effect (Rao and Scott, 1981) of the share of yes answers. {mcnemar}",
            "each text's majority, a tie counting as the bad answer",
            test,
        )

    def summarise(self, system: SystemResult, means: list[float], rule: DecisionRule) -> None:
        yes = sum(is_yes(mean, rule) for mean in means)
        system.rate = yes / len(means)
        system.rate_low, system.rate_high = paired.wilson_interval(yes, len(means))

    def compare(self, result: Result, means: Means) -> None:
        outcomes = [(is_yes(reference, result.rule), is_yes(candidate, result.rule)) for reference, candidate in means]
        compare_outcomes(result, outcomes, ties=sum(both.count(0.5) for both in means))

    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        tables = {"shares": _shares, "table5": _table5, "extended": _extended, "counts": _counts}
        return {name: table(results, label) for name, table in tables.items()}


def is_yes(share: float, rule: DecisionRule) -> bool:
    """By majority. A tie goes against the text."""
    return share >= 0.5 if rule.good == "no" else share > 0.5


def _table5(results: Sequence[Result], label: Labeller) -> Table:
    sides = (f"{side} %" for side in sides_header(results))
    note = (
        "Texts that most of their raters answered yes to, Fleiss' κ for the text shown first (S1) and "
        "second (S2), and the exact McNemar test. A large p does not show that nothing was lost."
    )
    table = papers_table("rates of yes", ["Comparison", "Pairs", "κ S1", "κ S2", *sides, "p"], note)
    for result in results:
        kappas = (number(result.agreement[group].kappa) for group in ("first", "second"))
        rates = percent(result.outcomes.candidate.value), percent(result.outcomes.reference.value)
        table.add(label(result), str(result.n_pairs), *kappas, *rates, p_value(result.p))
    return table


def _extended(results: Sequence[Result], label: Labeller) -> Table:
    candidate, reference = sides_header(results)
    header = ["Comparison", f"{candidate} %", f"{reference} %", "Difference", "p", "Mid-p", "Holm"]
    note = (
        f"{state_level(results)}: Wilson's for the rates, Tango's for {candidate} minus {reference}, in points. "
        "p and Mid-p: McNemar's test. Holm: p, corrected over a question's comparisons."
    )
    table = papers_table("differences in the rates", header, note)
    for r in results:
        table.add(
            label(r),
            with_interval(*map(percent, r.outcomes.candidate)),
            with_interval(*map(percent, r.outcomes.reference)),
            with_interval(*(percent(value, 1, "+") for value in r.outcomes.difference)),
            *map(p_value, (r.p, r.outcomes.p_mid, r.p_holm)),
        )
    return table


def _shares(results: Sequence[Result], label: Labeller) -> Table:
    candidate, reference = sides_header(results)
    header = ["Comparison", "Pairs", "Raters", f"{candidate} %", f"{reference} %", "Difference"]
    table = Table("Shares of yes answers", header)
    for r in results:
        change = (percent(value, 1, "+") for value in r.mean_difference.estimate)
        shares = percent(r.candidate_mean), percent(r.reference_mean)
        table.add(label(r), str(r.n_pairs), str(r.raters.people), *shares, with_interval(*change))
    table.notes = [
        f"{state_level(results)}, which allow for both texts and raters, of {candidate} minus {reference}, in points."
    ]
    return table


def _counts(results: Sequence[Result], label: Labeller) -> Table:
    header = ["Comparison", "Both", *(f"{side} only" for side in sides_header(results)), "Neither", "Tied texts"]
    table = Table("Pairs by which text was judged yes", header, notes=[TIES])
    for r in results:
        table.add(label(r), *(number(count, 0) for count in r.outcomes[:5]))
    return table
