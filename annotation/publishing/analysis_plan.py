"""How a study is analysed, in words. The preregistration and the methods text share them, so they cannot differ."""

from collections import defaultdict
from collections.abc import Iterator

from annotation.questions import KINDS, rules_of
from annotation.spec import EvaluationSpec
from generation.presentation.names import NO_NAMES, Names

CROSSED = (
    "An interval that allows for texts and raters takes both as crossed random effects, with variance components by "
    "Henderson's first method (Henderson, 1953) and approximate degrees of freedom (Satterthwaite, 1946)."
)
VERDICTS = (
    "A result is called preserved when its {interval} lies above minus the margin, otherwise worse when it lies below "
    "zero, and otherwise inconclusive. Margins were fixed before collection."
)
RANKING = "Systems are also ranked by their Bradley-Terry strengths (Bradley and Terry, 1952), a tie being half a win."


def describe_analysis(
    spec: EvaluationSpec, comparisons: int, *, ranked: bool, names: Names = NO_NAMES
) -> Iterator[str]:
    rules, methods = rules_of(spec), defaultdict(list)
    for question, rule in rules.items():
        methods[KINDS[rule.kind].method(rule).sentence].append(names.of("question", question))
    for method, questions in methods.items():
        yield f"For {listed(questions)}, {method}" if len(rules) > 1 else method[0].upper() + method[1:]
    judged = [rule for rule in rules.values() if rule.measure and not KINDS[rule.kind].joint]
    if any(rule.measure == "share" for rule in judged):
        yield CROSSED
    if judged:
        yield VERDICTS.format(interval="95% interval" if spec.looks == 1 else "interval")
    if ranked:
        yield RANKING
    if spec.looks > 1:
        yield _waves(spec, names)
    if comparisons > 1:
        yield "The p-values are also given with Holm's correction (Holm, 1979) over the comparisons of each question."
    if comparisons > 1 and judged and spec.looks == 1:
        yield "Verdicts are uncorrected, but we say whether preserved survives that correction of its one-sided test."
    elif comparisons > 1 and judged:
        yield "Verdicts at a look are not corrected for the number of comparisons."


def describe_exclusion_rules(spec: EvaluationSpec) -> Iterator[str]:
    if spec.attention_allowance < spec.attention_checks:
        yield f"{spec.attention_allowance + 1} of a questionnaire's {spec.attention_checks} attention checks"
    if spec.allowed_gold_failures is not None and spec.allowed_gold_failures < len(spec.gold):
        yield f"{spec.allowed_gold_failures + 1} of a questionnaire's {len(spec.gold)} gold pairs"


def listed(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def _waves(spec: EvaluationSpec, names: Names) -> str:
    return (
        f"Ratings are collected in up to {spec.looks} waves, with a look after each. A comparison stops at its first "
        f"verdict of preserved or worse on the question {names.of('question', spec.questions[0].name)}. Each look's "
        "interval is widened so that, once a share t of the planned pairs is done, at most 0.025 t² of one-sided error "
        "is spent (Kim and DeMets, 1987), and the last planned look spends what is left of 0.025. The p-values and "
        "each system's own interval do not allow for the looks."
    )
