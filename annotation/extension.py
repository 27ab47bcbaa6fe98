"""How a published study grows: by its next planned wave, or by more pairs. Nothing is spent unasked."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import Count, F, Max

from annotation.analysis.looks import standing_of
from annotation.collecting.amendments import record_amendment
from annotation.collecting.seats import free_seats, lock_seats
from annotation.collecting.waves import comparisons_in, contrasts_in, waiting_questionnaires
from annotation.design.sample import Sample, Texts, origin_of, pair_up, trimmed
from annotation.design.systems import Meeting, fetch_texts, published_meetings, usable_sources
from annotation.models import Amendment, Pair, Protocol, Questionnaire
from annotation.planning.cost import Cost, cost_of
from annotation.publishing.publication import Draft, add_seats, draft_samples, set_state, store_questionnaires
from generation.errors import UserError
from generation.models import Source, Study
from generation.presentation.tables import plural
from generation.seeds import derive_seed


@dataclass(frozen=True)
class Growth:
    """What a wave or an extension adds. Its cost's annotators are the places to add on the platform."""

    wave: int
    contrasts: list[str]
    cost: Cost
    vacant: int = 0  # seats that were there before, and have no holder

    def __str__(self) -> str:
        places = plural(self.cost.annotators, "more place")
        return f"{places} for {', '.join(self.contrasts)}: {self.cost.money(self.cost.total)} with fees"

    @property
    def announcement(self) -> str:
        text = f"Opened {self}. If you recruit on Prolific, raise the study's places by {self.cost.annotators:,}."
        if self.vacant:
            text += f" The study also has {plural(self.vacant, 'free seat')} from before, which this does not count."
        return text


@dataclass(frozen=True)
class WaveStatus:
    summary: str
    growth: Growth | None = None  # if the next wave can be opened


def wave_status(protocol: Protocol) -> WaveStatus | None:
    """None for a study that is not run in waves, or has been extended beyond them."""
    standing = standing_of(protocol)
    if standing is None or standing.extended:
        return None
    wave = f"wave {standing.wave} of {protocol.spec.looks}"
    if not standing.going:
        return WaveStatus(f"The study ended with {wave}: every comparison has its verdict or has used all its pairs.")
    going = ", ".join(standing.going)
    if not standing.awaits_next_wave:
        return WaveStatus(f"This is {wave}, for {going}. Its verdicts come when all its seats are finished.")
    try:
        return WaveStatus(f"After {wave}, there is no verdict yet for {going}.", next_wave(protocol))
    except UserError as error:
        return WaveStatus(str(error))


def next_wave(protocol: Protocol) -> Growth:
    """What opening it would add, or else why it cannot be opened."""
    standing = standing_of(protocol)
    if standing is None:
        raise UserError("This study was planned as one wave. To add pairs to it, extend it.")
    if standing.extended:
        raise UserError("This study was extended beyond its plan, so it has no planned wave left.")
    if not standing.going:
        raise UserError("Every comparison has its verdict or has used all its pairs, so there is no wave to open.")
    if not standing.awaits_next_wave:
        reason = "Its verdicts decide which comparisons go on."
        if protocol.state == Protocol.State.CLOSED:
            reason = "To go on with it, open the study again."
        raise UserError(f"Wave {standing.wave} is not finished yet. {reason}")
    questionnaires = waiting_questionnaires(protocol, standing.wave + 1, standing.going)
    if not questionnaires:
        raise UserError(f"The texts of wave {standing.wave + 1} are all withdrawn or missing. Close the study.")
    seats = sum(questionnaire.raters or protocol.spec.raters for questionnaire in questionnaires)
    cost = replace(cost_of(protocol), annotators=seats)
    return Growth(standing.wave + 1, standing.going, cost, free_seats(protocol).count())


def open_next_wave(protocol: Protocol, actor: str) -> Growth:
    growth = next_wave(protocol)
    with transaction.atomic():
        lock_seats(protocol)
        if not protocol.waves.filter(number=growth.wave).exists():  # a double click opens it once
            _open(protocol, growth, waiting_questionnaires(protocol, growth.wave, growth.contrasts), actor)
            protocol.log(actor, f"Opened wave {growth.wave}, with {growth}")
    return growth


def plan_extension(protocol: Protocol, pairs: int) -> tuple[Growth, Draft]:
    """`pairs` more for each comparison, from sources that the study has not used."""
    standing = standing_of(protocol)
    if standing and standing.going and not standing.extended:
        raise UserError("This study still has planned waves. Finish those first; they keep its error rates as stated.")
    if pairs < 1:
        raise UserError("Give the number of pairs to add to each comparison: 1 or more.")
    study = protocol.study
    sizes = protocol.questionnaires.annotate(size=Count("pairs")).aggregate(longest=Max("size"), wave=Max("wave"))
    wave = sizes["wave"] + 1
    rng = random.Random(derive_seed(study.seed, "extension", wave))
    samples = _more_imported(protocol, pairs, rng) if study.imported_pairs.exists() else _more(protocol, pairs, rng)
    # The reward was fixed at publication, so no new questionnaire is longer than the old ones.
    spec = protocol.spec.model_copy(update={"looks": 1, "overlap": 0, "questionnaire_size": sizes["longest"]})
    draft = draft_samples(study, spec, samples)
    for hand in (hand for hands in draft.hands for hand in hands):
        hand.wave = wave
    cost = replace(cost_of(protocol), annotators=draft.cost.annotators)
    return Growth(
        wave, [contrast.name for contrast in contrasts_in(protocol)], cost, free_seats(protocol).count()
    ), draft


def extend(protocol: Protocol, pairs: int, reason: str, actor: str, wave: int | None = None) -> Growth:
    """`wave` is the one that the researcher was shown, so that a form sent twice adds its pairs once."""
    growth, draft = plan_extension(protocol, pairs)
    with transaction.atomic():
        lock_seats(protocol)
        if wave not in (None, growth.wave) or protocol.waves.filter(number=growth.wave).exists():
            raise UserError("The study has been extended since this was asked, so nothing more was added.")
        added = f"each comparison was extended by {plural(pairs, 'pair')}"
        record_amendment(protocol, Amendment.Subject.EXTENSION, added, reason, actor)
        comparisons = {comparison.name: comparison for comparison in protocol.comparisons.all()}
        questionnaires = store_questionnaires(protocol, draft, [comparisons[block.name] for block in draft.blocks])
        protocol.comparisons.update(sources_drawn=F("sources_drawn") + pairs)
        _open(protocol, growth, questionnaires, actor)
    return growth


def _open(protocol: Protocol, growth: Growth, questionnaires: list[Questionnaire], actor: str) -> None:
    protocol.waves.create(number=growth.wave, contrasts=growth.contrasts)
    add_seats(protocol, questionnaires)
    if protocol.state == Protocol.State.CLOSED:
        set_state(protocol, Protocol.State.OPEN, actor)


def _more(protocol: Protocol, count: int, rng: random.Random) -> list[Sample]:
    study = protocol.study.rehearsal_of or protocol.study
    published = Pair.objects.filter(questionnaire__protocol=protocol)
    used = set(published.values_list("origin", flat=True))
    meetings = published_meetings(protocol.study)
    unused = _with_a_pair(study, meetings, [s for s in usable_sources(study) if origin_of(s) not in used])
    if count > len(unused):
        raise UserError(f"The study has {plural(len(unused), 'unused source')}, which is too few to add {count:,}.")
    sources = sorted(rng.sample(unused, count), key=lambda source: source.number)
    first = published.aggregate(last=Max("number"))["last"] + 1
    samples = pair_up(study, meetings, sources, first)
    return samples if comparisons_in(protocol)[0].systems else [replace(sample, meeting=None) for sample in samples]


def _with_a_pair(study: Study, meetings: list[Meeting], sources: list[Source]) -> list[Source]:
    """One that no contrast can use leaves no page, so it would be drawn, and counted as lacking, again and again."""
    texts = fetch_texts(study, (system for meeting in meetings for system in (meeting.reference, meeting.candidate)))
    paired = set().union(*(texts[meeting.reference].keys() & texts[meeting.candidate].keys() for meeting in meetings))
    return [source for source in sources if source.id in paired]


def _more_imported(protocol: Protocol, count: int, rng: random.Random) -> list[Sample]:
    given = defaultdict(list)
    for pair in protocol.study.imported_pairs.all():
        given[pair.comparison].append(Texts(pair.source, pair.baseline, pair.treatment, pair.origin))
    samples = []
    for comparison in protocol.comparisons.all():
        published = Pair.objects.filter(questionnaire__comparison=comparison)
        shown = trimmed(Sample(comparison.name, None, given[comparison.name]), protocol.study, protocol.spec).pairs
        used = Counter(Texts(*row) for row in published.values_list("source", "baseline", "treatment", "origin"))
        withdrawn = set(Pair.objects.filter(withdrawn_by__protocol=protocol).exclude(source="").values_list("source"))
        unused = [p for p in (Counter(shown) - used).elements() if (p.source,) not in withdrawn]
        if count > len(unused):
            raise UserError(f'"{comparison.name}" has {plural(len(unused), "unused pair")}, too few to add {count:,}.')
        first = used.total() + 1
        samples.append(Sample(comparison.name, None, rng.sample(unused, count), numbers=[*range(first, first + count)]))
    return samples
