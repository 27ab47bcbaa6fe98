"""From contrasts to pages: one for each pair, or one for each source with all of its texts together."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from annotation.design.randomisation import Hand, Placing, deal_waves, place_together
from annotation.design.sample import Sample
from annotation.design.systems import Meeting, System
from annotation.models import Comparison, Pair, Protocol, Questionnaire
from annotation.planning.cost import TYPICAL_PAIR_WORDS, Cost, estimate_cost
from annotation.spec import EvaluationSpec
from annotation.stats.forecast import Design


class PageTexts(NamedTuple):
    number: int
    source: str
    origin: str
    texts: list[str | None]  # one for each of the block's systems


@dataclass(frozen=True)
class Block:
    """The contrasts that share pages. It is stored as a `Comparison`."""

    name: str
    samples: list[Sample]
    systems: list[System]  # empty for a baseline and its treatment
    pages: list[PageTexts]

    def deal(self, spec: EvaluationSpec, rng: random.Random) -> list[Hand]:
        hands = deal_waves([page.source for page in self.pages], spec, rng)
        if spec.layout == "pairs":
            return hands
        present = [tuple(i for i, text in enumerate(page.texts) if text is not None) for page in self.pages]
        return place_together(hands, present, rng)

    def comparison(self, protocol: Protocol) -> Comparison:
        meetings = [sample.meeting for sample in self.samples if sample.meeting]
        return Comparison(
            protocol=protocol,
            name=self.name,
            condition=self.samples[0].condition if len(self.samples) == 1 else None,
            systems=self.systems,
            planned_contrasts=[(m.contrast.name, m.reference.name, m.candidate.name) for m in meetings],
            sources_drawn=len(self.samples[0].pairs) + self.samples[0].lacking,
        )

    def pair(self, index: int, placing: Placing, questionnaire: Questionnaire) -> Pair:
        page = self.pages[index]
        pair = Pair(questionnaire=questionnaire, number=page.number, source=page.source, origin=page.origin)
        if isinstance(placing, bool):
            pair.baseline, pair.treatment = (text or "" for text in page.texts)
            pair.baseline_first = placing
        else:
            pair.together, pair.order, pair.baseline_first = page.texts, placing, placing[0] == 0
        return pair


def lay_out(samples: Sequence[Sample]) -> list[Block]:
    groups: dict[str, list[Sample]] = {}
    for sample in samples:
        groups.setdefault(sample.meeting.contrast.comparison if sample.meeting else sample.name, []).append(sample)
    blocks = []
    for name, group in groups.items():
        systems = list(dict.fromkeys(system for sample in group for system in _systems(sample)))
        blocks.append(Block(name, group, systems, _pages(group, systems)))
    return blocks


def _systems(sample: Sample) -> Iterator[System]:
    if sample.meeting:
        yield from (sample.meeting.reference, sample.meeting.candidate)


def _pages(samples: list[Sample], systems: list[System]) -> list[PageTexts]:
    """A text is on its source's page if any contrast can use it."""
    pages: dict[int, PageTexts] = {}
    for sample in samples:
        reference, candidate = map(systems.index, _systems(sample)) if systems else (0, 1)
        for number, pair in sample.numbered:
            page = pages.setdefault(number, PageTexts(number, pair.source, pair.origin, [None] * (len(systems) or 2)))
            page.texts[reference], page.texts[candidate] = pair.baseline, pair.treatment
    return [pages[number] for number in sorted(pages)]


def expected_cost(pairs: int, spec: EvaluationSpec, meetings: Sequence[Meeting]) -> Cost:
    """Before there are texts to count the words of."""
    blocks: dict[str, set[System]] = {}
    for meeting in meetings:
        blocks.setdefault(meeting.contrast.comparison, set()).update((meeting.reference, meeting.candidate))
    design = Design(pairs, spec.raters, spec.questionnaire_size, spec.overlap, spec.looks)
    parts = [part for wave in design.waves for part in wave]
    size, texts = max(math.ceil(part.pairs / part.questionnaires) for part in parts), max(map(len, blocks.values()))
    cost = estimate_cost(spec, 1, size, TYPICAL_PAIR_WORDS * texts / 2, texts)
    return replace(cost, annotators=len(blocks) * sum(part.questionnaires * part.raters for part in parts))
