"""Drawing each contrast's pairs, from a study's systems or from the pairs that it was given."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from annotation.design.systems import (
    Meeting,
    compares_systems,
    conditions_of,
    fetch_texts,
    meetings_of,
    offer_of,
    usable_sources,
)
from annotation.models import ImportedPair
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from generation.models import Condition, Source, Study
from generation.scoring.scores import prompting_of
from generation.scoring.trimming import trim
from generation.seeds import derive_seed

DEFAULT_PAIRS, ECONOMICAL_PAIRS = 50, 640  # at most: for majorities, and for the share of yes answers


class Texts(NamedTuple):
    source: str
    baseline: str
    treatment: str
    origin: str
    cut_off: tuple[bool, bool] = (False, False)

    def columns(self) -> dict[str, str]:
        """As a stored pair has them."""
        return {"source": self.source, "baseline": self.baseline, "treatment": self.treatment, "origin": self.origin}


@dataclass(frozen=True)
class Sample:
    """The pairs of one contrast. Its reference has the part of the baseline, and its candidate the treatment's."""

    name: str
    condition: Condition | None  # the candidate's
    pairs: list[Texts]
    meeting: Meeting | None = None  # None in the paper's design, and for pairs that came as pairs
    numbers: list[int] = field(default_factory=list)  # of the pairs, if these are not simply counted
    lacking: int = 0  # the sources that were drawn, but for which one of the two systems has no text

    @property
    def numbered(self) -> Iterator[tuple[int, Texts]]:
        return zip(self.numbers or range(1, len(self.pairs) + 1), self.pairs, strict=True)


def count_pairs(evaluation: EvaluationSpec, available: int, what: str, default: int | None = None) -> int:
    if evaluation.pairs and evaluation.pairs > available:
        raise UserError(
            f"[evaluation] asks for {evaluation.pairs} pairs in each comparison, but there are only "
            f"{available} {what}. Lower pairs or add more."
        )
    usual = ECONOMICAL_PAIRS if evaluation.measure == "share" else DEFAULT_PAIRS
    return evaluation.pairs or min(default or usual, available)


def sample_pairs(study: Study, evaluation: EvaluationSpec) -> list[Sample]:
    """Every contrast uses the same sources."""
    if imported := study.imported_pairs.all():
        return [trimmed(sample, study, evaluation) for sample in sample_imported(imported, evaluation, study.seed)]
    study = study.rehearsal_of or study
    offer = offer_of(study)
    samples = pair_up(study, meetings_of(study, evaluation), _draw_sources(study, evaluation))
    return samples if compares_systems(offer, evaluation) else [replace(sample, meeting=None) for sample in samples]


def _draw_sources(study: Study, evaluation: EvaluationSpec) -> list[Source]:
    """One that is kept from the annotators is replaced, and the rest of the draw stays as it was."""
    sources, usable = list(study.sources.all()), set(usable_sources(study))
    what = "sources" if len(usable) == len(sources) else "sources that are neither left out nor used to find settings"
    count = count_pairs(evaluation, len(usable), what)
    drawn = [sources[i] for i in _draw(study.seed, len(sources), count_pairs(evaluation, len(sources), what))]
    spare = random.Random(derive_seed(study.seed, "replacements")).sample(sources, len(sources))
    chosen = [source for source in dict.fromkeys(drawn + spare) if source in usable][:count]
    return sorted(chosen, key=lambda source: source.number)


def trimmed(sample: Sample, study: Study, evaluation: EvaluationSpec) -> Sample:
    prompting = prompting_of(study)

    def shown(source: str, text: str) -> str:
        return trim(source, text, evaluation.trim, prompting, continues=False).text

    pairs = [
        p._replace(baseline=shown(p.source, p.baseline), treatment=shown(p.source, p.treatment)) for p in sample.pairs
    ]
    return replace(sample, pairs=pairs)


def pair_up(study: Study, meetings: Sequence[Meeting], sources: Sequence[Source], first: int = 1) -> list[Sample]:
    """A source has the same number in every contrast, counted from `first`."""
    texts = fetch_texts(study, (system for meeting in meetings for system in (meeting.reference, meeting.candidate)))
    conditions, samples = conditions_of(study), []
    for meeting in meetings:
        name, both = meeting.contrast.name, (meeting.reference, meeting.candidate)
        if missing := sum(source.id not in texts[system] for system in both if system.cell for source in sources):
            raise UserError(f"{missing} texts for {name} are not written yet. Finish generating {study.name} first.")
        pairs = {}
        for number, source in enumerate(sources, first):
            reference, candidate = (texts[system].get(source.id) for system in both)
            if reference and candidate:
                cut_off = reference.cut_off, candidate.cut_off
                pairs[number] = Texts(source.text, reference.text, candidate.text, origin_of(source), cut_off)
        if not pairs:
            raise UserError(f"{both[0].name} and {both[1].name} have no source in common among those that were drawn.")
        condition = conditions[meeting.candidate.cell] if meeting.candidate.cell else None
        samples.append(Sample(name, condition, list(pairs.values()), meeting, list(pairs), len(sources) - len(pairs)))
    return samples


def origin_of(source: Source) -> str:
    return f"source {source.number}"


def check_sources(imported: Iterable[ImportedPair], evaluation: EvaluationSpec) -> None:
    if evaluation.show_source and (bare := next((pair for pair in imported if not pair.source), None)):
        raise UserError(
            f'Annotators are to see the original, but the pair "{bare.baseline[:40]}" has none. '
            "Give the pairs a source column, or do not show it."
        )


def sample_imported(imported: Iterable[ImportedPair], evaluation: EvaluationSpec, seed: int) -> list[Sample]:
    if evaluation.names_systems:
        raise UserError(
            "Pairs are compared as they come, two on a page. To choose systems, contrasts or a layout, "
            "give the sources and each system's texts instead."
        )
    groups = defaultdict(list)
    for pair in imported:
        groups[pair.comparison].append(Texts(pair.source, pair.baseline, pair.treatment, pair.origin))
    samples = []
    for name, pairs in groups.items():
        count = count_pairs(evaluation, len(pairs), f'in "{name}"', default=len(pairs))
        samples.append(Sample(name, None, [pairs[i] for i in _draw(seed, len(pairs), count)]))
    return samples


def _draw(seed: int, available: int, count: int) -> list[int]:
    return sorted(random.Random(derive_seed(seed, "pairs")).sample(range(available), count))
