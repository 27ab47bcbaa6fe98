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
DIFFERENCE = ("difference", "ci_low", "ci_high")
MEAN_DIFFERENCE = ("mean_difference", "mean_ci_low", "mean_ci_high")
TANGO = ("rate_difference", "tango_low", "tango_high")
AMONG_OTHERS = ("others_difference", "others_ci_low", "others_ci_high")
POSITIONS = ("score_s1", "score_s2", "p_position")
RATERS = ("n_raters", "effective_raters", "too_few_raters")
LOOK = ("look", "last_look", "planned_pairs", "critical_value")
MEANS, SHARES = ("mean_baseline", "mean_treatment"), ("share_baseline", "share_treatment")


def to_columns(result: Result) -> dict[str, Any]:
    rule, outcomes, on_a_scale = result.rule, result.outcomes, result.kind in ("scale", "slider")
    means = result.reference_mean, result.candidate_mean
    mean = Difference() if result.kind == "preference" else result.mean_difference
    against_margin, mean_against_margin = (
        difference if rule.goal == "no_worse" else Difference() for difference in (result.difference, mean)
    )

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
        **named(DIFFERENCE, result.difference.estimate),
        "p_exact": None if on_a_scale else result.p,
        "p_mid": outcomes.p_mid,
        "p_wilcoxon": result.p if on_a_scale else None,
        "p_holm": result.p_holm,
        "p_noninferiority": against_margin.p,
        "p_noninferiority_holm": against_margin.p_holm,
        "verdict": result.verdict,
        "preserved_after_holm": against_margin.survives_holm,
        **named(POSITIONS, result.positions),
        "answers": {column: result.answers[side] for side, column in SIDES.items()},
        "agreement": {column: asdict(result.agreement[group]) for group, column in GROUPS.items()},
        "reference": result.reference,
        "candidate": result.candidate,
        "margin": rule.margin,
        **named(SHARES, None if on_a_scale else means),
        **named(MEAN_DIFFERENCE, mean.estimate),
        "mean_verdict": mean.verdict,
        "mean_p_noninferiority": mean_against_margin.p,
        "mean_preserved_after_holm": mean_against_margin.survives_holm,
        **named(RATERS, result.raters),
        "measure": rule.measure,
        **named(LOOK, result.look),
        "level": result.level,
        "good": rule.good,
        "goal": rule.goal,
        "survives_correction": result.survives_correction,
        "attentive": result.attentive,
        "attempt": result.attempt,
        "df": result.raters.df,
        **named(TANGO, outcomes.difference),
        "identical_pairs": result.identical_pairs,
        **named(AMONG_OTHERS, result.among_others),
        "paired": not result.unpaired,
    }


def from_columns(row: Mapping[str, Any], rule: DecisionRule) -> Result:
    """What a look recorded. It has no tests of the goal, which would not allow for the looks."""

    def values(columns: tuple[str, ...]) -> list[Any]:
        return [row[column] for column in columns]

    def estimate(columns: tuple[str, ...]) -> Estimate:
        return Estimate(*values(columns))

    same = ("name", "reference", "candidate", "question", "level", "n_pairs", "n_ratings", "one_sided_pairs")
    means = values(MEANS if rule.kind in ("scale", "slider") else SHARES)
    return Result(
        **{name: row[name] for name in (*same, "identical_pairs", "attentive")},
        rule=rule,
        answers={side: row["answers"][column] for side, column in SIDES.items()},
        reference_mean=means[0],
        candidate_mean=means[1],
        outcomes=Outcomes._make([*values(COUNTS), *map(estimate, RATES), row["p_mid"], estimate(TANGO)]),
        difference=Difference(estimate(DIFFERENCE), row["verdict"]),
        mean_difference=Difference(estimate(MEAN_DIFFERENCE), row["mean_verdict"]),
        among_others=estimate(AMONG_OTHERS),
        raters=Raters(*values((*RATERS, "df"))),
        p=row["p_wilcoxon"] if row["p_exact"] is None else row["p_exact"],
        p_holm=row["p_holm"],
        positions=PositionBias(*values(POSITIONS)),
        agreement={group: Agreement(**row["agreement"][column]) for group, column in GROUPS.items()},
        look=AtLook(*values((*LOOK, "survives_correction"))),
    )


def derived_columns(result: Result, summary: str, caveat: str) -> dict[str, Any]:
    """What the export adds for its readers."""
    kappas = {f"kappa_{column}": result.agreement[group].kappa for group, column in GROUPS.items()}
    return kappas | {"summary": summary, "caveat": caveat or None, "conclusion": result.verdict}


def as_csv_row(entry: Mapping[str, Any], *, interim: bool) -> dict[str, Any]:
    """An entry of results.json without its nesting, in the order of results.csv, in which no column may move."""
    row, names = dict(entry), list(entry)
    del row["answers"]
    for group, figures in row.pop("agreement").items():
        row |= {f"{name}_{group}": value for name, value in figures.items()}
    row["interim"] = interim
    first, second, end = (names.index(name) for name in ("reference", "good", "kappa_s1"))
    for name in [*names[first:second], "conclusion", "caveat", *names[second:end]]:
        row[name] = row.pop(name)  # to the end
    return row
