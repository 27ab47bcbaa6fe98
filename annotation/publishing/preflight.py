"""What a researcher should know before paying anyone. It warns; it never refuses."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from annotation.design.comparisons import describe_design, systems_in
from annotation.design.draft import Draft
from annotation.design.gold import judging_questions
from annotation.design.pairs_file import describe_repeats
from annotation.design.sample import is_cut_off
from annotation.design.study_wording import wording_warnings
from annotation.design.treatments import describe_treatment
from annotation.models import Comparison, Pair
from annotation.planning.advice import power_warnings
from annotation.planning.cost import cost_of_draft
from annotation.publishing.publication import missing_direction
from annotation.publishing.text_checks import TextChecks
from annotation.questions import rules_of
from annotation.questions.claim_text import describe_claim, describe_goal
from generation.inputs.detection import find_foreign
from generation.inputs.word_count import count_words
from generation.presentation.tables import Table, number

IDENTICAL_SHARE = 0.3


class Preflight(NamedTuple):
    tables: list[Table]
    warnings: list[str]


def _table(draft: Draft) -> Table:
    named, cost = draft.names_systems, cost_of_draft(draft)
    sides = ("reference", "candidate") if named else ("baseline", "treatment")
    header = [
        "Comparison",
        "Pairs",
        "Identical",
        "Empty",
        *(f"{what}, {side}" for what in ("Cut off", "Words") for side in sides),
    ]
    table = Table("Pre-flight check", header, notes=[f"{cost}."])
    first_wave = replace(cost, annotators=sum(q.raters for q, _ in draft.dealt if q.wave == 1))
    if first_wave != cost:
        table.notes = [f"If every wave is needed, {cost}.", f"The first wave takes {first_wave}."]
    table.notes += filter(None, [cost.fee_note])
    if named:
        table.notes.insert(0, describe_design(draft.study.rehearsal_of or draft.study)[-1])
    elif draft.study.generates:
        table.notes.insert(0, f"The treatment is {describe_treatment(draft.study)}.")
    for comparison, pairs in draft.pairs():
        both = [pair.reference for pair in pairs], [pair.candidate for pair in pairs]
        cut_off = (sum(bool(is_cut_off(text)) for text in side) for side in both)
        counts = (len(pairs), sum(pair.identical for pair in pairs), _words(pairs).count(""), *cut_off)
        lengths = (number(fmean(count_words(text.words) for text in side), 1) for side in both)
        table.add(comparison.name, *map(str, counts), *lengths)
    return table


def _goals(draft: Draft) -> Table:
    rules = rules_of(draft.spec)
    table = Table("The claim", ["Question", "How it is judged"], labels=2, prose=1)
    for question, rule in rules.items():
        table.add(question, describe_goal(rule))
    claim = describe_claim(rules)
    table.notes = [f"Each candidate is to be {claim}." if claim else "Nothing is claimed."]
    return table


def preflight(draft: Draft) -> Preflight:
    checks = TextChecks(draft)
    return Preflight([_table(draft), _goals(draft), checks.table()], _warnings(draft, checks))


def _warnings(draft: Draft, checks: TextChecks) -> list[str]:
    spec, study = draft.spec, draft.study
    warnings = [*filter(None, [missing_direction(spec)]), *power_warnings(spec, draft.fewest_pairs)]
    warnings += _design_warnings(draft)
    warnings += checks.warnings()
    warnings += [
        f"{c.name}: {warning}" for c, pairs in draft.pairs() for warning in _pair_warnings(c, pairs, study.language)
    ]
    warnings += wording_warnings(study, spec)
    if spec.keep_id_on_withdrawal and (spec.consent or spec.wording.keys() & {"consent", "withdraw"}):
        warnings.append(
            "A paragraph is added to your consent text, on what is kept after a withdrawal. Read it in the preview. "
            "If you promise to delete everything, set keep_id_on_withdrawal = false."
        )
    if not spec.contact:
        warnings.append("Annotators are given no way to reach you. Give a contact under Set up, or in [evaluation].")
    return [*warnings, *filter(None, [cost_of_draft(draft).warning])]


def _design_warnings(draft: Draft) -> Iterator[str]:
    spec = draft.spec
    if spec.gold is None and (own := [question for question in judging_questions(spec) if question.text]):
        yield (
            f'The automatic gold pairs are judged by your question "{own[0].name}": a sound sentence must get a better '
            "answer than a jumble of words. If a careful reader might not see that, give your own gold pairs."
        )
    asks_meaning = any(question.name == "meaning" and not question.text for question in spec.questions)
    if asks_meaning and any(page_set.continues for page_set in draft.page_sets):
        yield "Annotators are asked whether a continuation means the same as its beginning, which it is not meant to."
    if spec.show_source and any(system.is_source for system in systems_in(draft.page_sets)):
        yield "The sources are rated under themselves, so annotators can tell which text is the original."


def site_warnings() -> list[str]:
    """Apart from the study's, since a worker on another host may not know the site's address."""
    local = (
        "The annotators' link will work on this computer only. For other people, the site needs a public "
        "address: see Deployment in the manual."
    )
    return [local] if link_is_local() else []


def link_is_local() -> bool:
    return urlsplit(settings.PUBLIC_URL).hostname in ("127.0.0.1", "localhost", "::1")


def _pair_warnings(comparison: Comparison, pairs: list[Pair], language: str) -> Iterator[str]:
    count, texts = len(pairs), _words(pairs)
    if lacking := comparison.page_set.sources_drawn - count:
        yield f"a system has no text for {lacking} of the sources that were drawn, which leaves {count} pairs."
    if empty := texts.count(""):
        yield f"{empty} of {len(texts)} texts are empty."
    foreign, other = find_foreign(texts, language)
    if foreign:
        yield f"{foreign} of {len(texts)} texts seem to be in {other}."
    if (identical := sum(pair.identical for pair in pairs)) > IDENTICAL_SHARE * count:
        yield f"{identical} of {count} pairs are identical, which favours the verdict preserved."
    if repeats := describe_repeats((pair.page.source_text, *_words([pair])) for pair in pairs):
        yield repeats
    elif len({pair.page.source_text or i for i, pair in enumerate(pairs)}) < count:
        yield "some pairs share a source. They count as one cluster, so power is lower than the planner says."


def _words(pairs: list[Pair]) -> list[str]:
    return [text.words for pair in pairs for text in pair.texts]
