"""From an interval to a verdict, and from a comparison's verdicts to its claim."""

from collections.abc import Iterable
from typing import Literal

Goal = Literal["no_worse", "better", "describe"]
Verdict = Literal["preserved", "better", "worse", "no_gain", "inconclusive"]
Claim = Literal["holds", "fails", "open"]
MET, MISSED = ("preserved", "better"), ("worse", "no_gain")


def verdict(low: float, high: float, margin: float, goal: Goal = "no_worse") -> Verdict:
    """The interval must be turned so that positive is good."""
    if goal == "no_worse" and low > -margin:
        return "preserved"
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "no_gain" if goal == "better" and high < margin else "inconclusive"


def claim_of(verdicts: Iterable[Verdict | None]) -> Claim:
    """Of the questions that have a goal. All must meet it, so the claim needs no correction for their number."""
    found = set(verdicts)
    if found.intersection(MISSED):
        return "fails"
    return "holds" if found and found.issubset(MET) else "open"
