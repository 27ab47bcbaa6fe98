"""The paper's kind of question: yes or no about each text, decided by the majority of its raters."""

import random
from collections.abc import Sequence
from statistics import fmean

from annotation.questions.base import (
    Field,
    Labeller,
    Means,
    QuestionKind,
    Telling,
    Words,
    compare_outcomes,
    sides_header,
    state_change,
    state_level,
    state_p,
    verdict_cell,
)
from annotation.result import Result, SystemResult, Yardstick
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

    def tell(self, yardstick: Yardstick) -> Telling:
        margin = f"a margin of {100 * yardstick.margin:g} percentage points"
        if yardstick.measure == "share":
            return Telling(
                "the measure is the share of yes answers. The verdict rests on its mean difference within pairs, "
                f"against {margin}, with an interval that allows for texts and raters: Tango's (Tango, 1998), at as "
                "many independent pairs as give the same standard error. The exact McNemar test (McNemar, 1947) on "
                "the texts' majorities is reported too, and decides nothing.",
                aggregation="each text's share of yes answers",
                test=f"an interval that allows for texts and raters, against {margin}; also exact and mid-p McNemar",
            )
        return Telling(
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

    def compare(self, result: Result, means: Means, margin: float) -> None:
        compare_outcomes(result, [(baseline > 0.5, treatment > 0.5) for baseline, treatment in means])
        result.ties = sum(mean == 0.5 for both in means for mean in both)
        result.share_baseline, result.share_treatment = (fmean(side) for side in zip(*means, strict=True))
        gained, lost = result.treatment_only or 0, result.baseline_only or 0
        result.verdict = paired.verdict(result.ci_low or 0, result.ci_high or 0, margin)
        result.p_noninferiority = paired.noninferiority_p(gained, lost, len(means), margin)

    def sentence(self, result: Result, margin: float, several: bool) -> str:
        low, high = (percent(limit, 1, "+") for limit in result.change[1:])
        if result.change[1] is None:
            return "One pair gives no interval."
        change = "the change" if result.measure == "majority" else "the change in the share of yes answers"
        finding = state_change(result, f"{change} lies within {low} to {high} points", f"{100 * margin:g}", several)
        if result.measure == "majority" and result.verdict == "worse" and (result.p_exact or 0) > 0.05:
            return f"{finding} The exact test, which is more cautious, is not significant ({state_p(result.p_exact)})."
        return finding

    def caveat(self, result: Result) -> str:
        if result.measure == "majority" and result.verdict and result.too_few_raters:
            return _few_raters(result)
        return super().caveat(result)

    def tables(self, results: Sequence[Result], label: Labeller, margin: float) -> dict[str, Table]:
        verdicts = [("extended", _extended(results, label, margin)), ("shares", _shares(results, label, margin))]
        if any(result.measure == "share" for result in results):
            verdicts.reverse()
        return dict(verdicts) | {"table5": _table5(results, label), "counts": _counts(results, label)}


def _few_raters(result: Result) -> str:
    if result.effective_raters == 1 or result.mean_ci_low is None:
        return f"This rests on {_people(result.n_raters)} and says nothing about what others would answer."
    most = round(result.effective_raters or 0)
    basis = f"mostly on {most} of its {result.n_raters} raters"
    if most > 0.75 * result.n_raters:
        basis = f"on {_people(result.n_raters)}"
    low, high = (percent(limit, 1, "+") for limit in (result.mean_ci_low, result.mean_ci_high))
    return (
        f"This rests {basis}, too few to speak for others. Allowing for raters, the change in the share of yes "
        f"answers lies within {low} to {high} points ({result.mean_verdict})."
    )


def _people(count: int) -> str:
    return "one person" if count == 1 else f"{count:,} people"


def _table5(results: Sequence[Result], label: Labeller) -> Table:
    sides = (f"{side} %" for side in sides_header(results))
    table = Table("Fluency", ["Comparison", "Pairs", "κ S1", "κ S2", *sides, "p"])
    for result in results:
        kappas = (number(result.agreement[group].kappa) for group in ("s1", "s2"))
        rates = percent(result.rate_treatment), percent(result.rate_baseline)
        table.add(label(result), str(result.n_pairs), *kappas, *rates, p_value(result.p_exact))
    table.notes = [
        "Texts that more than half of their raters answered yes to, Fleiss' κ for the text shown first (S1) and "
        "second (S2), and the exact McNemar test. A large p does not show that nothing was lost."
    ]
    return table


def _extended(results: Sequence[Result], label: Labeller, margin: float) -> Table:
    candidate, reference = sides_header(results)
    header = ["Comparison", f"{candidate} %", f"{reference} %", "Difference", "p", "Mid-p", "Holm", "Verdict"]
    table = Table("Differences and verdicts", header)
    for r in results:
        table.add(
            label(r),
            with_interval(*map(percent, (r.rate_treatment, r.rate_treatment_low, r.rate_treatment_high))),
            with_interval(*map(percent, (r.rate_baseline, r.rate_baseline_low, r.rate_baseline_high))),
            with_interval(*(percent(value, 1, "+") for value in (r.difference, r.ci_low, r.ci_high))),
            *map(p_value, (r.p_exact, r.p_mid, r.p_holm)),
            verdict_cell(r.verdict),
        )
    table.notes = [
        f"{state_level(results)}: Wilson's for the rates, Tango's for {candidate} minus {reference}, "
        f"in points. Preserved means that the interval lies above −{100 * margin:g} points. "
        "p and Mid-p: McNemar's test. Holm: p, corrected over a question's comparisons."
    ]
    if any(result.measure == "share" for result in results):
        table.notes.append("The study goes by the shares of yes answers, and not by these verdicts.")
    if few := [label(r).text for r in results if r.verdict and r.too_few_raters]:
        listed = "; ".join(few) if len(few) <= MAX_LISTED else f"{len(few)} of these rows"
        which = "These verdicts rest" if len(few) == len(results) else f"The verdicts of {listed} rest"
        table.notes.append(f"{which} on too few people to speak for others: see the shares of yes answers.")
    return table


def _shares(results: Sequence[Result], label: Labeller, margin: float) -> Table:
    candidate, reference = sides_header(results)
    header = ["Comparison", "Pairs", "Raters", f"{candidate} %", f"{reference} %", "Difference", "Verdict"]
    table = Table("Shares of yes answers", header)
    for r in results:
        change = (percent(value, 1, "+") for value in (r.mean_difference, r.mean_ci_low, r.mean_ci_high))
        shares = percent(r.share_treatment), percent(r.share_baseline)
        counts = str(r.n_pairs), str(r.n_raters)
        table.add(label(r), *counts, *shares, with_interval(*change), verdict_cell(r.mean_verdict))
    table.notes = [
        f"{state_level(results)}, which allow for both texts and raters, of {candidate} minus "
        f"{reference}, in points. Preserved means that the interval lies above −{100 * margin:g} points."
    ]
    return table


def _counts(results: Sequence[Result], label: Labeller) -> Table:
    header = ["Comparison", "Both", *(f"{side} only" for side in sides_header(results)), "Neither", "Tied texts"]
    table = Table("Pairs by which text was judged yes", header)
    for r in results:
        counts = (r.both, r.treatment_only, r.baseline_only, r.neither, r.ties)
        table.add(label(r), *(number(count, 0) for count in counts))
    table.notes = ["A text with as many yes as no is tied, and counts as no."]
    return table
