"""One text beside its reference, with its raters' marks and what steering did to it."""

from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotation.collecting.ratings import Rating, collect_ratings
from annotation.design.evaluation import evaluation_of
from annotation.design.marked_texts import read_text
from annotation.design.sample import Pool
from annotation.design.systems import name_systems, systems_of
from annotation.models import PageText
from generation.inputs.words import WordMatcher
from generation.models import Study, Text
from generation.presentation.names import Names
from generation.results.tables import steps
from ugldstudy.dashboard.common import show, study_view
from ugldstudy.dashboard.compared_texts import Side, compare


@study_view()
def one_text(request: HttpRequest, study: Study, number: int, reference: int | None = None) -> HttpResponse:
    """Unless a reference is named, a generated text stands beside its baseline."""
    original = study.rehearsal_of or study
    texts = Text.objects.filter(system__study=original).select_related("source", "system__condition", "trace")
    text = get_object_or_404(texts, pk=number)
    others = texts.filter(source=text.source).exclude(pk=text.pk)
    other = get_object_or_404(others, pk=reference) if reference else others.filter(_baseline_of(text)).first()
    both, systems = [own for own in (other, text) if own], systems_of(original)
    names = dict(zip(systems, name_systems(original, systems, evaluation_of(original)), strict=True))
    labels = [Names(original.display_names).of("system", names[own.system]) for own in both]
    marks, pool, sides = _marks(study, both), Pool(original, evaluation_of(original), []), []
    for label, own in zip(labels, both, strict=True):
        shown = PageText.objects.filter(text=own, page__questionnaire__protocol__study=study).first() or pool.shown(own)
        known = [text.source.text, *(theirs.text for theirs in both if theirs is not own)]
        sides.append(Side(label, read_text(shown, getattr(own, "trace", None), study.language, known), marks[own.pk]))
    generated = [(label, own) for label, own in zip(labels, both, strict=True) if hasattr(own, "trace")]
    words = WordMatcher(original.lexicon.all_forms if generated else ())
    context = {"has_marks": any(marks.values()), "has_steering": any(side.text.is_steered for side in sides)}
    traced = [with_steps(label, own, words) for label, own in generated]
    return show(request, study, "text", source=text.source, sides=compare(*sides), traced=traced, **context)


def with_steps(label: str, text: Text, words: WordMatcher) -> dict[str, Any]:
    """What components/steps.html shows of a generated text."""
    figures = {name: getattr(text, name) for name in ("word_coverage", "fair_coverage", "finish_reason")}
    own = steps(text.trace.pieces, text.trace.entropies, text.trace.gates)
    return figures | {"label": label, "spans": words.spans(text.text), "steps": own, "steered": any(text.trace.gates)}


def _baseline_of(text: Text) -> Q:
    if not (condition := text.system.condition):
        return Q(pk=0)
    cell = {"model": condition.model_id, "task": condition.task, "decoding": condition.decoding, "variant": ""}
    return Q(run=text.run, **{f"system__condition__{part}": value for part, value in cell.items()})


def _marks(study: Study, texts: list[Text]) -> dict[int, list[Rating]]:
    """By text, the counted answers to the first question that asks for marks, from every page that shows it."""
    marks: dict[int, list[Rating]] = {text.pk: [] for text in texts}
    questions = [q.name for q in evaluation_of(study).questions if q.kind == "marks"]
    if not (questions and hasattr(study, "protocol")):
        return marks
    shown = PageText.objects.filter(text__in=texts, page__questionnaire__protocol=study.protocol)
    page_sets, places = {page_set.pk: page_set for page_set in study.protocol.sets}, {}
    for own in shown.select_related("page__questionnaire"):
        page_set = page_sets[own.page.questionnaire.page_set_id]
        places[page_set.name, own.page.name, list(page_set.systems)[own.slot], questions[0]] = own.text_id
    for rating in collect_ratings(study.protocol).counted if places else ():
        if text := places.get((rating.comparison, rating.pair, rating.system, rating.question)):
            marks[text].append(rating)
    return marks
