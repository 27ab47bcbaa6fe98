"""A result in words: what the data can and cannot show, and for whom."""

from collections.abc import Sequence

from annotation.questions import KINDS
from annotation.result import Estimate, Result, claim_from
from annotation.stats.verdicts import MET, MISSED
from generation.presentation.tables import listed, plural


def summarise(result: Result, *, several: bool) -> str:
    """`several` says that other comparisons share the question."""
    if not result.is_rated:
        return "No pair has all its ratings yet."
    kind, (reference, candidate) = KINDS[result.kind], result.sides
    theirs, ours = map(kind.with_unit, result.levels)
    levels = f"{ours} for {candidate} against {theirs} for {reference}"
    parts = [_finding(result, f"{kind.state_measure(result.rule)} is {levels}")]
    if result.unpaired:
        parts.append(
            "The systems share no item, so their {:,} and {:,} texts are unpaired.".format(*result.unpaired[::-1])
        )
    if several and result.survives_correction is not None:
        survives = "survives" if result.survives_correction else "does not survive"
        parts.append(f"It {survives} {'Bonferroni' if result.look else 'Holm'}'s correction for several comparisons.")
    if result.among_others.value is not None:
        parts.append(
            f"{result.identical_pairs:,} of the {result.n_pairs:,} pairs are identical; among the others the change is "
            f"{state_change(result, result.among_others)}."
        )
    if result.look:
        parts.append(f"This is look {result.look.number}, at {plural(result.n_pairs, 'pair')}.")
    return " ".join(parts)


def caveat_of(result: Result) -> str:
    """Whom the verdict speaks for, if not for people at large."""
    if result.verdict and result.raters.effective == 1:
        return "A system had only one rater, so this says nothing about what others would answer."
    return ""


def state_change(result: Result, change: Estimate) -> str:
    value, low, high = (KINDS[result.kind].in_points(figure, "+") for figure in change)
    return f"{value} points" + ("" if change.low is None else f" ({low} to {high})")


def describe_attempts(result: Result, others: Sequence[Result], pooled: Result) -> str:
    """One attempt must never be told without the others."""
    rest = [
        f"Attempt {own.attempt} gave {state_change(own, own.difference.estimate)}"
        + (f": {own.verdict.replace('_', ' ')}." if own.verdict else ".")
        for own in others
    ]
    together = state_change(pooled, pooled.difference.estimate)
    return (
        f"This is attempt {result.attempt}, on its own {plural(result.n_pairs, 'pair')}. {' '.join(rest)} "
        f"All {pooled.n_pairs:,} pairs together give {together}, which can carry no verdict."
    )


def explain_claim(results: Sequence[Result]) -> str:
    """Why one comparison's claim holds, fails or is open."""
    claimed, claim = [result for result in results if result.rule.goal != "describe"], claim_from(results)
    if claim == "holds":
        return "Every question has met its goal."
    if claim == "open":
        return f"There is no verdict on {listed([r.question for r in claimed if r.verdict not in MET])}."
    missed = [
        f"{'is worse' if r.verdict == 'worse' else 'gains too little'} on {r.question}"
        for r in claimed
        if r.verdict in MISSED
    ]
    return f"It {listed(missed)}."


def _finding(result: Result, levels: str) -> str:
    rule, kind, change = result.rule, KINDS[result.kind], result.difference.estimate
    figures = f"{levels}, a change of {state_change(result, change)}"
    if rule.goal == "describe":
        return f"{figures[0].upper()}{figures[1:]}."
    if not rule.good:
        return f"No verdict, since nobody has said which answer is good: {figures}."
    if result.verdict is None:
        return f"No verdict: {figures}."
    opening = f"{result.verdict.replace('_', ' ').capitalize()}: {figures}."
    if rule.sign < 0:
        opening += f" Here {kind.state_good(rule)}."
    return f"{opening} {_reason(result)}"


def _reason(result: Result) -> str:
    rule, (_, low, high) = result.rule, result.difference.estimate
    if low is None or high is None:
        return "One source gives no interval."
    least, most = sorted((rule.sign * low, rule.sign * high))
    margin = f"the {KINDS[result.kind].state_margin(rule)}-point margin"
    match result.verdict:
        case "preserved" if most < 0:
            side = "below" if rule.sign > 0 else "above"
            return f"The interval lies wholly {side} zero, so there is a loss, but it is within {margin}."
        case "preserved":
            return f"That rules out a loss beyond {margin}."
        case "better":
            return f"That shows a gain{' beyond' if least > rule.margin else ', which may be smaller than'} {margin}."
        case "worse":
            return f"That shows a loss {'beyond' if most < -rule.margin else 'that may exceed'} {margin}."
        case "no_gain":
            return f"That shows no gain, and rules out one as large as {margin}."
    if not result.attentive:
        return "Most raters failed the checks, and people who do not read hide any difference."
    if rule.goal == "better":
        return f"That allows both no gain and one beyond {margin}."
    return f"That allows both no loss and one beyond {margin}."
