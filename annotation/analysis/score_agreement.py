"""How well each automatic score agreed with the annotators."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import scipy

from annotation.collecting.ratings import Rating, score
from annotation.design.pages import pages_of
from annotation.models import Protocol
from annotation.questions import KINDS
from generation.models import Score
from generation.scoring.scores import stored_scores, with_cut_off

FEWEST_TEXTS = 10
Place = tuple[str, str, str]  # a text's comparison, pair and system
MEASURES: dict[str, Callable[[Score], float | None]] = {
    "meaning": lambda score: score.meaning,
    "word_frequency": lambda score: score.word_frequency,
    "length": lambda score: score.words,
    "copied": lambda score: score.copied,
    "numbers_changed": lambda score: len(score.numbers_lost) + len(score.numbers_invented),
    "flagged": lambda score: bool(score.flags),
}


class _ScoredText(NamedTuple):
    reading: Hashable  # the same for texts that an annotator cannot tell apart
    score: Score


@dataclass(frozen=True)
class ScoreAgreement:
    question: str
    score: str
    n_texts: int
    spearman: float | None  # None where the score or the ratings never vary


def agreement_with_scores(protocol: Protocol, ratings: Sequence[Rating]) -> list[ScoreAgreement]:
    """Simulated annotators never read the texts, so a rehearsal has none."""
    if protocol.simulated or not ratings or not (scores := dict(_scores_by_place(protocol))):
        return []
    answers: dict[str, dict[Place, list[float]]] = defaultdict(lambda: defaultdict(list))
    for rating in ratings:
        answers[rating.question][rating.comparison, rating.pair, rating.system].append(score(rating.answer))
    agreements = []
    for question in protocol.spec.questions:
        for name, measure in MEASURES.items():
            values = {place: value for place, own in scores.items() if (value := measure(own.score)) is not None}
            if KINDS[question.kind].joint:
                values = _against_its_page(values)
            # A baseline's text is rated in every comparison, and counts once. A choice is about its own page.
            texts: dict[object, tuple[float, list[float]]] = {}
            for place in values.keys() & answers[question.name].keys():
                key = place if KINDS[question.kind].joint else scores[place].reading
                texts.setdefault(key, (values[place], []))[1].extend(answers[question.name][place])
            if len(texts) >= FEWEST_TEXTS:
                both = [(value, fmean(given)) for value, given in texts.values()]
                agreements.append(ScoreAgreement(question.name, name, len(both), _spearman(both)))
    return agreements


def _scores_by_place(protocol: Protocol) -> Iterator[tuple[Place, _ScoredText]]:
    scores = stored_scores(protocol.study)
    for page_set, pages in pages_of(protocol).items() if scores else ():
        names = list(page_set.systems)
        for page, shown in ((own, text) for own in pages for text in own.texts.values()):
            if own := scores.get((shown.text_id, shown.words)):
                own.flags = with_cut_off(own.flags, page.source_text, shown.words, None)
                reading = page.source_text, shown.words, page_set.systems[names[shown.slot]].continues
                yield (page_set.name, page.name, names[shown.slot]), _ScoredText(reading, own)


def _against_its_page(values: dict[Place, float]) -> dict[Place, float]:
    pages = defaultdict(list)
    for place, value in values.items():
        pages[place[:2]].append(value)
    return {place: value - fmean(pages[place[:2]]) for place, value in values.items()}


def _spearman(both: list[tuple[float, float]]) -> float | None:
    automatic, human = zip(*sorted(both), strict=True)
    if len(set(automatic)) < 2 or len(set(human)) < 2:
        return None
    return float(scipy.stats.spearmanr(automatic, human).statistic)
