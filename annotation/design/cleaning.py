"""Keeping debris from annotators, in ways that treat every system alike: trimming, and leaving sources out."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db import transaction

from annotation.design.comparisons import page_sets_of, systems_in
from annotation.design.evaluation import evaluation_of
from annotation.design.sample import read_pool
from annotation.design.texts import try_trimming
from annotation.models import PageText, is_published, log_event
from annotation.models.platform_ids import Pseudonyms
from generation.errors import UserError
from generation.models import Source, Study, Text
from generation.presentation.names import Names
from generation.presentation.tables import Table, plural
from generation.scoring.scores import NamedSystem
from generation.scoring.trimming import LABELS, TRIMS, Trimmed
from generation.seeds import derive_seed
from generation.spec import MAX_LEFT_OUT_REASON, Trim


def trimming_table(texts: Iterable[tuple[NamedSystem, Text, Trimmed]], rule: Collection[Trim]) -> Table:
    cuts = [cut for cut in TRIMS if cut in rule]
    table = Table("Trimming by system", ["System", "Texts", "Trimmed", *(LABELS[cut].capitalize() for cut in cuts)])
    for name, counts in _count_cuts(texts).items():
        table.add(name, *(f"{counts[key]:,}" for key in ("texts", "trimmed", *cuts)))
    return table


def _count_cuts(texts: Iterable[tuple[NamedSystem, Text, Trimmed]]) -> dict[str, Counter[str]]:
    counts: dict[NamedSystem, Counter[str]] = defaultdict(Counter)
    for author, _, trimmed in texts:
        counts[author].update(["texts", "trimmed", *trimmed.cuts] if trimmed.cuts else ["texts"])
    names = Counter(author.name for author in counts)
    return {a.name if names[a.name] == 1 else f"{a.group}: {a.name}": own for a, own in counts.items()}


def blind_texts(study: Study, sources: Iterable[Source]) -> list[tuple[Source, list[str]]]:
    """Each source with its texts as annotators would see them, in an order that says nothing of their systems."""
    systems = systems_in(page_sets_of(study))
    pool = read_pool(study, evaluation_of(study), systems)
    blind = []
    for source in sources:
        texts = sorted(pool.shown(text).words for system in systems if (text := pool.text(system, source)))
        random.Random(derive_seed(study.seed, "blind", source.number)).shuffle(texts)
        blind.append((source, texts))
    return blind


@transaction.atomic
def leave_out(study: Study, number: int, reason: str, actor: str) -> None:
    reason = Pseudonyms(None).replace(" ".join(reason.replace("\0", "").split()))
    if not 0 < len(reason) <= MAX_LEFT_OUT_REASON:
        raise UserError(f"Give a reason of up to {MAX_LEFT_OUT_REASON} characters. It is stated in the methods text.")
    source = _unpublished_source(study, number)
    if not study.sources.filter(left_out="", tuning=False).exclude(pk=source.pk).exists():
        raise UserError("That is the last source that annotators could see.")
    if study.sources.filter(pk=source.pk).exclude(left_out=reason).update(left_out=reason):
        log_event(study, actor, f"Left out source {number}: {reason}")


@transaction.atomic
def bring_back(study: Study, number: int, actor: str) -> None:
    if study.sources.filter(pk=_unpublished_source(study, number).pk).exclude(left_out="").update(left_out=""):
        log_event(study, actor, f"Brought back source {number}")


def _unpublished_source(study: Study, number: int) -> Source:
    study.locked()
    if not study.has_sources:
        raise UserError("This study's pairs came ready-made. Take the row out of its file, and create the study again.")
    if is_published(study):
        raise UserError("The study is published, so its sources are fixed. One can only be withdrawn, by an amendment.")
    if not 0 < number <= (count := study.sources.count()):
        raise UserError(f"There is no source {number}; they are numbered from 1 to {count}.")
    return study.sources.get(number=number)


def count_left_out(study: Study) -> dict[str, int]:
    """By reason, the commonest first."""
    return dict(Counter(study.sources.exclude(left_out="").values_list("left_out", flat=True)).most_common())


def describe_left_out(reasons: dict[str, int]) -> str:
    if not reasons:
        return ""
    listed = "; ".join(f"{reason}: {count}" for reason, count in reasons.items())
    return f"Before drawing pairs, we left out {plural(sum(reasons.values()), 'source')} for all systems ({listed})."


def describe_cleaning(study: Study) -> Iterator[str]:
    """Sentences for the methods text."""
    if tuning := study.sources.filter(tuning=True).count():
        yield f"We searched for settings on {plural(tuning, 'source')}, which annotators never saw."
    if reasons := count_left_out(study):
        yield describe_left_out(reasons)
    if rule := evaluation_of(study).trim:
        yield from _describe_trimming(study, rule)


def _describe_trimming(study: Study, rule: list[Trim]) -> Iterator[str]:
    texts = try_trimming(study, rule)
    if published := set(PageText.objects.filter(page__questionnaire__protocol__study=study).values_list("text")):
        texts = [(author, text, trimmed) for author, text, trimmed in texts if (text.pk,) in published]
    removed = ", ".join(LABELS[cut] for cut in TRIMS if cut in rule)
    yield f"For annotators, one rule trimmed the texts of all systems alike, removing: {removed}."
    systems, names = [], Names(study.display_names)
    for name, counts in _count_cuts(texts).items():
        cuts = ", ".join(f"{cut} {counts[cut]}" for cut in TRIMS if counts[cut])
        shown = names.of("system", name)
        systems.append(f"{shown} {counts['trimmed']} of {counts['texts']}" + (f" ({cuts})" if cuts else ""))
    if systems:
        yield f"Texts that it changed: {'; '.join(systems)}."
    if study.has_lexicon:
        yield "Coverage was measured on the raw texts."
