"""The pairs behind a figure, each with all of its source's texts and their ratings."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import pvariance

from django.http import Http404, HttpRequest, HttpResponse

from annotation.analysis.comparisons import RatedPages, RatedPair, group_texts, mean_score, rated_pairs
from annotation.collecting.notes import notes_on
from annotation.collecting.ratings import Rating, collect_ratings, pair_name, score
from annotation.collecting.waves import comparisons_in
from annotation.contrasts import Contrast
from annotation.models import Comparison, Pair
from annotation.publishing.publication import protocol_of
from annotation.questions import KINDS
from generation.models import Study
from ugldstudy.dashboard.common import paged, show, study_view

CELLS = {
    "baseline only": (True, False),
    "treatment only": (False, True),
    "both": (True, True),
    "neither": (False, False),
}


@dataclass
class RatedText:
    system: str
    text: str
    ratings: list[Rating] = field(default_factory=list)


@study_view()
def pairs(request: HttpRequest, study: Study) -> HttpResponse:
    protocol, name, cell = protocol_of(study), request.GET.get("comparison", ""), request.GET.get("cell", "")
    comparisons = comparisons_in(protocol)
    comparison, contrast = next(((c, k) for c in comparisons for k in c.contrasts if k.name == name), (None, None))
    question = next((q for q in protocol.spec.questions if q.name == request.GET.get("question")), None)
    if not (comparison and contrast and question):
        raise Http404
    groups = group_texts(collect_ratings(protocol).counted)
    rated = rated_pairs(groups[comparison.name, question.name], contrast, question.kind)
    has_cells = question.kind == "yes_no"
    outcomes = {key: _outcome(pair) if has_cells else "" for key, pair in rated.items() if all(pair)}
    chosen = [key for key, outcome in outcomes.items() if cell in ("", outcome)]
    chosen.sort(key=lambda key: _disagreement(rated[key], outcomes[key]), reverse=True)

    page, labels = paged(request, chosen, size=25), _cell_labels(contrast, comparison)
    # Votes in another match-up say nothing about this one, but ratings of the same text do.
    related = [comparison] if KINDS[question.kind].joint else _sharing_systems(comparison, comparisons)
    stored = _stored_pairs(related, list(page))
    own = {key: stored[key][comparison] for key in page}
    notes = notes_on(own.values())
    rows = [
        (key, pair, _texts(stored[key], key, groups, question.name), labels.get(outcomes[key]), notes[pair.pk])
        for key, pair in own.items()
    ]
    cells = labels if has_cells else {}
    context = {"contrast": contrast, "question": question, "page": page, "rows": rows, "cell": cell, "cells": cells}
    return show(request, study, "pairs", **context)


def _outcome(pair: RatedPair) -> str:
    outcome = tuple(mean_score(text) > 0.5 for text in pair)
    return next(label for label, own in CELLS.items() if own == outcome)


def _disagreement(pair: RatedPair, outcome: str) -> tuple[bool, float]:
    """Between the systems first, then between the raters."""
    differ = outcome.endswith("only") if outcome else mean_score(pair.baseline) != mean_score(pair.treatment)
    return differ, sum(pvariance([score(rating.answer) for rating in text]) for text in pair)


def _cell_labels(contrast: Contrast, comparison: Comparison) -> dict[str, str]:
    labels = {cell: cell for cell in CELLS}
    if comparison.systems:
        labels |= {"baseline only": f"{contrast.reference} only", "treatment only": f"{contrast.candidate} only"}
    return labels


def _sharing_systems(comparison: Comparison, comparisons: list[Comparison]) -> list[Comparison]:
    """Itself, and those in which a name stands for the same system as in it."""
    own = dict(comparison.systems)
    others = [c for c in comparisons if c != comparison and c.systems]
    return [comparison, *(c for c in others if all(own.get(name, cell) == cell for name, cell in c.systems))]


def _stored_pairs(comparisons: list[Comparison], names: list[str]) -> dict[str, dict[Comparison, Pair]]:
    numbers, stored = [int(name.removeprefix("p")) for name in names], defaultdict[str, dict](dict)
    for comparison in comparisons:
        for pair in Pair.objects.filter(questionnaire__comparison=comparison, number__in=numbers):
            stored[pair_name(pair.number)][comparison] = pair
    return stored


def _texts(
    stored: dict[Comparison, Pair], key: str, groups: dict[tuple[str, str], RatedPages], question: str
) -> list[RatedText]:
    texts: dict[str, RatedText] = {}
    for comparison, pair in stored.items():
        labels = comparison.system_names if comparison.systems else ("Baseline", "Treatment")
        for system, label, text in zip(comparison.system_names, labels, pair.texts, strict=True):
            if text is not None and texts.setdefault(system, RatedText(label, text)).text == text:
                texts[system].ratings += groups[comparison.name, question][key][system]
    return list(texts.values())
