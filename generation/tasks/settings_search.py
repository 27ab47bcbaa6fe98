"""Finding settings: a worker writes and scores a small sample for the search to judge."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from pydantic import TypeAdapter

from generation.errors import UserError
from generation.models import Source, Study, Text
from generation.scoring.scores import prompting_of, stays_flagged
from generation.scoring.search import Goal, Outcome, Reading, Setting, ladder, search
from generation.seeds import derive_seed
from generation.spec import Decoding, Trim, WritingTask
from generation.steering import Steering, Variant
from generation.tasks.orders import Order
from generation.tasks.scoring import open_encoder
from generation.tasks.worker import Run

FEWEST_SOURCES, MOST_SOURCES, SOURCE_SHARE = 4, 24, 1 / 3
CONFIRMING_DRAWS = 3


@dataclass(frozen=True)
class Search:
    """What the researcher asks for."""

    goal: Goal
    model: str
    task: WritingTask
    decoding: Decoding
    variant: Variant


@dataclass(frozen=True)
class Finding:
    search: Search
    proposal: Outcome | None
    outcomes: list[Outcome]
    sources: int
    baseline_coverage: float
    lexicon_tokens: int
    vocabulary: int
    encoder_failure: str = ""
    measure: str = "fair coverage"  # what its gains are in


SEARCH, FINDING = TypeAdapter(Search), TypeAdapter(Finding)


def tuning_sources(study: Study) -> list[Source]:
    """Every search uses the same ones, so that a second one keeps no more from the annotators."""
    if used := list(study.sources.filter(tuning=True)):
        return used
    sources = list(study.sources.filter(left_out=""))
    if len(sources) < FEWEST_SOURCES + 2:
        raise UserError(f"Finding settings takes at least {FEWEST_SOURCES + 2} sources; there are {len(sources)}.")
    count = max(FEWEST_SOURCES, min(MOST_SOURCES, int(SOURCE_SHARE * len(sources))))
    drawn = random.Random(derive_seed(study.seed, "tuning")).sample(sources, count)
    return sorted(drawn, key=lambda source: source.number)


def find_settings(run: Run, asked: Search, sources: list[Source], trim: Collection[Trim]) -> Finding:
    sampler, direction = _Sampler(run, asked, sources, trim), run.study.generation.direction
    baseline = [text for texts in sampler.write([None], confirming=False).values() for text in texts]
    settings = ladder(direction, [entropy for text in baseline for entropy in text.trace.entropies])
    proposal, outcomes = search(asked.goal, settings, direction, sampler)
    return Finding(
        search=asked,
        proposal=proposal,
        outcomes=outcomes,
        sources=len(sources),
        baseline_coverage=_mean(text.fair_coverage for text in baseline) or 0,
        lexicon_tokens=len(sampler.writer.model.tokens_by(run.study.lexicon_spec.tokens) or ()),
        vocabulary=len(sampler.writer.engine.info.tokenizer),
        encoder_failure=sampler.encoder_failure,
    )


class _Sampler:
    """All settings share their random numbers, so that a difference between them is the steering's."""

    def __init__(self, run: Run, asked: Search, sources: list[Source], trim: Collection[Trim]) -> None:
        self.run, self.asked, self.sources = run, asked, sources
        self.stays_flagged = partial(
            stays_flagged, rule=trim, prompting=prompting_of(run.study), continues=asked.task == "continue"
        )
        run.progress(0, 0, "Loading the models; their first use downloads them")
        self.encoder, self.encoder_failure = None, ""
        try:
            self.encoder = open_encoder(run.study)
        except UserError as error:
            if asked.goal.loss is not None:
                raise
            self.encoder_failure = str(error)
        self.writer = run.writer(run.study.language_models.get(name=asked.model))
        self.written: dict[tuple[Setting | None, bool], dict[Source, list[Text]]] = {}

    def __call__(self, settings: Sequence[Setting | None], confirming: bool) -> list[list[Reading]]:
        self.write(settings, confirming=confirming)
        return [self._read(self.written[setting, confirming]) for setting in settings]

    def write(self, settings: Sequence[Setting | None], *, confirming: bool) -> dict[Source, list[Text]]:
        """Writes those that are new, together, and returns the texts of the first."""
        new = [setting for setting in settings if (setting, confirming) not in self.written]
        cells = [(setting, *draw) for draw in self._draws(confirming) for setting in new]
        orders = [Order(self.asked.task, source.text, self._steering(setting), seed) for setting, source, seed in cells]
        stage = "Checking the likeliest settings" if confirming else "Trying settings"
        texts: dict[int, Text] = {}
        for finished in self.writer.write(orders):
            texts |= finished
            self.run.progress(len(texts), len(cells), f"{stage}: {len(texts)} of {len(cells)} texts")
        for index, (setting, source, _) in enumerate(cells):
            self.written.setdefault((setting, confirming), defaultdict(list))[source].append(texts[index])
        return self.written[settings[0], confirming]

    def _draws(self, confirming: bool) -> list[tuple[Source, int | None]]:
        """Greedy decoding has one text for a source, so there it takes other sources to confirm."""
        if self.asked.decoding == "greedy":
            return [(source, None) for i, source in enumerate(self.sources) if (i % 3 > 0) == confirming]
        draws = range(1, 1 + CONFIRMING_DRAWS) if confirming else [0]
        return [(s, derive_seed(self.run.study.seed, "tuning", s.text, draw)) for s in self.sources for draw in draws]

    def _steering(self, setting: Setting | None) -> Steering | None:
        if setting is None:
            return None
        return Steering(self.asked.variant, setting.intensity, setting.tau, setting.s, self.run.study.generation.top_k)

    def _read(self, written: dict[Source, list[Text]]) -> list[Reading]:
        pairs = [(source.text, text.text) for source, texts in written.items() for text in texts]
        meanings = dict(zip(pairs, self.encoder.meanings(pairs), strict=True)) if self.encoder else {}
        return [
            Reading(
                coverage=_mean(text.fair_coverage for text in texts),
                meaning=_mean(meanings.get((source.text, text.text)) for text in texts),
                cut_off=fmean(text.finish_reason == "length" for text in texts),
                flagged=fmean(self.stays_flagged(source.text, text) for text in texts),
            )
            for source, texts in written.items()
        ]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
