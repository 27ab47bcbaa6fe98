"""What an export needs so that recompute.py can work its figures out again: the plan, and what each look counted."""

import json
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from annotation.analysis.report import Report
from annotation.models import Comparison, Page, Protocol, page_name

LOOK_COLUMNS = ("look", "comparison", "pair", "annotator")
EMPTY_PLAN = "PLAN: dict[str, Any] = {}"


def recompute_script(report: Report) -> str:
    plan = {
        "questions": {name: (each.kind, each.bounds, each.margin) for name, each in report.rules.items()},
        "contrasts": [_planned(report, comparison) for comparison in report.comparisons],
        "groups": report.groups,
    }
    script = files("annotation.reporting").joinpath("recompute.py").read_text(encoding="utf-8")
    # The names are users' text, so they go in as data within one string.
    return script.replace(EMPTY_PLAN, f"PLAN = json.loads({json.dumps(plan)!a})")


def look_rows(protocol: Protocol, report: Report) -> Iterator[tuple[int, str, str, str]]:
    """Each page that a look counted."""
    pages = defaultdict(list)
    for questionnaire, comparison, number, withdrawn_at in Page.objects.filter(
        questionnaire__protocol=protocol
    ).values_list("questionnaire__number", "questionnaire__page_set__name", "number", "withdrawn_by__at"):
        pages[questionnaire].append((comparison, number, withdrawn_at))
    for look, _ in report.looks:
        for annotator, questionnaire in look.counted:
            for comparison, number, withdrawn_at in pages[questionnaire]:
                if not withdrawn_at or withdrawn_at > look.at:
                    yield look.number, comparison, page_name(number), annotator


def _planned(report: Report, comparison: Comparison) -> dict[str, Any]:
    looks = dict.fromkeys(r.look for _, results in report.looks for r in results if r.name == comparison.name)
    shown = next((result for result in report.results if result.name == comparison.name), None)
    return {
        "name": comparison.name,
        "comparison": comparison.page_set.name,
        "reference": comparison.reference,
        "candidate": comparison.candidate,
        "looks": [(look.number, look.planned_pairs, look.is_last) for look in looks if look],
        "look_shown": shown.look.number if shown and shown.look else None,
        "between_looks": bool(shown and shown.between_looks),
    }
