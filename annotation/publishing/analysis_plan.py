"""How a study is analysed, in words. The preregistration and the methods text share them, so they cannot differ."""

from collections import defaultdict
from collections.abc import Iterator

from annotation.questions import KINDS, rules_of
from annotation.questions.claim_text import describe_claim, describe_goal
from annotation.spec import EvaluationSpec
from generation.presentation.names import NO_NAMES, Names
from generation.presentation.tables import listed, plural

CROSSED = (
    "Every verdict's interval allows for texts and raters. It takes both as crossed random effects, with pairs that "
    "share a source as one cluster, variance components by Henderson's first method (Henderson, 1953) and approximate "
    "degrees of freedom (Satterthwaite, 1946)."
)
VERDICTS = {
    "no_worse": "A question that is to be no worse is called preserved when its {interval} rules out a loss beyond "
    "the margin, otherwise worse when it shows a loss, and otherwise inconclusive.",
    "better": "A question that is to be better is called better when its {interval} shows a gain, worse when it shows "
    "a loss, otherwise no gain when it rules out a gain as large as the margin, and otherwise inconclusive.",
}
CLAIM = (
    "The claim holds when every question meets its goal, fails when one is worse or shows no gain, and is otherwise "
    "open. Since all must succeed, it needs no correction across questions."
)
WAVES = (
    "Ratings are collected in up to {looks} waves, with a look after each. A question keeps the verdict of the first "
    "look that gives it one, and a comparison stops when its claim holds or fails. Each look's interval is widened so "
    "that, once a share t of the planned pairs is done, at most 0.025 t² of one-sided error is spent (Kim and DeMets, "
    "1987), and the last planned look spends what is left of 0.025. The p-values and each system's own interval do "
    "not allow for the looks."
)
RANKING = "Systems are also ranked by their Bradley-Terry strengths (Bradley and Terry, 1952), a tie being half a win."


def describe_analysis(
    spec: EvaluationSpec, comparisons: int, *, ranked: bool, names: Names = NO_NAMES
) -> Iterator[str]:
    rules, methods = rules_of(spec), defaultdict(list)
    goals = {rule.goal for rule in rules.values()}
    if claim := describe_claim(rules, names):
        yield f"The claim of each comparison is that its candidate is {claim}."
    for question, rule in rules.items():
        yield f"For {names.of('question', question)}, {describe_goal(rule)}."
        methods[KINDS[rule.kind].method(rule).sentence].append(names.of("question", question))
    for method, questions in methods.items():
        yield f"For {listed(questions)}, {method}" if len(rules) > 1 else method[0].upper() + method[1:]
    if claim:
        yield CROSSED
        interval = "95% interval" if spec.looks == 1 else "interval"
        yield from (sentence.format(interval=interval) for goal, sentence in VERDICTS.items() if goal in goals)
        yield f"{CLAIM} Goals and margins were fixed before collection."
    if ranked:
        yield RANKING
    if spec.looks > 1:
        yield WAVES.format(looks=spec.looks)
    if comparisons > 1:
        yield "The p-values are also given with Holm's correction (Holm, 1979) over the comparisons of each question."
    if comparisons > 1 and claim:
        correction = "that correction of its one-sided test" if spec.looks == 1 else "Bonferroni's correction"
        yield f"Verdicts are uncorrected, but we say whether a goal that is met survives {correction}."


def describe_checks(spec: EvaluationSpec) -> Iterator[str]:
    """How people who do not read are found, and what follows."""
    each = "Each rater's first questionnaire" if spec.panel else "Each questionnaire"
    if spec.gold is None and spec.gold_pages:
        yield (
            f"{each} hides {plural(spec.gold_pages, 'gold pair')}, of a sound text and an automatically "
            "damaged one. Such plain damage shows that people read, and not that they would see subtle harm."
        )
    elif spec.gold:
        yield f"{each} hides {plural(len(spec.gold), 'gold pair')} among the rest."
    if spec.attention_checks:
        yield f"{each} holds {plural(spec.attention_checks, 'attention check')}."
    if not spec.checks_attention:
        yield "Attention is not checked" + (
            ", since failing these excludes nobody." if spec.gold_pages or spec.attention_checks else "."
        )
        return
    yield f"Whoever fails {' or '.join(describe_exclusion_rules(spec))} is excluded and replaced."
    yield "Unless at least half of all who finish pass, no verdict but worse is given."


def describe_exclusion_rules(spec: EvaluationSpec) -> Iterator[str]:
    if spec.attention_allowance < spec.attention_checks:
        yield f"{spec.attention_allowance + 1} of a questionnaire's {spec.attention_checks} attention checks"
    if spec.gold_allowance < spec.gold_pages:
        yield f"{spec.gold_allowance + 1} of a questionnaire's {spec.gold_pages} gold pairs"


def describe_panel(spec: EvaluationSpec) -> Iterator[str]:
    if spec.panel:
        yield (
            f"The raters are a panel of {len(spec.panel)}, among whom each comparison's questionnaires are dealt "
            "evenly. They work at their own pace and begin with different comparisons. Where a person meets a source "
            "again, its pages are put far apart."
        )
