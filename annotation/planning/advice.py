"""The planner's advice as a sentence, tables, settings and JSON."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

from annotation.planning.brief import Brief, brief_of_spec
from annotation.planning.cost import Cost
from annotation.planning.planner import Advice, Outlook, smallest_like, variation_of
from annotation.planning.power_plan import PowerPlan, plan_power, power_table
from annotation.questions import KINDS
from annotation.questions.base import capital
from annotation.spec import EvaluationSpec
from annotation.stats.forecast import Forecast
from annotation.stats.power import MAX_PAIRS, TARGET
from generation.presentation.tables import UNDEFINED, Cell, Table, percent, plural

CLEARLY_MORE = 0.02  # power, beyond the simulation's own error
CLAIMS = ("holds", "open", "fails")
HEADINGS = {"economical": "Economical", "papers": "The paper's", "given": "As given"}


def recommendation(advice: Advice) -> str:
    return f"{_best_design(advice)} {_people_or_sentences(advice.given)}".strip()


def _people_or_sentences(given: Outlook) -> str:
    """Empty unless a panel's design is short of power."""
    design, now = given.design, given.as_hoped.holds
    if not design.panel or now >= given.brief.power:
        return ""
    people = replace(given, design=replace(design, panel=2 * design.panel)).as_hoped.holds
    sentences = replace(given, design=replace(design, pairs=2 * design.pairs)).as_hoped.holds
    if max(people, sentences) < now + CLEARLY_MORE:
        return ""
    better = "More people would help more than more sentences"
    if people < sentences + CLEARLY_MORE:
        better = "More sentences would help at least as much as more people"
    return (
        f"{better}: a panel of {design.panel} has {percent(now)}% power on {design.pairs:,} pairs, "
        f"{percent(sentences)}% on twice as many, and twice the people sharing the same work have {percent(people)}%."
    )


def _best_design(advice: Advice) -> str:
    brief, best = advice.given.brief, advice.recommended
    money = advice.given.cost.money
    if not best:
        if brief.budget:
            return f"{money(brief.budget)} does not pay for the smallest study of either design."
        remedy = "Name more people, or widen the margin" if brief.panel else "Widen the margin"
        return f"Neither design has {percent(brief.power)}% power within {MAX_PAIRS:,} pairs. {remedy}."
    other = advice.papers if best is advice.economical else advice.economical
    name, others = ("the economical design", "the paper's")
    if best is advice.papers:
        name, others = "the paper's design", "the economical one"
    chance = f"{_shows(brief)} {percent(best.as_hoped.holds)}% of the time"
    if brief.budget:
        rival = f", and {others} {percent(other.as_hoped.holds)}%" if other else ""
        finding = f"Within {money(brief.budget)}, {name} {chance}{rival}."
        if abs(best.as_hoped.holds - brief.power) < 0.03:
            return finding
        amount = "less" if best.as_hoped.holds > brief.power else "more"
        return f"{finding} {percent(brief.power)}% power takes {amount}: leave the budget out to see how much."
    price = best.effort()
    if best.design.looks > 1:
        price = f"{best.effort(best.as_hoped)} on average ({price} at most)"
    rival = f"takes {other.effort(other.as_hoped)}" if other else f"needs over {MAX_PAIRS:,} pairs"
    sources = plural(best.design.pairs, "source")
    return f"Use {name}, with {sources}: it {chance} for {price}, where {others} {rival}."


def power_warnings(spec: EvaluationSpec, pairs: int) -> Iterator[str]:
    """For the pre-flight check of a study with so many pairs in each comparison."""
    if not any(question.has_goal for question in spec.questions):
        return
    brief = brief_of_spec(spec, pairs)
    if Outlook.given(brief).as_hoped.holds < TARGET - 0.02:  # the variation is only assumed, so a near miss is none
        yield _low_power(brief)
    if spec.measure == "majority" and spec.raters % 2 == 0 and any(KINDS[q.kind].has_majority for q in spec.questions):
        yield f"{spec.raters} raters can tie, and a tie counts against the text. An odd number avoids that."
    if spec.questionnaires_per_annotator > 1 and not spec.panel:
        yield "The interval allows for raters, so it is wider if a few people take most of the questionnaires."


def describe_power(spec: EvaluationSpec, pairs: int) -> str:
    """Without a capital or a full stop. Empty for a study that claims nothing."""
    brief = brief_of_spec(spec, pairs)
    if not any(question.has_goal for question in spec.questions):
        return ""
    given = Outlook.given(brief)
    size = f"up to {pairs:,} pairs in {len(given.design.waves)} waves" if spec.looks > 1 else plural(pairs, "pair")
    return (
        f"with {size}, and assuming that {_variation(brief)}, the study {_shows(brief)} "
        f"{percent(given.as_hoped.holds)}% of the time{_hopes(given)}"
    )


def _low_power(brief: Brief) -> str:
    enough = smallest_like(brief)
    size = f"{enough.design.pairs:,}" if enough else f"over {MAX_PAIRS:,}"
    return (
        f"{capital(describe_power(brief.spec, brief.pairs))}. In this design, 80% takes {size} pairs in each "
        f"comparison. {_people_or_sentences(Outlook.given(brief))}"
    ).strip()


def _is_one_test_of_no_harm(brief: Brief) -> bool:
    return brief.goal == "no_worse" and not brief.others


def _shows(brief: Brief) -> str:
    return "shows two equal systems preserved" if _is_one_test_of_no_harm(brief) else "shows that a true claim holds"


def _hopes(outlook: Outlook) -> str:
    if _is_one_test_of_no_harm(outlook.brief):
        return f", against a margin of {_points(outlook.brief, outlook.margin)} points"
    return f", if {_truth(outlook.brief)}"


def _truth(brief: Brief) -> str:
    if "better" not in (brief.goal, *(question.goal for question in brief.others)):
        return "nothing is harmed"
    return f"nothing is harmed and what aims at better gains {percent(brief.gain)}% of its range"


def settings_of(outlook: Outlook) -> str:
    """As a study file has them."""
    design, yes_no = outlook.design, outlook.brief.kind == "yes_no"
    lines = ["[evaluation]", f"pairs = {design.pairs}", f"raters = {design.raters}"]
    lines.append(f"questionnaire_size = {design.questionnaire_size}")
    if design.overlap:
        lines += [f"overlap = {design.overlap}", f"looks = {design.looks}"]
    if design.candidates > 1:
        lines.append('layout = "together"')
    if yes_no or any(KINDS[question.kind].has_majority for question in outlook.brief.others):
        lines.append(f'measure = "{"majority" if outlook.by_majority else "share"}"')
    for_the_study = yes_no and not outlook.brief.has_own_margin
    lines.append(f"{'' if for_the_study else '# and with the question: '}margin = {outlook.margin:g}")
    return "\n".join(lines)


def advice_tables(advice: Advice) -> list[Table]:
    tables, brief = [_side_by_side(advice)], advice.given.brief
    if plan := _exact_test(brief):

        def cost_of(pairs: int) -> Cost:
            return replace(advice.given, design=replace(brief.design, pairs=pairs)).cost

        spec = brief.spec.model_copy(update={"raters": brief.raters, "pay": advice.given.cost.pay})
        tables.append(
            replace(
                power_table(plan, spec, brief.comparisons, cost_of),
                title="The paper's analysis: the exact McNemar test, which takes pairs as independent",
            )
        )
    return tables


def advice_as_dict(advice: Advice) -> dict[str, Any]:
    """The top level is about the design as given."""
    given, outlooks = advice.given, {name: getattr(advice, name) for name in HEADINGS}
    figures = {"pairs": given.design.pairs, "drop": given.loss, "margin": given.margin}
    figures |= {"power": given.if_harmed.fails, "power_preserved": given.as_hoped.holds}
    if plan := _exact_test(given.brief):
        figures = asdict(plan)
    return figures | {
        "annotators": given.cost.annotators,
        "cost": round(given.cost.total, 2),
        "designs": {name: outlook and _entry(outlook) for name, outlook in outlooks.items()},
        "recommended": advice.recommended and ("papers" if advice.recommended is advice.papers else "economical"),
        "summary": recommendation(advice),
    }


def _papers_test(brief: Brief) -> bool:
    return brief.by_majority and brief.looks == 1 and brief.goal == "no_worse" and not brief.panel


def _exact_test(brief: Brief) -> PowerPlan | None:
    if not _papers_test(brief):
        return None
    return plan_power(brief.pairs, brief.discordance(brief.voters), brief.loss, brief.tolerated)


def _entry(outlook: Outlook) -> dict[str, Any]:
    def case(chances: Forecast) -> dict[str, float]:
        means = {"pages": outlook.pages, "annotators": outlook.people, "cost": outlook.money}
        claims = {claim: round(getattr(chances, claim), 4) for claim in CLAIMS}
        return claims | {name: round(mean(chances), 2) for name, mean in means.items()}

    return asdict(outlook.design) | {
        "measure": _measure(outlook),
        "margin": outlook.margin,
        "drop": outlook.loss,
        "pages": round(outlook.pages()),
        "annotators": outlook.cost.annotators,
        "cost": round(outlook.cost.total, 2),
        "as_hoped": case(outlook.as_hoped),
        "if_harmed": case(outlook.if_harmed),
    }


def _side_by_side(advice: Advice) -> Table:
    brief, table = advice.given.brief, Table("Designs", ["Figure", *HEADINGS.values()])

    def row(label: str, figure: Callable[[Outlook], str]) -> None:
        outlooks = (getattr(advice, name) for name in HEADINGS)
        table.add(label, *(Cell(figure(outlook) if outlook else UNDEFINED) for outlook in outlooks))

    def claims(case: str, chances: Callable[[Outlook], Forecast]) -> None:
        row(f"{case}: the claim holds %", lambda o: percent(chances(o).holds))
        row(f"{case}: is open %", lambda o: percent(chances(o).open))
        row(f"{case}: fails %", lambda o: percent(chances(o).fails))
        row(f"{case}: mean pages", lambda o: f"{o.pages(chances(o)):,.0f}")
        row(f"{case}: mean cost", lambda o: o.effort(chances(o)))

    row("Pairs a comparison, at most", lambda o: f"{o.design.pairs:,}")
    row("Raters a pair", lambda o: str(o.design.raters))
    row("Pairs with three, for agreement", lambda o: f"{o.design.overlapping:,}")
    row("Waves", lambda o: str(len(o.design.waves)))
    row("Verdict by", _measure)
    row("Margin, in points", lambda o: _points(brief, o.margin))
    row("Pages, at most", lambda o: f"{o.pages():,.0f}")
    row(f"{'Questionnaires' if brief.panel else 'Annotators'}, at most", lambda o: f"{o.cost.annotators:,}")
    row("Cost, at most", lambda o: o.effort())
    claims("As hoped", lambda o: o.as_hoped)
    claims("No gain" if brief.goal == "better" else f"A loss of {_points(brief, brief.loss)}", lambda o: o.if_harmed)
    table.notes = [_harm_note(advice), _variation_note(brief), _cost_note(advice.given)]
    return table


def _harm_note(advice: Advice) -> str:
    brief = advice.given.brief
    note = f"The chances are for each comparison, uncorrected for their number. As hoped, {_truth(brief)}."
    if brief.others:
        note += f" The margin and the second case are those of {brief.question}."
    if brief.kind != "yes_no":
        return f"The margin and the loss are in points of the {brief.kind}. {note}"
    losses = [_points(brief, brief.votes.same_harm(brief.loss, brief.voters, voters), 1) for voters in (5, 1)]
    return (
        f"Every design faces the same true harm: {losses[0]} points of the five-rater majority's rate are "
        f"{losses[1]} points of the share of yes answers, and the margins match likewise. {note}"
    )


def _variation(brief: Brief) -> str:
    if brief.kind == "yes_no":
        return f"{percent(brief.discordance(brief.voters))}% of pairs are discordant"
    sd = math.sqrt(variation_of(brief).total)
    return f"one rater's difference on a pair has a standard deviation of {sd:.3g} points"


def _variation_note(brief: Brief) -> str:
    found = _variation(brief)
    if brief.pilot:
        return f"From the {plural(brief.pilot.pairs, 'pair')} of “{brief.pilot.name}”, {found}."
    people = f"{brief.panel} people share the work" if brief.panel else "each questionnaire goes to new people"
    return f"It is assumed that {found}, and that {people}. A pilot would measure it."


def _cost_note(given: Outlook) -> str:
    brief = given.brief
    pay = f"at {given.cost.money(brief.hourly)} an hour{'' if brief.panel else ' plus fees'}"
    sentences = [
        "A page is one person reading the texts of one source, or a gold pair. Pages, annotators and cost are for "
        f"{plural(brief.comparisons, 'comparison')}, {pay if brief.hourly else 'unpaid'}.",
        "Replacing people who fail the checks costs more." * brief.spec.checks_attention,
        given.cost.fee_note,
    ]
    return " ".join(filter(None, sentences))


def _measure(outlook: Outlook) -> str:
    if outlook.brief.kind != "yes_no":
        return "mean"
    return "majority" if outlook.by_majority else "share"


def _points(brief: Brief, value: float, digits: int = 3) -> str:
    return f"{round(100 * value if brief.in_shares else value, digits):g}"
