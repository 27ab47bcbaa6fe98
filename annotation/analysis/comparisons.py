"""From ratings to one result for each comparison and question."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean
from typing import NamedTuple

from annotation.collecting.ratings import Rating, score
from annotation.models import Comparison
from annotation.questions import KINDS
from annotation.result import LEVEL, DecisionRule, Difference, Estimate, PositionBias, Raters, Result, judge
from annotation.spec import Kind
from annotation.stats import paired
from annotation.stats.agreement import Agreement, agreement_of
from annotation.stats.means import mean_difference

POSITIONS = ("first", "second")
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
) -> list[Result]:
    groups, results = group_texts(ratings), []
    for comparison, (question, rule) in product(comparisons, rules.items()):
        result = Result(comparison.name, comparison.reference, comparison.candidate, question, rule, level)
        pairs = rated_pairs(groups[comparison.page_set.name, question], comparison, rule.kind)
        results.append(_analyse_one(result, list(pairs.values())))
    adjust_for_families(results)
    return results


def adjust_for_families(results: Sequence[Result]) -> None:
    """Holm's correction, over the comparisons that share a question."""
    families = defaultdict(list)
    for result in results:
        if result.n_pairs:
            families[result.question].append(result)
    for family in families.values():
        tests = zip(*((result.p, result.over_pairs.p, result.over_raters.p) for result in family), strict=True)
        for result, main, over_pairs, over_raters in zip(family, *map(_holm, tests), strict=True):
            result.p_holm = main
            result.over_pairs = replace(result.over_pairs, p_holm=over_pairs)
            result.over_raters = replace(result.over_raters, p_holm=over_raters)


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
    means = [(mean_score(pair.reference), mean_score(pair.candidate)) for pair in pairs]
    kind.compare(result, means)
    result.raters = Raters(len({rating.annotator for pair in pairs for text in pair for rating in text}))
    if not kind.joint:
        result.reference_mean, result.candidate_mean = (fmean(side) for side in zip(*means, strict=True))
        _compare_single_answers(result, pairs)
    if result.rule.measure:
        result.verdict = judge(result.difference.estimate, result.rule)
    _measure_agreement(result, pairs)
    _measure_position_bias(result, pairs)
    return result


def _compare_single_answers(result: Result, pairs: list[RatedPair]) -> None:
    scored = [(r.pair, r.annotator, r.system, score(r.answer)) for pair in pairs for text in pair for r in text]
    estimate = mean_difference(sorted(scored), result.reference, result.candidate, result.rule.bounds)
    assert estimate is not None
    result.raters = result.raters._replace(effective=estimate.raters, too_few=estimate.rests_on_its_raters)
    difference = Estimate(estimate.value, *estimate.interval(result.level) or ())
    result.over_raters = Difference(difference, estimate.noninferiority_p(result.rule.margin))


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
