"""How a published study grows: by its next planned wave, or by more pairs. Nothing is spent unasked."""

import random
from collections import defaultdict

from django.db import transaction
from django.db.models import F, Max

from annotation.analysis.looks import record_due_look
from annotation.collecting.amendments import record_amendment
from annotation.collecting.progress import Growth, Progress
from annotation.collecting.seats import lock_seats
from annotation.collecting.unused import unused_sources
from annotation.collecting.waves import next_questionnaires
from annotation.design.comparisons import systems_in
from annotation.design.draft import Draft, deal_draft
from annotation.design.sample import Pool, read_pool
from annotation.models import Amendment, Page, PageSet, Protocol, Questionnaire
from annotation.publishing.dealing import add_seats
from annotation.publishing.publication import set_state, store_questionnaires
from generation.errors import UserError
from generation.presentation.tables import plural
from generation.seeds import derive_seed


def open_next_wave(protocol: Protocol, actor: str, quote: str = "") -> Growth:
    """`quote` is that of the growth that the researcher was shown."""
    record_due_look(protocol)
    with transaction.atomic():
        progress = _locked_progress(protocol)
        _check_not_opened(protocol, quote)
        growth = progress.next_wave()
        _check_quote(growth, quote)
        assert progress.waves
        _open(protocol, growth, next_questionnaires(protocol, progress.waves), actor)
        protocol.log(actor, f"Opened wave {growth.wave}, with {growth}")
    return growth


def plan_extension(protocol: Protocol, pairs: int) -> tuple[Growth, Draft]:
    """`pairs` more for each comparison, from sources that the study has not used."""
    progress, study = Progress(protocol.study), protocol.study
    if progress.why_no_extension:
        raise UserError(progress.why_no_extension)
    if pairs < 1:
        raise UserError("Give the number of pairs to add to each comparison: 1 or more.")
    last_wave, last_number = protocol.questionnaires.aggregate(Max("wave"), Max("number")).values()
    spec, rng = protocol.extension_spec, random.Random(derive_seed(study.seed, "extension", last_wave + 1))
    with_sources = study if study.sources.exists() else study.rehearsal_of or study  # a rehearsal uses its study's
    pool = read_pool(with_sources, spec, systems_in(protocol.sets))
    draft = deal_draft(study, spec, _more_pages(protocol, pool, pairs, rng), first_number=last_number + 1)
    for questionnaire, _ in draft.dealt:
        questionnaire.wave = last_wave + 1
    return progress.growth(last_wave + 1, [comparison.name for comparison in protocol.comparisons], draft.seats), draft


def extend(protocol: Protocol, pairs: int, reason: str, actor: str, quote: str = "") -> Growth:
    record_due_look(protocol)
    _check_not_opened(protocol, quote)
    planned, draft = plan_extension(protocol, pairs)  # without the lock, since it reads every text
    with transaction.atomic():
        progress = _locked_progress(protocol)
        _check_not_opened(protocol, planned.quote)
        if progress.why_no_extension:
            raise UserError(progress.why_no_extension)
        growth = progress.growth(planned.wave, planned.comparisons, draft.seats)
        _check_quote(growth, quote)
        added = f"each comparison was extended by {plural(pairs, 'pair')}"
        amendment = record_amendment(protocol, Amendment.Subject.EXTENSION, added, reason, actor)
        attempt = protocol.questionnaires.aggregate(last=Max("attempt"))["last"] + amendment.results_visible
        for questionnaire, _ in draft.dealt:
            questionnaire.attempt = attempt
        protocol.page_sets.update(sources_drawn=F("sources_drawn") + pairs)
        _open(protocol, growth, store_questionnaires(protocol, draft), actor)
        protocol.log(actor, f"Extended the study, with {growth}")
    del protocol.sets  # their counts have changed
    return growth


def _locked_progress(protocol: Protocol) -> Progress:
    protocol.state, _ = lock_seats(protocol)
    return Progress(protocol.study)


def _check_not_opened(protocol: Protocol, quote: str) -> None:
    """A form that is sent twice, or by two people, adds its seats once."""
    if quote.partition(":")[0] in map(str, protocol.waves.values_list("number", flat=True)):
        raise UserError("Those seats have been opened already, so nothing more was added. The log has their places.")


def _check_quote(growth: Growth, quote: str) -> None:
    if quote not in ("", growth.quote):
        raise UserError(f"Nothing was opened, because the study has changed since. It now takes {growth}.")


def _open(protocol: Protocol, growth: Growth, questionnaires: list[Questionnaire], actor: str) -> None:
    protocol.waves.create(number=growth.wave, comparisons=growth.comparisons)
    add_seats(protocol, questionnaires)
    if protocol.state == Protocol.State.CLOSED:
        set_state(protocol, Protocol.State.OPEN, actor)


def _more_pages(protocol: Protocol, pool: Pool, count: int, rng: random.Random) -> list[tuple[PageSet, list[Page]]]:
    """The sets share their sources as far as they can, and a source has the same number in all of them."""
    lots, drawn = defaultdict[int, float](rng.random), {}
    for page_set in protocol.sets:
        if count > len(unused := unused_sources(protocol, page_set)):
            left = plural(len(unused), "unused source" if pool.study.has_sources else "unused pair")
            raise UserError(f'"{page_set.name}" has {left}, too few to add {count:,}.')
        drawn[page_set] = sorted(unused, key=lambda source: lots[source.pk])[:count]
    published, sets = Page.objects.filter(questionnaire__protocol=protocol), []
    for page_set, sources in drawn.items():
        alike = protocol.sets if pool.study.has_sources else [page_set]
        last = published.filter(questionnaire__page_set__in=alike).aggregate(last=Max("number"))["last"]
        in_order = sorted({source for own in alike for source in drawn[own]}, key=lambda source: source.number)
        chosen = set(sources)
        numbered = {number: source for number, source in enumerate(in_order, last + 1) if source in chosen}
        sets.append((page_set, pool.lay_out(page_set, numbered)))
    return sets
