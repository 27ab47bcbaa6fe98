"""What a researcher should know before paying anyone. It warns; it never refuses."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from annotation.cost import cost_of_pairs
from annotation.pairs import Sample
from annotation.publishing import Draft
from annotation.report import Report
from annotation.spec import EvaluationSpec
from annotation.stats.power import MAX_PAIRS, TARGET, detection_power, pairs_needed, preservation_power
from annotation.wording import LANGUAGES
from generation.errors import UserError
from generation.tables import Table, number, percent

TYPICAL_DISCORDANCE = 0.44  # the mean of the paper's Table 5
CUT_OFF_SHARE, IDENTICAL_SHARE, LENGTH_RATIO = 0.1, 0.3, 1.25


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


def observed_discordance(pilot: Report) -> float:
    """Over all comparisons, on the first yes/no question."""
    rated = [result for result in pilot.results if result.verdict]
    if not rated:
        raise UserError("That study has no finished yes/no pairs yet, so it gives no discordance.")
    rated = [result for result in rated if result.question == rated[0].question]
    return sum((r.treatment_only or 0) + (r.baseline_only or 0) for r in rated) / sum(r.n_pairs for r in rated)


def power_table(plan: PowerPlan, spec: EvaluationSpec, comparisons: int) -> Table:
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
        cost = cost_of_pairs(pairs, spec, comparisons)
        powers = (
            detection_power(pairs, plan.discordant, plan.drop),
            preservation_power(pairs, plan.discordant, plan.margin),
        )
        table.add(name, f"{pairs:,}", *map(percent, powers), f"{cost.annotators:,}", cost.money(cost.total))
    table.notes = [
        f"With {percent(plan.discordant)}% discordant pairs. The loss is {100 * plan.drop:g} points; preservation is "
        f"shown for two equal systems against a margin of {100 * plan.margin:g}. Pairs are for each comparison; "
        f"annotators and cost are for {comparisons} of them, with {spec.raters} raters a pair at "
        f"{cost_of_pairs(1, spec, 1).money(spec.pay.hourly)} an hour plus fees."
    ]
    return table


def preflight_table(draft: Draft) -> Table:
    header = [
        "Comparison",
        "Pairs",
        "Identical",
        "Empty",
        "Cut off, baseline",
        "Cut off, treatment",
        "Words, baseline",
        "Words, treatment",
    ]
    table = Table("Pre-flight check", header, notes=[f"{draft.cost}."])
    for sample in draft.samples:
        counts = (len(sample.pairs), _identical(sample), _empty(sample), *_cut_off(sample))
        table.add(sample.name, *map(str, counts), *(number(length, 1) for length in _lengths(sample)))
    return table


def preflight_warnings(draft: Draft) -> list[str]:
    spec, study = draft.spec, draft.study
    warnings = [f"{sample.name}: {warning}" for sample in draft.samples for warning in _sample_warnings(sample)]
    pairs = min(MAX_PAIRS, *(len(sample.pairs) for sample in draft.samples))
    if any(question.kind == "yes_no" for question in spec.questions):
        plan = plan_power(pairs, max(TYPICAL_DISCORDANCE, spec.margin), spec.margin, spec.margin)
        if plan.power_preserved < TARGET:
            needed = f"{plan.pairs_to_preserve:,}" if plan.pairs_to_preserve else f"over {MAX_PAIRS:,}"
            warnings.insert(
                0,
                f"With {pairs} pairs and {percent(plan.discordant)}% of them discordant, a {100 * spec.margin:g}-point "
                f"loss is detected {percent(plan.power)}% of the time, and two equal systems are called preserved "
                f"{percent(plan.power_preserved)}% of the time. Reaching 80% takes {needed} pairs in each comparison.",
            )
        if spec.raters % 2 == 0:
            warnings.append(f"{spec.raters} raters can tie, and a tie counts as no. An odd number avoids that.")
    if study.language not in LANGUAGES and "next" not in spec.wording:
        warnings.append(
            f'The pages will be in English. Translate them into "{study.language}" under [evaluation.wording].'
        )
    if not spec.contact:
        warnings.append("Annotators are given no way to reach you. Give a contact in the settings.")
    return warnings + ([draft.cost.warning] if draft.cost.warning else [])


def _sample_warnings(sample: Sample) -> Iterator[str]:
    pairs, (baseline, treatment) = len(sample.pairs), _lengths(sample)
    if empty := _empty(sample):
        yield f"{empty} of {2 * pairs} texts are empty."
    if max(_cut_off(sample)) > CUT_OFF_SHARE * pairs:
        yield f"{sum(_cut_off(sample))} of {2 * pairs} texts were cut off at the length limit, and may look wrong."
    if _identical(sample) > IDENTICAL_SHARE * pairs:
        yield f"{_identical(sample)} of {pairs} pairs are identical, which favours the verdict preserved."
    if max(baseline, treatment) > LENGTH_RATIO * min(baseline, treatment):
        yield f"texts average {baseline:.0f} and {treatment:.0f} words, so length may tell raters which is which."
    if len({pair.source or i for i, pair in enumerate(sample.pairs)}) < pairs:
        yield "some pairs share a source. They go to different questionnaires, but the tests take them as independent."


def _identical(sample: Sample) -> int:
    return sum(pair.baseline == pair.treatment for pair in sample.pairs)


def _empty(sample: Sample) -> int:
    return sum(not text for pair in sample.pairs for text in (pair.baseline, pair.treatment))


def _cut_off(sample: Sample) -> tuple[int, int]:
    return sum(pair.cut_off[0] for pair in sample.pairs), sum(pair.cut_off[1] for pair in sample.pairs)


def _lengths(sample: Sample) -> tuple[float, float]:
    return fmean(len(p.baseline.split()) for p in sample.pairs), fmean(len(p.treatment.split()) for p in sample.pairs)
