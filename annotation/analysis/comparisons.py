"""From ratings to one result for each comparison and question."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean
from typing import NamedTuple

from annotation.collecting.ratings import Rating, clusters_in, score
from annotation.models import Comparison
from annotation.questions import KINDS
from annotation.result import LEVEL, DecisionRule, Difference, Estimate, PositionBias, Raters, Result, judge
from annotation.spec import Kind
from annotation.stats import paired
from annotation.stats.agreement import Agreement, agreement_of
from annotation.stats.means import MeanEstimate, majority_difference, mean_difference, unpaired_difference

POSITIONS = ("first", "second")
MANY_IDENTICAL = 0.2  # of the pairs
RatedPages = dict[str, dict[str, list[Rating]]]  # by pair, then by system


class RatedPair(NamedTuple):
    reference: list[Rating]
    candidate: list[Rating]


def mean_score(ratings: Sequence[Rating]) -> float:
    return sum(score(rating.answer) for rating in ratings) / len(ratings)


def group_texts(ratings: Iterable[Rating]) -> dict[tuple[str, str], RatedPages]:
    """By page set and question."""
    groups: dict[tuple[str, str], RatedPages] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for rating in ratings:
        groups[rating.comparison, rating.question][rating.pair][rating.system].append(rating)
    return groups


def rated_pairs(pages: RatedPages, comparison: Comparison, kind: Kind) -> dict[str, RatedPair]:
    """Those in which either of the comparison's systems was rated."""
    both = comparison.reference, comparison.candidate
    has_others = any(system not in both for texts in pages.values() for system in texts)
    pairs = {}
    for name, texts in pages.items():
        pair = RatedPair(*(texts.get(system, []) for system in both))
        if KINDS[kind].joint and has_others:  # a vote counts only in the match-up in which it was cast
            voters = {rating.annotator for rating in pair.reference} & {rating.annotator for rating in pair.candidate}
            pair = RatedPair(*([rating for rating in text if rating.annotator in voters] for text in pair))
        if pair.reference or pair.candidate:
            pairs[name] = pair
    return pairs


def analyse_comparisons(
    ratings: Iterable[Rating],
    comparisons: Sequence[Comparison],
    rules: Mapping[str, DecisionRule],
    level: float = LEVEL,
    *,
    identical: Mapping[str, Collection[str]] | None = None,
    attentive: bool = True,
    or_unpaired: bool = False,
) -> list[Result]:
    """`identical` has, by comparison, the names of the pairs whose two texts are the same.

    With `or_unpaired`, systems that share no item are compared all the same.
    """
    groups, results = group_texts(ratings), []
    for comparison, (question, rule) in product(comparisons, rules.items()):
        result = Result(comparison.name, comparison.reference, comparison.candidate, question, rule, level)
        result.attentive = attentive
        pairs = rated_pairs(groups[comparison.page_set.name, question], comparison, rule.kind)
        results.append(_analyse_one(result, list(pairs.values())))
        if or_unpaired and not result.n_pairs and not KINDS[rule.kind].joint:
            _compare_unpaired(result, list(pairs.values()))
        if identical is not None:
            _set_aside_identical(result, pairs, identical[comparison.name])
    adjust_for_families(results)
    return results


def adjust_for_families(results: Sequence[Result]) -> None:
    """Holm's correction, over the comparisons that share a question."""
    families = defaultdict(list)
    for result in results:
        if result.is_rated:
            families[result.question].append(result)
    for family in families.values():
        tests = zip(*((result.p, result.difference.p, result.mean_difference.p) for result in family), strict=True)
        for result, papers, own, mean in zip(family, *map(_holm, tests), strict=True):
            result.p_holm = papers
            result.difference = replace(result.difference, p_holm=own)
            result.mean_difference = replace(result.mean_difference, p_holm=mean)


def _holm(p_values: Sequence[float | None]) -> list[float | None]:
    adjusted = iter(paired.holm([p for p in p_values if p is not None]))
    return [None if p is None else next(adjusted) for p in p_values]


def _analyse_one(result: Result, rated: list[RatedPair]) -> Result:
    kind = KINDS[result.kind]
    pairs = [pair for pair in rated if pair.reference and pair.candidate]
    result.n_pairs, result.one_sided_pairs = len(pairs), len(rated) - len(pairs)
    for side in RatedPair._fields:
        given = Counter(rating.answer for pair in pairs for rating in getattr(pair, side))
        result.answers[side] = {answer: given[answer] for answer in sorted(given, key=score)}
    counts = [sum(given.values()) for given in result.answers.values()]
    result.n_ratings = max(counts) if kind.joint else sum(counts)  # one choice has a row for each text
    result.agreement = dict.fromkeys([*POSITIONS, *RatedPair._fields], Agreement(undefined="no pair is finished"))
    if not pairs:
        return result
    _measure_difference(result, pairs)
    _measure_agreement(result, pairs)
    _measure_position_bias(result, pairs)
    return result


def _measure_difference(result: Result, pairs: list[RatedPair]) -> None:
    kind, ratings = KINDS[result.kind], [rating for pair in pairs for text in pair for rating in text]
    kind.compare(result, [(mean_score(pair.reference), mean_score(pair.candidate)) for pair in pairs])
    result.reference_mean, result.candidate_mean = (
        fmean(fmean(kind.value(score(rating.answer)) for rating in text) for text in side)
        for side in zip(*pairs, strict=True)
    )
    scored = sorted((r.pair, r.annotator, r.system, kind.value(score(r.answer))) for r in ratings)
    mean = mean_difference(scored, result.reference, result.candidate, result.rule.bounds, clusters_in(ratings))
    assert mean is not None
    people = len({rating.annotator for rating in ratings})
    result.raters = Raters(people, mean.raters, mean.rests_on_its_raters, mean.df)
    result.difference = result.mean_difference = _judged(result, mean)
    if result.rule.measure == "majority":
        gained, lost = result.outcomes.candidate_only or 0, result.outcomes.reference_only or 0
        result.difference = _judged(result, majority_difference(mean, gained, lost))


def _compare_unpaired(result: Result, rated: list[RatedPair]) -> None:
    """The majorities and the paper's tests need pairs, so the measure is the mean."""
    sides = [[text for text in side if text] for side in zip(*rated, strict=True)]
    if not (sides and all(sides)):
        return
    ratings = [rating for side in sides for text in side for rating in text]
    result.rule, result.unpaired = result.rule._replace(measure="share"), (len(sides[0]), len(sides[1]))
    result.n_ratings, result.one_sided_pairs = len(ratings), 0
    result.reference_mean, result.candidate_mean = (fmean(map(mean_score, side)) for side in sides)
    scored = sorted((r.pair, r.annotator, r.system, score(r.answer)) for r in ratings)
    mean = unpaired_difference(scored, result.reference, result.candidate, result.rule.bounds, clusters_in(ratings))
    result.raters = Raters(len({rating.annotator for rating in ratings}), mean.raters, df=mean.df)
    result.difference = result.mean_difference = _judged(result, mean)
    result.agreement = dict.fromkeys(result.agreement, Agreement(undefined="the systems share no item"))


def _judged(result: Result, found: MeanEstimate) -> Difference:
    rule, estimate = result.rule, Estimate(found.value, *found.interval(result.level) or ())
    p = found.one_sided_p(rule.least, rule.sign) if rule.has_verdict and result.attentive else None
    return Difference(estimate, judge(estimate, rule, attentive=result.attentive), p)


def _set_aside_identical(result: Result, rated: Mapping[str, RatedPair], identical: Collection[str]) -> None:
    """Identical pairs pull a difference towards zero, and so can hide what happened to the texts that changed."""
    others = [pair for name, pair in rated.items() if all(pair) and name not in identical]
    result.identical_pairs = result.n_pairs - len(others)
    if others and result.identical_pairs >= MANY_IDENTICAL * result.n_pairs:
        _measure_difference(among_others := replace(result), others)
        result.among_others = among_others.difference.estimate


def _measure_agreement(result: Result, pairs: list[RatedPair]) -> None:
    texts = [text for pair in pairs for text in pair]
    kind = KINDS[result.kind]

    def agreement(group: list[list[Rating]]) -> Agreement:
        scores = [[score(rating.answer) for rating in text] for text in group]
        return agreement_of(scores, kind.level, map(score, kind.categories))

    positions = [{rating.position for rating in text} for text in texts]
    for position, name in enumerate(POSITIONS, 1):
        if any(None in seen for seen in positions):
            measured = Agreement(undefined="positions were not recorded")
        elif any(len(seen) > 1 for seen in positions):
            measured = Agreement(undefined="raters saw the texts on different sides")
        else:
            in_order = [sorted(pair, key=lambda text: text[0].position or 0) for pair in pairs]
            measured = agreement([pair[position - 1] for pair in in_order])
        result.agreement[name] = measured
    result.agreement["reference"] = agreement([pair.reference for pair in pairs])
    result.agreement["candidate"] = agreement([pair.candidate for pair in pairs])


def _measure_position_bias(result: Result, pairs: list[RatedPair]) -> None:
    """A sign test over pairs: does the first text score higher, whichever system wrote it?"""
    rated = [[rating for text in pair for rating in text if rating.position] for pair in pairs]
    sides = [_earlier_and_later(ratings) for ratings in rated]
    if means := [(mean_score(first), mean_score(second)) for first, second in sides if first and second]:
        earlier, later = (fmean(side) for side in zip(*means, strict=True))
        p = paired.mcnemar_exact(sum(a > b for a, b in means), sum(a < b for a, b in means))
        result.positions = PositionBias(earlier, later, p)


def _earlier_and_later(ratings: list[Rating]) -> tuple[list[Rating], list[Rating]]:
    """Among more than two texts, what matters is which of a comparison's two came first for each rater."""
    if all(rating.position in (1, 2) for rating in ratings):
        return [r for r in ratings if r.position == 1], [r for r in ratings if r.position == 2]
    by_rater = defaultdict(list)
    for rating in sorted(ratings, key=lambda rating: rating.position or 0):
        by_rater[rating.annotator].append(rating)
    both = [own for own in by_rater.values() if len(own) == 2]
    return [first for first, _ in both], [second for _, second in both]
