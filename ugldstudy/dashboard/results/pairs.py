"""The pairs behind a figure, with the very ratings that it rests on."""

from itertools import chain
from statistics import pvariance
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.analysis.comparisons import RatedPair, group_texts, mean_score, rated_pairs
from annotation.analysis.marks import analyse_marks
from annotation.analysis.recorded_looks import pages_counted
from annotation.collecting.notes import notes_on
from annotation.collecting.ratings import Rating, collect_ratings, score
from annotation.design.comparisons import systems_in
from annotation.design.display_names import comparison_labels, display_names, nameable_systems
from annotation.design.evaluation import names_systems
from annotation.design.marked_texts import marked_texts, read_words
from annotation.design.pages import pages_of
from annotation.models import Comparison, Protocol
from annotation.publishing.publication import protocol_of
from annotation.questions import judged_as, rules_of
from annotation.questions.yes_no import is_yes
from annotation.result import DecisionRule
from generation.models import Study
from generation.presentation.tables import plural
from ugldstudy.dashboard.common import paged, show, study_view, user_of
from ugldstudy.dashboard.compared_texts import Side, compare
from ugldstudy.dashboard.setup.new_study import begin_from_study
from ugldstudy.studies.follow_up import follow_up

SIDES = ("Baseline", "Treatment")
CELLS = {
    "baseline only": (True, False),
    "treatment only": (False, True),
    "both": (True, True),
    "neither": (False, False),
}


@study_view()
def pairs(request: HttpRequest, study: Study) -> HttpResponse:
    protocol, cell = protocol_of(study), request.GET.get("cell", "")
    comparison = next((c for c in protocol.comparisons if c.name == request.GET.get("comparison")), None)
    question = next((q for q in protocol.spec.questions if q.name == request.GET.get("question")), None)
    if not (comparison and question):
        raise Http404
    if word := request.POST.get("protect", "").replace("\0", ""):
        return _protect(request, study, comparison, word)
    own, (ratings, scope) = comparison.page_set, _ratings_asked_for(request, protocol)
    groups = group_texts(ratings)
    rated = rated_pairs(groups[own.name, question.name], comparison, question.kind)
    marking = next((q.name for q in (question, *protocol.spec.questions) if q.kind == "marks"), "")
    has_cells, named = judged_as(question.kind) == "yes_no", names_systems(protocol.spec, systems_in(protocol.sets))
    rule = rules_of(protocol.spec)[question.name]
    outcomes = {key: _outcome(pair, rule) if has_cells else "" for key, pair in rated.items() if all(pair)}
    chosen = [key for key, outcome in outcomes.items() if cell in ("", outcome)]
    chosen.sort(key=lambda key: _disagreement(rated[key], outcomes[key]), reverse=True)
    page, labels = paged(request, chosen, size=25), {cell: cell for cell in CELLS}
    shown_as = display_names(study)
    names = [shown_as.of("system", name) for name, _ in nameable_systems(comparison)]
    if named or names != [name for name, _ in nameable_systems(comparison)]:
        labels |= {"baseline only": f"{names[0]} only", "treatment only": f"{names[1]} only"}
    else:
        names = list(SIDES)

    stored = pages_of(protocol, Q(number__in=[int(key.removeprefix("p")) for key in page]))[own]
    by_name, notes = {pair.page.name: pair for pair in comparison.pairs(stored)}, notes_on(stored)
    texts, rows = read_words(stored, study.language), []
    for key in page:
        pair, marks = by_name[key], (groups[own.name, marking][key][system] for system, _ in comparison.systems)
        sides = compare(*map(Side, names, (texts[shown.pk] for shown in pair.texts), marks, rated[key]))
        rows.append((pair, sides, labels.get(outcomes[key]), notes[pair.page]))
    heading = f"{comparison_labels(protocol)[comparison.name]}, {shown_as.of('question', question.name)}"
    context: dict[str, Any] = {"heading": heading, "page": page, "rows": rows, "cell": cell, "scope": scope}
    context |= {"has_marks": bool(marking), "has_steering": any(text.is_steered for text in texts.values())}
    if question.kind == "marks":
        found = analyse_marks(ratings, [comparison], [question.name], marked_texts(protocol))
        context |= {"marks_asked": True, "why": found[0] if found else None}
    if has_cells and rule.good:
        context |= {"good": rule.good, "bad": "no" if rule.good == "yes" else "yes"}
    return show(request, study, "pairs", cells=labels if has_cells else {}, **context)


def _protect(request: HttpRequest, study: Study, comparison: Comparison, word: str) -> HttpResponse:
    data = follow_up(study, comparison.name, [word])
    setup, sources = begin_from_study(study, user_of(request), data), len(data["sources"].get("texts", ()))
    with_sources = f"It has the {plural(sources, 'source')} that nobody rated." if sources else "Give it new sentences."
    messages.success(request, f"This follow-up tries the setting with and without “{word}” protected. {with_sources}")
    return redirect("setup", setup.pk)


def _ratings_asked_for(request: HttpRequest, protocol: Protocol) -> tuple[list[Rating], str]:
    """Those of a look or of an attempt, with its name, or else today's."""
    collected = collect_ratings(protocol)
    if look := next((look for look in protocol.looks.all() if str(look.number) == request.GET.get("look")), None):
        counted = set(pages_counted(protocol, [look]))
        every = chain(collected.counted, (rating for rating, _ in collected.uncounted))
        return [r for r in every if (look.number, r.comparison, r.pair, r.annotator) in counted], f"look {look.number}"
    own = [rating for rating in collected.counted if str(rating.attempt) == request.GET.get("attempt")]
    if 0 < len(own) < len(collected.counted):
        return own, f"attempt {own[0].attempt}"
    return collected.counted, ""


def _outcome(pair: RatedPair, rule: DecisionRule) -> str:
    outcome = tuple(is_yes(mean_score(text), rule) for text in pair)
    return next(label for label, own in CELLS.items() if own == outcome)


def _disagreement(pair: RatedPair, outcome: str) -> tuple[bool, float]:
    """Between the systems first, then between the raters."""
    differ = outcome.endswith("only") if outcome else mean_score(pair.reference) != mean_score(pair.candidate)
    return differ, sum(pvariance([score(rating.answer) for rating in text]) for text in pair)
