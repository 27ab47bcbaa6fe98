"""What an export needs so that recompute.py can work its figures out again: the plan, with its looks."""

import json
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from annotation.analysis.report import Report
from annotation.models import Comparison
from annotation.result import Result

LOOK_COLUMNS = ("look", "comparison", "pair", "annotator")
EMPTY_PLAN = "PLAN: dict[str, Any] = {}"


def recompute_script(report: Report) -> str:
    plan = {
        "questions": {name: rule._asdict() for name, rule in report.rules.items()},
        "contrasts": [_planned(report, comparison) for comparison in report.comparisons],
        "groups": report.groups,
        # Where most raters failed the checks, whose answers are not in the export.
        "inattentive": sorted(
            {(r.look.number if r.look else 0, r.attempt) for r in _all_results(report) if not r.attentive}
        ),
    }
    script = files("annotation.reporting").joinpath("recompute.py").read_text(encoding="utf-8")
    # The names are users' text, so they go in as data within one string.
    return script.replace(EMPTY_PLAN, f"PLAN = json.loads({json.dumps(plan)!a})")


def _all_results(report: Report) -> Iterator[Result]:
    yield from report.results
    yield from (result for attempts in report.attempts.values() for result in attempts.others)
    yield from (result for _, results in report.looks for result in results)


def _planned(report: Report, comparison: Comparison) -> dict[str, Any]:
    looks, asked = {}, defaultdict(list)
    for result in (result for _, results in report.looks for result in results if result.name == comparison.name):
        assert result.look
        looks[result.look.number] = result.look.number, result.look.planned_pairs, result.look.is_last
        asked[result.look.number].append(result.question)
    shown = [*report.results, *(result for attempts in report.attempts.values() for result in attempts.others)]
    return {
        "name": comparison.name,
        "comparison": comparison.page_set.name,
        "reference": comparison.reference,
        "candidate": comparison.candidate,
        "unpaired": any(result.unpaired for result in report.results_of.get(comparison.name, [])),
        "in_waves": bool(report.waves),
        "looks": [(*look, asked[number]) for number, look in looks.items()],
        "look_shown": {r.question: r.look.number for r in shown if r.look and r.name == comparison.name},
    }
