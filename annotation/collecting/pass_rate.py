"""How many of those who finished have passed the checks. It is counted before anyone is excluded or restored.

Replacing whoever fails is not enough: if everyone clicks at random, the few who pass by luck fill the seats in the end.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from annotation.models import Assignment, Protocol, Response
from annotation.spec import EvaluationSpec

BATCH = 10  # of people, in the order in which they finished


class PassRate(NamedTuple):
    finished: int  # questionnaires
    passed: int

    @property
    def is_enough(self) -> bool:
        return 2 * self.passed >= self.finished

    def __str__(self) -> str:
        return f"{self.finished - self.passed:,} of the {self.finished:,} people who finished failed the checks."


def pass_rate(protocol: Protocol, attempt: int | None = None) -> PassRate:
    finished = _finished(protocol)
    if attempt:
        finished = finished.filter(seat__questionnaire__attempt=attempt)
    broken = broken_rules(protocol.spec, finished)
    return PassRate(count := finished.count(), count - len(broken))


def broken_rules(spec: EvaluationSpec, assignments: QuerySet[Assignment]) -> dict[int, str]:
    """By id, those that the study's rules exclude, with the reason."""
    if not spec.checks_attention:
        return {}
    failures, reasons = defaultdict[int, Counter[str]](Counter), {}
    failed = Response.objects.filter(assignment__in=assignments, passed=False)
    for key, items, number in failed.values_list("assignment", "assignment__items", "number"):
        failures[key][items[number - 1][0]] += 1
    for key, counts in failures.items():
        if counts["attention"] > spec.attention_allowance:
            reasons[key] = f"failed {counts['attention']} of {spec.attention_checks} attention checks"
        elif counts["gold"] > spec.gold_allowance:
            reasons[key] = f"failed {counts['gold']} of {spec.gold_pages} gold pairs"
    return reasons


def tips_the_balance(protocol: Protocol, assignment: Assignment) -> bool:
    """Whether, with this failure, most of the first ten have failed; or most of a later ten, and of everyone."""
    finished = _finished(protocol)
    in_order, broken = (
        list(finished.order_by("finished_at", "id").values_list("id", flat=True)),
        broken_rules(protocol.spec, finished),
    )
    start = in_order.index(assignment.pk) // BATCH * BATCH
    in_batch = sum(key in broken for key in in_order[start : start + BATCH])
    return in_batch == BATCH // 2 + 1 and 2 * len(broken) > len(in_order)


def explain_pause(protocol: Protocol) -> str:
    """Empty unless the study is paused while most people fail."""
    if protocol.state != Protocol.State.PAUSED or (rate := pass_rate(protocol)).is_enough:
        return ""
    return (
        f"The study is paused. {rate} Each is paid and replaced, so going on may use up your budget. Pause it on your "
        "recruiting platform too, and read their answers: are people careless, or do the checks not suit the question?"
    )


def _finished(protocol: Protocol) -> QuerySet[Assignment]:
    """Those with checks, which on a panel are each person's first."""
    finished = Assignment.objects.filter(annotator__protocol=protocol, finished_at__isnull=False)
    earlier = Assignment.objects.filter(annotator=OuterRef("annotator"), pk__lt=OuterRef("pk"))
    return finished.exclude(Exists(earlier)) if protocol.spec.panel else finished
