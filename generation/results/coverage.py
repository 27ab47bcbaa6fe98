"""The paper's Tables 1 to 4, with what is needed to judge a shift in coverage."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Avg, Count
from django.db.models.functions import MD5

from generation.models import Condition, Study, Text, Trace

RESAMPLES = 2000


class Shift(NamedTuple):
    """A mean over sources, most often of differences from the baseline, with a 95% bootstrap interval."""

    mean: float
    low: float | None
    high: float | None


@dataclass
class CoverageRow:
    condition: Condition
    texts: int
    token_coverage: float | None
    word_coverage: float | None
    token_shift: Shift | None
    word_shift: Shift | None
    other_coverage: float | None
    other_shift: Shift | None
    fair_coverage: float | None
    fair_shift: Shift | None
    length: float
    cut_off: float
    identical: float | None
    gate_open: float | None
    perplexity: float
    best: bool = False  # among the conditions with its decoding


@dataclass
class CoverageTable:
    model: str
    task: str
    tau: float | None
    sources: int
    source_token_coverage: float | None
    source_word_coverage: float | None
    rows: list[CoverageRow]
    editions: list[str]  # what sets them apart, in sentences

    def lacks_texts(self, row: CoverageRow) -> bool:
        return row.texts < row.condition.runs * self.sources


class _Text(NamedTuple):
    source: int
    run: int
    digest: str
    token_coverage: float | None
    word_coverage: float | None
    other_coverage: float | None
    fair_coverage: float | None
    length: int
    finish_reason: str
    open_steps: int
    log_prob: float


def coverage_tables(study: Study) -> list[CoverageTable]:
    """A table for each model and task that has any texts."""
    texts = defaultdict(list)
    generated = Text.objects.filter(system__study=study, trace__isnull=False).annotate(digest=MD5("text"))
    columns = [f"trace__{name}" if hasattr(Trace, name) else name for name in _Text._fields]
    for condition, *values in generated.values_list("system__condition", *columns).iterator():
        texts[condition].append(_Text(*values))

    groups = defaultdict(list)
    for condition in (
        Condition.objects.filter(model__study=study).select_related("model").defer("model__lexicon_tokens")
    ):
        groups[condition.model, condition.task].append(condition)
    sources = study.sources.aggregate(count=Count("id"), words=Avg("word_coverage"))

    tables = []
    for (model, task), conditions in groups.items():
        rows = []
        for baseline in (condition for condition in conditions if condition.is_baseline):
            family = [c for c in conditions if c.decoding == baseline.decoding and texts[c.id]]
            block = [_summarise(c, texts[c.id], [] if c is baseline else texts[baseline.id]) for c in family]
            _mark_best(block, 1 if study.generation.direction == "towards" else -1)
            rows += block
        if rows:
            of_sources = sources["count"], model.source_coverage, sources["words"]
            tables.append(CoverageTable(model.name, task, model.tau, *of_sources, rows, describe_editions(study)))
    return tables


def describe_editions(study: Study) -> list[str]:
    if not study.generation.editions:
        return []
    return [
        f"{f'Variants that end in -{name}' if name else 'Variants without a suffix'} have tokens = “{own.tokens}” and "
        f"protect {', '.join(own.protect) or 'no word'}."
        for name, own in study.editions.items()
    ]


def coverage_by_source(condition: Condition, measure: str) -> dict[int, float]:
    """What one row's "word_coverage" or "fair_coverage" is the mean of, without the rest of the tables."""
    texts = Text.objects.filter(system__condition=condition).exclude(**{measure: None})
    return dict(texts.values_list("source").annotate(Avg(measure)))


def _summarise(condition: Condition, texts: list[_Text], baseline: list[_Text]) -> CoverageRow:
    steps = sum(text.length + (text.finish_reason == "stop") for text in texts)
    digests = {(text.source, text.run): text.digest for text in baseline}
    same = [text.digest == digests[key] for text in texts if (key := (text.source, text.run)) in digests]
    figures: dict[str, Any] = {}
    for kind in ("token", "word", "other", "fair"):
        own, theirs = (_by_source(side, f"{kind}_coverage") for side in (texts, baseline))
        figures[f"{kind}_coverage"] = fmean(own.values()) if own else None
        figures[f"{kind}_shift"] = shift_between(own, theirs)
    return CoverageRow(
        condition=condition,
        texts=len(texts),
        **figures,
        length=fmean(text.length for text in texts),
        cut_off=fmean(text.finish_reason == "length" for text in texts),
        identical=fmean(same) if same else None,
        gate_open=sum(text.open_steps for text in texts) / steps if condition.strength else None,
        perplexity=math.exp(-math.fsum(text.log_prob for text in texts) / steps),
    )


def _by_source(texts: list[_Text], measure: str) -> dict[int, float]:
    """Each source's mean over its runs. An empty text has no coverage."""
    values = defaultdict(list)
    for text in texts:
        if (value := getattr(text, measure)) is not None:
            values[text.source].append(value)
    return {source: fmean(runs) for source, runs in values.items()}


def shift_between(treatment: dict[int, float], baseline: dict[int, float]) -> Shift | None:
    return bootstrap_mean([treatment[source] - baseline[source] for source in sorted(treatment.keys() & baseline)])


def bootstrap_mean(by_source: list[float]) -> Shift | None:
    """Sources are resampled, not texts: the runs of one source are not independent."""
    if len(by_source) < 2:
        return Shift(by_source[0], None, None) if by_source else None
    rng, values, count = np.random.default_rng(0), np.array(by_source), len(by_source)
    means = [values[rng.integers(count, size=(100, count))].mean(axis=1) for _ in range(RESAMPLES // 100)]
    low, high = np.quantile(means, [0.025, 0.975])
    return Shift(float(values.mean()), float(low), float(high))


def _mark_best(rows: list[CoverageRow], sign: int) -> None:
    """The controls are not in the running."""
    scored = [
        (sign * row.token_coverage, row) for row in rows if row.condition.is_gated and row.token_coverage is not None
    ]
    for score, row in scored:
        row.best = score == max(score for score, _ in scored)
