"""A result in the flat columns that the manual promises. Looks are recorded in them too, since they never change.

The columns call the reference the baseline, and the candidate the treatment.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from annotation.result import AtLook, DecisionRule, Difference, Estimate, Outcomes, PositionBias, Raters, Result
from annotation.stats.agreement import Agreement

SIDES = {"reference": "baseline", "candidate": "treatment"}
GROUPS = {"first": "s1", "second": "s2"} | SIDES
RATES = [(f"rate_{side}", f"rate_{side}_low", f"rate_{side}_high") for side in SIDES.values()]
COUNTS = ("both", "treatment_only", "baseline_only", "neither", "ties")
OVER_PAIRS = ("difference", "ci_low", "ci_high")
OVER_RATERS = ("mean_difference", "mean_ci_low", "mean_ci_high")
POSITIONS = ("score_s1", "score_s2", "p_position")
RATERS = ("n_raters", "effective_raters", "too_few_raters")
LOOK = ("look", "last_look", "planned_pairs", "critical_value")
MEANS, SHARES = ("mean_baseline", "mean_treatment"), ("share_baseline", "share_treatment")


def to_columns(result: Result) -> dict[str, Any]:
    outcomes, over_pairs, over_raters = result.outcomes, result.over_pairs, result.over_raters
    yes_no, on_a_scale = result.kind == "yes_no", result.kind in ("scale", "slider")
    means = result.reference_mean, result.candidate_mean

    def named(columns: tuple[str, ...], values: tuple | None) -> dict[str, Any]:
        return dict(zip(columns, values, strict=False)) if values else dict.fromkeys(columns)

    return {
        "name": result.name,
        "question": result.question,
        "kind": result.kind,
        "n_pairs": result.n_pairs,
        "n_ratings": result.n_ratings,
        "one_sided_pairs": result.one_sided_pairs,
        **named(RATES[0], outcomes.reference),
        **named(RATES[1], outcomes.candidate),
        **named(MEANS, means if on_a_scale else None),
        **named(COUNTS, outcomes),
        **named(OVER_PAIRS, over_pairs.estimate),
        "p_exact": None if on_a_scale else result.p,
        "p_mid": outcomes.p_mid,
        "p_wilcoxon": result.p if on_a_scale else None,
        "p_holm": result.p_holm,
        "p_noninferiority": over_pairs.p,
        "p_noninferiority_holm": over_pairs.p_holm,
        "verdict": result.verdict_by(over_pairs) if yes_no else None,
        "preserved_after_holm": over_pairs.survives_holm,
        **named(POSITIONS, result.positions),
        "answers": {column: result.answers[side] for side, column in SIDES.items()},
        "agreement": {column: asdict(result.agreement[group]) for group, column in GROUPS.items()},
        "reference": result.reference,
        "candidate": result.candidate,
        "margin": None if result.kind == "preference" else result.rule.margin,
        **named(SHARES, means if yes_no else None),
        **named(OVER_RATERS, over_raters.estimate),
        "mean_verdict": result.verdict_by(over_raters),
        "mean_p_noninferiority": over_raters.p,
        "mean_preserved_after_holm": over_raters.survives_holm,
        **named(RATERS, result.raters),
        "measure": result.rule.measure,
        **named(LOOK, result.look),
        "level": result.level,
    }


def from_columns(row: Mapping[str, Any], rule: DecisionRule) -> Result:
    """What a look recorded. It has no tests against the margin, which would not allow for the looks."""

    def values(columns: tuple[str, ...]) -> list[Any]:
        return [row[column] for column in columns]

    means = values(SHARES if rule.kind == "yes_no" else MEANS)
    return Result(
        **{name: row[name] for name in ("name", "reference", "candidate", "question")},
        rule=rule,
        level=row["level"],
        n_pairs=row["n_pairs"],
        n_ratings=row["n_ratings"],
        one_sided_pairs=row["one_sided_pairs"],
        answers={side: row["answers"][column] for side, column in SIDES.items()},
        reference_mean=means[0],
        candidate_mean=means[1],
        outcomes=Outcomes._make([*values(COUNTS), *(Estimate(*values(rate)) for rate in RATES), row["p_mid"]]),
        over_pairs=Difference(Estimate(*values(OVER_PAIRS))),
        over_raters=Difference(Estimate(*values(OVER_RATERS))),
        raters=Raters(*values(RATERS)),
        p=row["p_wilcoxon"] if row["p_exact"] is None else row["p_exact"],
        p_holm=row["p_holm"],
        positions=PositionBias(*values(POSITIONS)),
        agreement={group: Agreement(**row["agreement"][column]) for group, column in GROUPS.items()},
        verdict=row["mean_verdict" if row["measure"] == "share" else "verdict"],
        look=AtLook(*values(LOOK)),
    )


def derived_columns(result: Result, summary: str, caveat: str) -> dict[str, Any]:
    """What the export adds for its readers."""
    kappas = {f"kappa_{column}": result.agreement[group].kappa for group, column in GROUPS.items()}
    return kappas | {"summary": summary, "caveat": caveat or None, "conclusion": result.verdict}


def as_csv_row(entry: Mapping[str, Any], *, interim: bool) -> dict[str, Any]:
    """An entry of results.json without its nesting, in the order of results.csv."""
    row, names = dict(entry), list(entry)
    del row["answers"]
    for group, figures in row.pop("agreement").items():
        row |= {f"{name}_{group}": value for name, value in figures.items()}
    row["interim"] = interim
    for name in [*names[names.index("reference") : names.index("level") + 1], "conclusion", "caveat"]:
        row[name] = row.pop(name)  # to the end
    return row
