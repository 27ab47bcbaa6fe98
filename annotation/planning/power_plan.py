"""What a design can show, and what a design that shows more would cost."""

from collections.abc import Callable
from dataclasses import dataclass

from annotation.planning.cost import Cost
from annotation.spec import EvaluationSpec
from annotation.stats.power import MAX_PAIRS, detection_power, pairs_needed, preservation_power
from generation.errors import UserError
from generation.presentation.tables import Table, percent

TYPICAL_DISCORDANCE = 0.44  # the mean of the paper's Table 5


@dataclass(frozen=True)
class PowerPlan:
    """For one comparison."""

    pairs: int
    discordant: float
    drop: float
    margin: float
    power: float
    power_preserved: float  # when the two systems are in truth equal
    pairs_to_detect: int | None
    pairs_to_preserve: int | None


def plan_power(pairs: int, discordant: float, drop: float, margin: float) -> PowerPlan:
    if not 1 <= pairs <= MAX_PAIRS:
        raise UserError(f"The number of pairs must lie between 1 and {MAX_PAIRS:,}.")
    if not (0 <= discordant <= 1 and 0 <= drop <= 1 and 0 < margin < 1):
        raise UserError("Give the discordance, the drop and the margin as fractions: 0.1 for ten points.")
    if drop > discordant:
        raise UserError("The drop cannot exceed the discordance: every lost pair is a discordant one.")
    return PowerPlan(
        pairs,
        discordant,
        drop,
        margin,
        detection_power(pairs, discordant, drop),
        preservation_power(pairs, discordant, margin),
        pairs_needed(lambda n: detection_power(n, discordant, drop)),
        pairs_needed(lambda n: preservation_power(n, discordant, margin)),
    )


def power_table(plan: PowerPlan, spec: EvaluationSpec, comparisons: int, price: Callable[[int], Cost]) -> Table:
    """`price` gives the cost of so many pairs."""
    table = Table("Power", ["Design", "Pairs", "Detects the loss %", "Shows preservation %", "Annotators", "Cost"])
    designs = {
        "as given": plan.pairs,
        "to detect the loss": plan.pairs_to_detect,
        "to show preservation": plan.pairs_to_preserve,
    }
    for name, pairs in designs.items():
        if pairs is None:
            table.add(name, f"over {MAX_PAIRS:,}", "", "", "", "")
            continue
        cost = price(pairs)
        powers = (
            detection_power(pairs, plan.discordant, plan.drop),
            preservation_power(pairs, plan.discordant, plan.margin),
        )
        table.add(name, f"{pairs:,}", *map(percent, powers), f"{cost.annotators:,}", cost.money(cost.total))
    table.notes = [
        f"With {percent(plan.discordant)}% discordant pairs. The loss is {100 * plan.drop:g} points; preservation is "
        f"shown for two equal systems against a margin of {100 * plan.margin:g}. Pairs are for each comparison; "
        f"annotators and cost are for {comparisons} of them, with {spec.raters} raters a pair at "
        f"{price(plan.pairs).money(spec.pay.hourly)} an hour plus fees."
    ]
    return table
