"""The claim, and each question's part in it, in words."""

from collections.abc import Mapping

from annotation.questions import KINDS
from annotation.result import DecisionRule
from generation.presentation.names import NO_NAMES, Names
from generation.presentation.tables import listed


def describe_claim(rules: Mapping[str, DecisionRule], names: Names = NO_NAMES) -> str:
    """What is claimed of each candidate, such as "better on simple, and no worse on meaning". Empty if nothing is."""
    parts = []
    for goal in ("better", "no_worse"):
        if questions := [names.of("question", name) for name, rule in rules.items() if rule.goal == goal]:
            parts.append(f"{goal.replace('_', ' ')} on {listed(questions)}")
    return ", and ".join(parts)


def describe_goal(rule: DecisionRule) -> str:
    if rule.goal == "describe":
        return "it is only described, and gets no verdict"
    if not rule.good:
        return "its good answer is not stated"
    kind = KINDS[rule.kind]
    goal = f"the goal is to be {rule.goal.replace('_', ' ')}"
    return f"{kind.state_good(rule)}, and {goal}, with a margin of {kind.state_margin(rule)} points"
