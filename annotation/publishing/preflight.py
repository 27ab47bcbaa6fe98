"""What a researcher should know before paying anyone: what stops publishing, what to consider, and what passed."""

from collections import defaultdict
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
from annotation.planning.cost import Cost, cost_of_draft
from annotation.publishing.faults import Fault, find_faults
from annotation.publishing.publication import missing_direction
from annotation.publishing.text_checks import TextChecks
from annotation.questions import rules_of
from annotation.questions.claim_text import describe_claim, describe_goal
from generation.inputs.detection import find_foreign
from generation.inputs.word_count import count_words
from generation.presentation.messages import FileOnly, Message
from generation.presentation.tables import Table, number
from generation.scoring.scores import scoring_model

IDENTICAL_SHARE = 0.3


class Topic(NamedTuple):
    passed: str
    failed: str
    page: str  # the route of the page that mends it, with any anchor
    button: str


TOPICS = {
    "direction": Topic(
        "Each question has its good answer", "A question lacks its good answer", "settings", "Choose it"
    ),
    "power": Topic("The study is large enough", "The study may end without a verdict", "power", "Work out power"),
    "attention": Topic("Careless raters are caught", "Careless raters would go unnoticed", "settings", "Add checks"),
    "questions": Topic("The questions suit the texts", "A question may not suit the texts", "settings", "Change it"),
    "effect": Topic("The steering has an effect", "The steering may do too little", "tune", "Find settings"),
    "meaning": Topic("No loss of meaning goes unseen", "The meaning may be lost", "review", "Review the texts"),
    "debris": Topic("No system has many more flawed texts", "One system has more flawed texts", "trimming", "Trim"),
    "length": Topic(
        "The systems' texts are about as long", "Length may give a system away", "review", "Review the texts"
    ),
    "gaps": Topic("No text is missing or in another language", "Some texts are unfit", "review", "Review the texts"),
    "repeats": Topic("The pairs differ from each other", "Some pairs add little", "review", "Review the texts"),
    "wording": Topic("The pages' wording is complete", "The wording needs a look", "wording", "See the wording"),
    "contact": Topic(
        "Annotators can reach you", "Annotators cannot reach you", "settings#evaluation-contact", "Add a contact"
    ),
    "pay": Topic("The pay is allowed", "The pay is too low", "settings#evaluation-pay-hourly", "Raise the pay"),
}


class Preflight(NamedTuple):
    size: str  # and cost
    tables: list[Table]
    faults: list[Fault]
    found: dict[str, list[str]]  # by topic, of those that apply; with nothing where it passed

    @property
    def warnings(self) -> list[str]:
        return [warning for own in self.found.values() for warning in own]


def _size(draft: Draft, cost: Cost) -> list[str]:
    first_wave = replace(cost, annotators=sum(q.raters for q, _ in draft.dealt if q.wave == 1))
    return (
        [f"{cost}."]
        if first_wave == cost
        else [f"If every wave is needed, {cost}.", f"The first wave takes {first_wave}."]
    )


def _table(draft: Draft, cost: Cost) -> Table:
    named = draft.names_systems
    sides = ("reference", "candidate") if named else ("baseline", "treatment")
    header = [
        "Comparison",
        "Pairs",
        "Identical",
        "Empty",
        *(f"{what}, {side}" for what in ("Cut off", "Words") for side in sides),
    ]
    table = Table("Pre-flight check", header, notes=[*_size(draft, cost), *filter(None, [cost.fee_note])])
    if named:
        table.notes.insert(0, describe_design(draft.study.rehearsal_of or draft.study)[-1])
    elif draft.study.generates:
        table.notes.insert(0, f"The treatment is {describe_treatment(draft.study)}.")
    for comparison, pairs in draft.pairs():
        both = [pair.reference for pair in pairs], [pair.candidate for pair in pairs]
        cut_off = (sum(bool(is_cut_off(text)) for text in side) for side in both)
        counts = (len(pairs), sum(pair.identical for pair in pairs), _words(pairs).count(""), *cut_off)
        lengths = (number(fmean(count_words(text.words) for text in side), 1) for side in both)
        table.add(draft.labels[comparison.name], *map(str, counts), *lengths)
    return table


def _goals(draft: Draft) -> Table:
    rules = rules_of(draft.spec)
    table = Table("The claim", ["Question", "How it is judged"], labels=2, prose=1)
    for question, rule in rules.items():
        table.add(draft.names.of("question", question), describe_goal(rule))
    claim = describe_claim(rules, draft.names)
    table.notes = [f"Each candidate is to be {claim}." if claim else "Nothing is claimed."]
    return table


def preflight(draft: Draft) -> Preflight:
    checks, spec, cost = TextChecks(draft), draft.spec, cost_of_draft(draft)
    lacking = {"effect": not draft.study.generates, "meaning": not scoring_model(draft.study), "pay": bool(spec.panel)}
    found: dict[str, list[str]] = {topic: [] for topic in TOPICS if not lacking.get(topic)}
    of_pairs = (
        (topic, draft.labels[comparison.name], warning)
        for comparison, pairs in draft.pairs()
        for topic, warning in _pair_warnings(comparison, pairs, draft.study.language)
    )
    comparisons = defaultdict(list)  # so that what several share is said once
    for topic, label, warning in (*checks.warnings(), *of_pairs):
        comparisons[topic, warning].append(label)
    for (topic, warning), labels in comparisons.items():
        found.setdefault(topic, []).append(Message(f"{', '.join(labels)}: " if any(labels) else "", warning))
    for topic, warning in _plan_warnings(draft, cost):
        found[topic].append(warning)
    tables = [_table(draft, cost), _goals(draft), checks.table()]
    return Preflight(" ".join(_size(draft, cost)), tables, find_faults(draft), found)


def _plan_warnings(draft: Draft, cost: Cost) -> Iterator[tuple[str, str]]:
    spec = draft.spec
    if problem := missing_direction(spec):
        yield "direction", problem
    yield from (("power", warning) for warning in power_warnings(spec, draft.fewest_pairs))
    yield from (("questions", warning) for warning in _design_warnings(draft))
    yield from (("wording", warning) for warning in wording_warnings(draft.study, spec))
    if spec.keep_id_on_withdrawal and (spec.consent or spec.wording.keys() & {"consent", "withdraw"}):
        yield (
            "wording",
            (
                "A paragraph is added to your consent text, on what is kept after a withdrawal. See the preview. "
                "If you promise to delete everything, set keep_id_on_withdrawal = false."
            ),
        )
    if not spec.checks_attention:
        yield "attention", "Nobody can fail a check, and raters who do not read make any two systems look alike."
    if not spec.contact:
        yield (
            "contact",
            FileOnly("Annotators are given no way to reach you. Give a contact in [evaluation]."),
        )
    if cost.warning:
        yield "pay", cost.warning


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


def _pair_warnings(comparison: Comparison, pairs: list[Pair], language: str) -> Iterator[tuple[str, str]]:
    count, texts = len(pairs), _words(pairs)
    if lacking := comparison.page_set.sources_drawn - count:
        yield "gaps", f"a system has no text for {lacking} of the sources that were drawn, which leaves {count} pairs."
    if empty := texts.count(""):
        yield "gaps", f"{empty} of {len(texts)} texts are empty."
    foreign, other = find_foreign(texts, language)
    if foreign:
        yield "gaps", f"{foreign} of {len(texts)} texts seem to be in {other}."
    if (identical := sum(pair.identical for pair in pairs)) > IDENTICAL_SHARE * count:
        yield "repeats", f"{identical} of {count} pairs are identical, which favours the verdict preserved."
    if repeats := describe_repeats((pair.page.source_text, *_words([pair])) for pair in pairs):
        yield "repeats", repeats
    elif len({pair.page.source_text or i for i, pair in enumerate(pairs)}) < count:
        yield (
            "repeats",
            "some pairs share a source. They count as one, so power is lower than the planner says.",
        )


def _words(pairs: list[Pair]) -> list[str]:
    return [text.words for pair in pairs for text in pair.texts]
