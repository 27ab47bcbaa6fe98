"""How a published study grows: by its next planned wave, or by more pairs. Nothing is spent unasked."""

import random

from django.db import transaction
from django.db.models import Count, F, Max

from annotation.analysis.looks import record_due_look
from annotation.collecting.amendments import record_amendment
from annotation.collecting.progress import Growth, Progress
from annotation.collecting.seats import lock_seats
from annotation.collecting.waves import waiting_questionnaires
from annotation.design.comparisons import systems_in
from annotation.design.draft import Draft, deal_draft
from annotation.design.sample import Pool, read_pool, usable_sources
from annotation.models import Amendment, Page, PageSet, Protocol, Questionnaire
from annotation.publishing.publication import add_seats, set_state, store_questionnaires
from generation.errors import UserError
from generation.presentation.tables import plural
from generation.seeds import derive_seed


def open_next_wave(protocol: Protocol, actor: str) -> Growth:
    record_due_look(protocol)
    growth = Progress(protocol.study).next_wave()
    with transaction.atomic():
        lock_seats(protocol)
        if not protocol.waves.filter(number=growth.wave).exists():  # a double click opens it once
            _open(protocol, growth, waiting_questionnaires(protocol, growth.wave, growth.comparisons), actor)
            protocol.log(actor, f"Opened wave {growth.wave}, with {growth}")
    return growth


def plan_extension(protocol: Protocol, pairs: int) -> tuple[Growth, Draft]:
    """`pairs` more for each comparison, from sources that the study has not used."""
    progress, study = Progress(protocol.study), protocol.study
    if progress.deciding_waves and progress.deciding_waves.going_on:
        raise UserError("This study still has planned waves. Finish those first; they keep its error rates as stated.")
    if pairs < 1:
        raise UserError("Give the number of pairs to add to each comparison: 1 or more.")
    sizes = protocol.questionnaires.annotate(size=Count("pages"))
    longest, last_wave, last_number = sizes.aggregate(Max("size"), Max("wave"), Max("number")).values()
    # The reward was fixed at publication, so no new questionnaire is longer than the old ones.
    spec = protocol.spec.model_copy(update={"looks": 1, "overlap": 0, "questionnaire_size": longest})
    systems, rng = systems_in(protocol.sets), random.Random(derive_seed(study.seed, "extension", last_wave + 1))
    with_sources = study if study.sources.exists() else study.rehearsal_of or study  # a rehearsal uses its study's
    pool = read_pool(with_sources, spec, systems)
    more = _more_sources if with_sources.has_sources else _more_ready_made
    draft = deal_draft(study, spec, more(protocol, pool, pairs, rng), first_number=last_number + 1)
    for questionnaire, _ in draft.dealt:
        questionnaire.wave = last_wave + 1
    return progress.growth(last_wave + 1, [comparison.name for comparison in protocol.comparisons], draft.seats), draft


def extend(protocol: Protocol, pairs: int, reason: str, actor: str, wave: int | None = None) -> Growth:
    """`wave` is the one that the researcher was shown, so that a form sent twice adds its pairs once."""
    record_due_look(protocol)
    growth, draft = plan_extension(protocol, pairs)
    with transaction.atomic():
        lock_seats(protocol)
        if wave not in (None, growth.wave) or protocol.waves.filter(number=growth.wave).exists():
            raise UserError("The study has been extended since this was asked, so nothing more was added.")
        added = f"each comparison was extended by {plural(pairs, 'pair')}"
        record_amendment(protocol, Amendment.Subject.EXTENSION, added, reason, actor)
        protocol.page_sets.update(sources_drawn=F("sources_drawn") + pairs)
        _open(protocol, growth, store_questionnaires(protocol, draft), actor)
    del protocol.sets  # their counts have changed
    return growth


def _open(protocol: Protocol, growth: Growth, questionnaires: list[Questionnaire], actor: str) -> None:
    protocol.waves.create(number=growth.wave, comparisons=growth.comparisons)
    add_seats(questionnaires)
    if protocol.state == Protocol.State.CLOSED:
        set_state(protocol, Protocol.State.OPEN, actor)


def _more_sources(protocol: Protocol, pool: Pool, count: int, rng: random.Random) -> list[tuple[PageSet, list[Page]]]:
    """A source that no comparison can use leaves no page. It is passed over, or it would be drawn again and again."""
    published = Page.objects.filter(questionnaire__protocol=protocol)
    used = set(published.values_list("source", flat=True))
    unused = [
        source
        for source in usable_sources(pool.study)
        if source.pk not in used and any(pool.paired(page_set, source) for page_set in protocol.sets)
    ]
    if count > len(unused):
        raise UserError(f"The study has {plural(len(unused), 'unused source')}, which is too few to add {count:,}.")
    sources = sorted(rng.sample(unused, count), key=lambda source: source.number)
    first = published.aggregate(last=Max("number"))["last"] + 1
    return [(page_set, pool.lay_out(page_set, sources, first)) for page_set in protocol.sets]


def _more_ready_made(
    protocol: Protocol, pool: Pool, count: int, rng: random.Random
) -> list[tuple[PageSet, list[Page]]]:
    published = Page.objects.filter(questionnaire__protocol=protocol)
    used = set(published.values_list("source", flat=True))
    withdrawn = set(published.exclude(withdrawn_by=None).values_list("source_text", flat=True)) - {""}
    sets = []
    for page_set in protocol.sets:
        own = pool.sources_of(page_set.comparisons[0].reference_system)
        unused = [source for source in own if source.pk not in used and source.text not in withdrawn]
        if count > len(unused):
            raise UserError(f'"{page_set.name}" has {plural(len(unused), "unused pair")}, too few to add {count:,}.')
        first = published.filter(questionnaire__page_set=page_set).count() + 1
        sets.append((page_set, pool.lay_out(page_set, rng.sample(unused, count), first)))
    return sets
