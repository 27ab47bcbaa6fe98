"""What an export needs so that recompute.py can work its figures out again: the plan, and what each look counted."""

import json
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from annotation.analysis.report import Report
from annotation.analysis.system_results import group_systems
from annotation.collecting.ratings import pair_name
from annotation.contrasts import Contrast
from annotation.models import Pair, Protocol

LOOK_COLUMNS = ("look", "comparison", "pair", "annotator")
EMPTY_PLAN = "PLAN: dict[str, Any] = {}"


def recompute_script(report: Report) -> str:
    plan = {
        "questions": {name: (each.kind, each.bounds, each.margin) for name, each in report.yardsticks.items()},
        "contrasts": [_planned(report, contrast) for contrast in report.contrasts],
        "groups": group_systems(report.ratings, report.yardsticks),
    }
    script = files("annotation.reporting").joinpath("recompute.py").read_text(encoding="utf-8")
    # The names are users' text, so they go in as data within one string.
    return script.replace(EMPTY_PLAN, f"PLAN = json.loads({json.dumps(plan)!a})")


def look_rows(protocol: Protocol, report: Report) -> Iterator[tuple[int, str, str, str]]:
    """Each page that a look counted."""
    pairs = defaultdict(list)
    for questionnaire, comparison, number, withdrawn_at in Pair.objects.filter(
        questionnaire__protocol=protocol
    ).values_list("questionnaire__number", "questionnaire__comparison__name", "number", "withdrawn_by__at"):
        pairs[questionnaire].append((comparison, number, withdrawn_at))
    for look in report.standing.looks if report.standing else []:
        for annotator, questionnaire in look.counted:
            for comparison, number, withdrawn_at in pairs[questionnaire]:
                if not withdrawn_at or withdrawn_at > look.at:
                    yield look.number, comparison, pair_name(number), annotator


def _planned(report: Report, contrast: Contrast) -> dict[str, Any]:
    standing = report.standing
    recorded = [r for look in (standing.looks if standing else []) for r in look.results if r.name == contrast.name]
    shown = next((result.look for result in report.results if result.name == contrast.name), None)
    return contrast._asdict() | {
        "looks": list(dict.fromkeys((r.look, r.planned_pairs, r.last_look) for r in recorded)),
        "look_shown": shown,
        "between_looks": bool(standing and not standing.extended and not shown),
    }
