"""What marked words say beyond the verdict: how many there are, who agrees, and whether steering chose them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from annotation.analysis.comparisons import RatedPair, group_texts, rated_pairs
from annotation.collecting.ratings import Rating, clusters_in
from annotation.design.marked_texts import MarkedText, TextKey
from annotation.models import Comparison
from annotation.result import Estimate
from annotation.stats.marks import WordAgreement, agreement_on_words, match_words
from annotation.stats.means import YES_NO, Scored, mean_difference
from generation.presentation.tables import number, percent, plural

Texts = Mapping[TextKey, MarkedText]
MOST_DISPLACED, MOST_GIVEN = 10, 3


class SteeringEffect(NamedTuple):
    """The share of marked words among those that steering chose, and among their matches. Each text counts once."""

    steered_words: int
    matched_words: int
    texts: int = 0
    steered_share: float | None = None
    matched_share: float | None = None
    difference: Estimate = Estimate()

    @property
    def finding(self) -> str:
        _, low, high = self.difference
        return "unclear" if low is None or high is None else "more" if low > 0 else "less" if high < 0 else "unclear"


class Displaced(NamedTuple):
    word: str  # that the unsteered model liked best
    given: list[str]  # in its place, the most often marked first
    marked: int
    seen: int  # the times that a rater read one of those

    @property
    def can_be_protected(self) -> bool:
        return self.word[0].isalnum() and self.word[-1].isalnum()


@dataclass
class MarkedComparison:
    name: str
    question: str
    reference_per_hundred: float | None  # marks, for each hundred words that a rater read
    candidate_per_hundred: float | None
    is_steered: bool = False
    effect: SteeringEffect | None = None  # unless its texts do not say what steering did
    displaced: list[Displaced] = field(default_factory=list)

    def as_dict(self) -> dict[str, object]:
        effect = self.effect and {
            **self.effect._asdict(),
            **dict(zip(("difference", "ci_low", "ci_high"), self.effect.difference, strict=True)),
            "finding": self.effect.finding,
        }
        rates = {
            "per_hundred_baseline": self.reference_per_hundred,
            "per_hundred_treatment": self.candidate_per_hundred,
        }
        displaced = [entry._asdict() for entry in self.displaced]
        return {"name": self.name, "question": self.question, **rates, "steering": effect, "displaced": displaced}

    def describe_rates(self, reference: str, candidate: str) -> str:
        ours, theirs = number(self.candidate_per_hundred, 1), number(self.reference_per_hundred, 1)
        return f"Raters marked {ours} words in a hundred for {candidate}, against {theirs} for {reference}."

    @property
    def headline(self) -> str:
        """Empty for a candidate that was not steered."""
        if not (effect := self.effect):
            return LACKS_FIGURES if self.is_steered else ""
        if effect.steered_share is None or effect.matched_share is None:
            if not effect.steered_words:
                return "Steering chose no word of these texts."
            return f"Steering chose {plural(effect.steered_words, 'word')}, and none has an equally uncertain match."
        shares = f"{percent(effect.steered_share, 1)}% against {percent(effect.matched_share, 1)}%"
        if effect.finding == "unclear":
            return (
                f"Words that steering chose were not clearly marked more often than equally uncertain ones: {shares}."
            )
        return f"Words that steering chose were marked {effect.finding} often than equally uncertain ones: {shares}."

    @property
    def grounds(self) -> str:
        if not (effect := self.effect) or not effect.texts:
            return ""
        value, low, high = (percent(figure, 1, "+") for figure in effect.difference)
        interval = "" if effect.difference.low is None else f" ({low} to {high})"
        return (
            f"The difference is {value} points{interval}. Of {plural(effect.steered_words, 'steered word')}, "
            f"{effect.matched_words:,} found a match, in {plural(effect.texts, 'text')}. That shows only association."
        )


LACKS_FIGURES = "These texts were written before ugldstudy recorded which words steering chose."


def analyse_marks(
    ratings: Iterable[Rating], comparisons: Sequence[Comparison], questions: Sequence[str], texts: Texts
) -> list[MarkedComparison]:
    groups, found = group_texts(rating for rating in ratings if rating.question in questions), []
    for question in questions:
        for comparison in comparisons:
            rated = rated_pairs(groups[comparison.page_set.name, question], comparison, "marks")
            if pairs := [pair for pair in rated.values() if all(pair)]:
                found.append(_compare(comparison.name, question, pairs, texts))
    return found


def agreement_on_marks(ratings: Iterable[Rating], question: str, texts: Texts) -> WordAgreement:
    marks = defaultdict(list)
    for rating in (rating for rating in ratings if rating.question == question):
        marks[key_of(rating)].append(texts[key_of(rating)].numbers(rating.marks))
    return agreement_on_words((len(texts[key].places), raters) for key, raters in marks.items())


def key_of(rating: Rating) -> TextKey:
    return rating.comparison, rating.pair, rating.system


def _compare(name: str, question: str, pairs: list[RatedPair], texts: Texts) -> MarkedComparison:
    references, candidates = zip(*pairs, strict=True)
    found = MarkedComparison(name, question, _per_hundred(references, texts), _per_hundred(candidates, texts))
    own = [(texts[key_of(ratings[0])], ratings) for ratings in candidates]
    found.is_steered = any(text.is_steered for text, _ in own)
    if traced := [(text, ratings) for text, ratings in own if text.is_steered and text.traced is not None]:
        found.effect, found.displaced = _effect(traced), _displaced(traced)
    return found


def _per_hundred(side: Iterable[list[Rating]], texts: Texts) -> float | None:
    """A text with more raters weighs no more."""
    words = marks = 0.0
    for ratings in side:
        text = texts[key_of(ratings[0])]
        words += len(text.places)
        marks += fmean(len(text.numbers(rating.marks)) for rating in ratings)
    return 100 * marks / words if words else None


def _effect(rated: list[tuple[MarkedText, list[Rating]]]) -> SteeringEffect:
    steered = sum(word.steered for text, _ in rated for word in text.traced or ())
    matched = [(text, ratings, matches) for text, ratings in rated if (matches := match_words(text.traced or ()))]
    scored = sorted(row for text, ratings, matches in matched for row in _shares(text, ratings, matches))
    clusters = clusters_in(rating for _, ratings, _ in matched for rating in ratings)
    if not (mean := mean_difference(scored, "matched", "steered", YES_NO, clusters)):
        return SteeringEffect(steered, 0)
    by_text = defaultdict(list)
    for pair, _, side, share in scored:
        by_text[side, pair].append(share)
    ours, theirs = (
        fmean(fmean(own) for (of, _), own in by_text.items() if of == side) for side in ("steered", "matched")
    )
    words = sum(len(matches) for _, _, matches in matched)
    return SteeringEffect(steered, words, len(matched), ours, theirs, Estimate(mean.value, *mean.interval() or ()))


def _shares(text: MarkedText, ratings: list[Rating], matches: dict[int, int]) -> Iterator[Scored]:
    for rating in ratings:
        marked = text.numbers(rating.marks)
        for side, places in (("steered", matches.keys()), ("matched", matches.values())):
            yield rating.pair, rating.annotator, side, fmean(place in marked for place in places)


def _displaced(rated: list[tuple[MarkedText, list[Rating]]]) -> list[Displaced]:
    """Those whose replacements were marked most often."""
    seen, given = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for text, ratings in rated:
        marks = Counter(place for rating in ratings for place in text.numbers(rating.marks))
        for place, word in enumerate(text.traced or ()):
            if displaced := word.displaced.lower():
                seen[displaced] += len(ratings)
                given[displaced][text.text[word.start : word.end].lower()] += marks[place]
    found = (
        Displaced(word, [own for own, count in instead.most_common(MOST_GIVEN) if count], instead.total(), seen[word])
        for word, instead in given.items()
        if instead.total()
    )
    return sorted(found, key=lambda entry: (-entry.marked, entry.seen, entry.word))[:MOST_DISPLACED]
