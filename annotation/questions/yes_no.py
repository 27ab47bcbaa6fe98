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
    sides_header,
    state_change,
    state_level,
    state_p,
    verdict_cell,
)
from annotation.result import DecisionRule, Difference, Result, SystemResult
from annotation.spec import Question
from annotation.stats import paired
from generation.presentation.tables import Table, number, p_value, percent, with_interval

MAX_LISTED = 8


class YesNo(QuestionKind):
    categories = ("no", "yes")
    quantity = "Yes answers (%)"
    scoring = "Yes counts 1 and no 0."
    practice_solution = "practice_solution"

    def field(self, question: Question, name: str, legend: str, labels: Sequence[str], words: Words) -> Field:
        return Field(name, legend, [("yes", words["yes"]), ("no", words["no"])])

    def passes(self, good: str, bad: str) -> bool:
        return (good, bad) == ("yes", "no")

    def bounds(self, question: Question) -> tuple[int, int]:
        return 0, 1

    def extremes(self, question: Question, high: Sequence[bool]) -> list[str]:
        return ["yes" if is_high else "no" for is_high in high]

    def simulate(self, question: Question, good: Sequence[bool], rng: random.Random) -> list[str]:
        return self.extremes(question, good)

    def describe_answers(self, question: Question, words: Words) -> str:
        return "yes or no"

    def method(self, rule: DecisionRule) -> Method:
        margin = f"a margin of {100 * rule.margin:g} percentage points"
        if rule.measure == "share":
            return Method(
                "the measure is the share of yes answers. The verdict rests on its mean difference within pairs, "
                f"against {margin}, with an interval that allows for texts and raters: Tango's (Tango, 1998), at as "
                "many independent pairs as give the same standard error. The exact McNemar test (McNemar, 1947) on "
                "the texts' majorities is reported too, and decides nothing.",
                aggregation="each text's share of yes answers",
                test=f"an interval that allows for texts and raters, against {margin}; also exact and mid-p McNemar",
            )
        return Method(
            "a text counts as yes when more than half of its raters say so. Systems are compared with the exact "
            "McNemar test (McNemar, 1947), and the verdict rests on Tango's interval (Tango, 1998) for the difference "
            f"in these rates, against {margin}.",
            aggregation="each text's majority, a tie counting as no",
            test=f"exact and mid-p McNemar, and Tango's interval against {margin}",
        )

    def summarise(self, system: SystemResult, means: list[float]) -> None:
        fluent = sum(mean > 0.5 for mean in means)
        system.rate = fluent / len(means)
        system.rate_low, system.rate_high = paired.wilson_interval(fluent, len(means))

    def compare(self, result: Result, means: Means) -> None:
        outcomes = [(reference > 0.5, candidate > 0.5) for reference, candidate in means]
        gained, lost = compare_outcomes(result, outcomes, ties=sum(both.count(0.5) for both in means))
        p = paired.noninferiority_p(gained, lost, len(means), result.rule.margin)
        result.over_pairs = Difference(result.over_pairs.estimate, p)

    def sentence(self, result: Result, several: bool) -> str:
        low, high = (percent(limit, 1, "+") for limit in result.difference.estimate[1:])
        if result.difference.estimate.low is None:
            return "One pair gives no interval."
        change = "the change" if result.rule.measure == "majority" else "the change in the share of yes answers"
        finding = state_change(
            result, f"{change} lies within {low} to {high} points", f"{100 * result.rule.margin:g}", several
        )
        if result.rule.measure == "majority" and result.verdict == "worse" and (result.p or 0) > 0.05:
            return f"{finding} The exact test, which is more cautious, is not significant ({state_p(result.p)})."
        return finding

    def caveat(self, result: Result) -> str:
        if result.rule.measure == "majority" and result.verdict and result.raters.too_few:
            return _few_raters(result)
        return super().caveat(result)

    def tables(self, results: Sequence[Result], label: Labeller) -> dict[str, Table]:
        verdicts = [("extended", _extended(results, label)), ("shares", _shares(results, label))]
        if any(result.rule.measure == "share" for result in results):
            verdicts.reverse()
        return dict(verdicts) | {"table5": _table5(results, label), "counts": _counts(results, label)}


def _few_raters(result: Result) -> str:
    if result.raters.effective == 1 or result.over_raters.estimate.low is None:
        return f"This rests on {_people(result.raters.people)} and says nothing about what others would answer."
    most = round(result.raters.effective or 0)
    basis = f"mostly on {most} of its {result.raters.people} raters"
    if most > 0.75 * result.raters.people:
        basis = f"on {_people(result.raters.people)}"
    low, high = (percent(limit, 1, "+") for limit in result.over_raters.estimate[1:])
    return (
        f"This rests {basis}, too few to speak for others. Allowing for raters, the change in the share of yes "
        f"answers lies within {low} to {high} points ({result.verdict_by(result.over_raters)})."
    )


def _margins(results: Sequence[Result]) -> str:
    return " and ".join(dict.fromkeys(f"−{100 * result.rule.margin:g}" for result in results))


def _people(count: int) -> str:
    return "one person" if count == 1 else f"{count:,} people"


def _table5(results: Sequence[Result], label: Labeller) -> Table:
    sides = (f"{side} %" for side in sides_header(results))
    table = Table("Fluency", ["Comparison", "Pairs", "κ S1", "κ S2", *sides, "p"])
    for result in results:
        kappas = (number(result.agreement[group].kappa) for group in ("first", "second"))
        rates = percent(result.outcomes.candidate.value), percent(result.outcomes.reference.value)
        table.add(label(result), str(result.n_pairs), *kappas, *rates, p_value(result.p))
    table.notes = [
        "Texts that more than half of their raters answered yes to, Fleiss' κ for the text shown first (S1) and "
        "second (S2), and the exact McNemar test. A large p does not show that nothing was lost."
    ]
    return table


def _extended(results: Sequence[Result], label: Labeller) -> Table:
    candidate, reference = sides_header(results)
    header = ["Comparison", f"{candidate} %", f"{reference} %", "Difference", "p", "Mid-p", "Holm", "Verdict"]
    table = Table("Differences and verdicts", header)
    for r in results:
        table.add(
            label(r),
            with_interval(*map(percent, r.outcomes.candidate)),
            with_interval(*map(percent, r.outcomes.reference)),
            with_interval(*(percent(value, 1, "+") for value in r.over_pairs.estimate)),
            *map(p_value, (r.p, r.outcomes.p_mid, r.p_holm)),
            verdict_cell(r.verdict_by(r.over_pairs)),
        )
    table.notes = [
        f"{state_level(results)}: Wilson's for the rates, Tango's for {candidate} minus {reference}, "
        f"in points. Preserved means that the interval lies above {_margins(results)} points. "
        "p and Mid-p: McNemar's test. Holm: p, corrected over a question's comparisons."
    ]
    if any(result.rule.measure == "share" for result in results):
        table.notes.append("The study goes by the shares of yes answers, and not by these verdicts.")
    if few := [label(r).text for r in results if r.verdict_by(r.over_pairs) and r.raters.too_few]:
        listed = "; ".join(few) if len(few) <= MAX_LISTED else f"{len(few)} of these rows"
        which = "These verdicts rest" if len(few) == len(results) else f"The verdicts of {listed} rest"
        table.notes.append(f"{which} on too few people to speak for others: see the shares of yes answers.")
    return table


def _shares(results: Sequence[Result], label: Labeller) -> Table:
    candidate, reference = sides_header(results)
    header = ["Comparison", "Pairs", "Raters", f"{candidate} %", f"{reference} %", "Difference", "Verdict"]
    table = Table("Shares of yes answers", header)
    for r in results:
        change = (percent(value, 1, "+") for value in r.over_raters.estimate)
        shares = percent(r.candidate_mean), percent(r.reference_mean)
        counts = str(r.n_pairs), str(r.raters.people)
        table.add(label(r), *counts, *shares, with_interval(*change), verdict_cell(r.verdict_by(r.over_raters)))
    table.notes = [
        f"{state_level(results)}, which allow for both texts and raters, of {candidate} minus "
        f"{reference}, in points. Preserved means that the interval lies above {_margins(results)} points."
    ]
    return table


def _counts(results: Sequence[Result], label: Labeller) -> Table:
    header = ["Comparison", "Both", *(f"{side} only" for side in sides_header(results)), "Neither", "Tied texts"]
    table = Table("Pairs by which text was judged yes", header)
    for r in results:
        counts = r.outcomes[:5]
        table.add(label(r), *(number(count, 0) for count in counts))
    table.notes = ["A text with as many yes as no is tied, and counts as no."]
    return table
