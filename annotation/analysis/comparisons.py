"""From ratings to one result for each contrast and question."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple

from annotation.analysis.file_comparisons import find_contrasts, find_yardsticks
from annotation.collecting.ratings import Rating, score
from annotation.contrasts import Contrast
from annotation.questions import KINDS
from annotation.result import LEVEL, Result, Yardstick
from annotation.spec import Kind
from annotation.stats import paired
from annotation.stats.agreement import Agreement, agreement_of
from annotation.stats.means import mean_difference

GROUPS = ("s1", "s2", "baseline", "treatment")
RatedPages = dict[str, dict[str, list[Rating]]]  # by pair, then by system


class RatedPair(NamedTuple):
    baseline: list[Rating]
    treatment: list[Rating]


def mean_score(ratings: Sequence[Rating]) -> float:
    return sum(score(rating.answer) for rating in ratings) / len(ratings)


def group_pairs(ratings: Iterable[Rating], baseline: str) -> dict[tuple[str, str], dict[str, RatedPair]]:
    """By comparison and question, then by pair."""
    groups: dict[tuple[str, str], dict[str, RatedPair]] = defaultdict(lambda: defaultdict(lambda: RatedPair([], [])))
    for rating in ratings:
        groups[rating.comparison, rating.question][rating.pair][rating.system != baseline].append(rating)
    return groups


def group_texts(ratings: Iterable[Rating]) -> dict[tuple[str, str], RatedPages]:
    """By comparison and question."""
    groups: dict[tuple[str, str], RatedPages] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for rating in ratings:
        groups[rating.comparison, rating.question][rating.pair][rating.system].append(rating)
    return groups


def rated_pairs(pages: RatedPages, contrast: Contrast, kind: Kind) -> dict[str, RatedPair]:
    """Those in which either of the contrast's systems was rated."""
    both = contrast.reference, contrast.candidate
    has_others = any(system not in both for texts in pages.values() for system in texts)
    pairs = {}
    for name, texts in pages.items():
        pair = RatedPair(*(texts.get(system, []) for system in both))
        if KINDS[kind].joint and has_others:  # a vote counts only in the match-up in which it was cast
            voters = {rating.annotator for rating in pair.baseline} & {rating.annotator for rating in pair.treatment}
            pair = RatedPair(*([rating for rating in text if rating.annotator in voters] for text in pair))
        if pair.baseline or pair.treatment:
            pairs[name] = pair
    return pairs


def analyse(
    ratings: Iterable[Rating], kinds: Mapping[str, Kind], baseline: str, margin: float, comparisons: Sequence[str] = ()
) -> list[Result]:
    """Each system against the baseline. `comparisons` names those that are to be listed even without ratings."""
    ratings = list(ratings)
    found = {contrast.name: contrast for contrast in find_contrasts(ratings, baseline)}
    contrasts = {name: Contrast(name, name, baseline, "treatment") for name in comparisons} | found
    results = analyse_contrasts(ratings, list(contrasts.values()), find_yardsticks(ratings, kinds, margin))
    return [result for result in results if result.name in comparisons or result.n_pairs or result.one_sided_pairs]


def analyse_contrasts(
    ratings: Iterable[Rating],
    contrasts: Sequence[Contrast],
    yardsticks: Mapping[str, Yardstick],
    levels: Mapping[str, float] = {},
) -> list[Result]:
    """`levels` gives the confidence level of each contrast whose intervals are not at 95%."""
    groups, results = group_texts(ratings), []
    for contrast, (question, yardstick) in product(contrasts, yardsticks.items()):
        result = Result(contrast.name, question, yardstick.kind, level=levels.get(contrast.name, LEVEL))
        result.reference, result.candidate = contrast.reference, contrast.candidate
        result.margin, result.measure = yardstick.margin, yardstick.measure
        pairs = rated_pairs(groups[contrast.comparison, question], contrast, yardstick.kind)
        results.append(_analyse_one(result, list(pairs.values()), yardstick))
    adjust_for_families(results)
    return results


def adjust_for_families(results: Sequence[Result]) -> None:
    """Holm's correction, over the contrasts that share a question."""
    families = defaultdict(list)
    for result in results:
        if result.n_pairs:
            families[result.question].append(result)
    for family in families.values():
        for result, p in _holm(family, "p"):
            result.p_holm = p
        for result, p in _holm(family, "p_noninferiority"):
            result.p_noninferiority_holm, result.preserved_after_holm = p, p < 0.025
        for result, p in _holm(family, "mean_p_noninferiority"):
            result.mean_preserved_after_holm = p < 0.025


def _holm(family: list[Result], test: str) -> Iterable[tuple[Result, float]]:
    tested = [result for result in family if getattr(result, test) is not None]
    return zip(tested, paired.holm([getattr(result, test) for result in tested]), strict=True)


def _analyse_one(result: Result, rated: list[RatedPair], yardstick: Yardstick) -> Result:
    kind = KINDS[result.kind]
    pairs = [pair for pair in rated if pair.baseline and pair.treatment]
    result.n_pairs, result.one_sided_pairs = len(pairs), len(rated) - len(pairs)
    for side in RatedPair._fields:
        given = Counter(rating.answer for pair in pairs for rating in getattr(pair, side))
        result.answers[side] = {answer: given[answer] for answer in sorted(given, key=score)}
    counts = [sum(given.values()) for given in result.answers.values()]
    result.n_ratings = max(counts) if kind.joint else sum(counts)  # one choice has a row for each text
    result.agreement = dict.fromkeys(GROUPS, Agreement(undefined="no pair is finished"))
    if not pairs:
        return result
    means = [(mean_score(pair.baseline), mean_score(pair.treatment)) for pair in pairs]
    kind.compare(result, means, yardstick.margin)
    result.n_raters = len({rating.annotator for pair in pairs for text in pair for rating in text})
    if not kind.joint:
        _compare_single_answers(result, pairs, yardstick)
    _measure_agreement(result, pairs)
    _measure_position_bias(result, pairs)
    return result


def _compare_single_answers(result: Result, pairs: list[RatedPair], yardstick: Yardstick) -> None:
    scored = [(r.pair, r.annotator, r.system, score(r.answer)) for pair in pairs for text in pair for r in text]
    estimate = mean_difference(sorted(scored), result.reference, result.candidate, yardstick.bounds)
    assert estimate is not None
    result.mean_difference = estimate.value
    result.effective_raters, result.too_few_raters = estimate.raters, estimate.rests_on_its_raters
    result.mean_ci_low, result.mean_ci_high = estimate.interval(result.level) or (None, None)
    result.mean_verdict = estimate.verdict(yardstick.margin, result.level)
    result.mean_p_noninferiority = estimate.noninferiority_p(yardstick.margin)


def _measure_agreement(result: Result, pairs: list[RatedPair]) -> None:
    texts = [text for pair in pairs for text in pair]
    kind = KINDS[result.kind]

    def agreement(group: list[list[Rating]]) -> Agreement:
        scores = [[score(rating.answer) for rating in text] for text in group]
        return agreement_of(scores, kind.level, map(score, kind.categories))

    positions = [{rating.position for rating in text} for text in texts]
    for position in (1, 2):
        if any(None in seen for seen in positions):
            measured = Agreement(undefined="positions were not recorded")
        elif any(len(seen) > 1 for seen in positions):
            measured = Agreement(undefined="raters saw the texts on different sides")
        else:
            in_order = [sorted(pair, key=lambda text: text[0].position or 0) for pair in pairs]
            measured = agreement([pair[position - 1] for pair in in_order])
        result.agreement[f"s{position}"] = measured
    result.agreement["baseline"] = agreement([pair.baseline for pair in pairs])
    result.agreement["treatment"] = agreement([pair.treatment for pair in pairs])


def _measure_position_bias(result: Result, pairs: list[RatedPair]) -> None:
    """A sign test over pairs: does the first text score higher, whichever system wrote it?"""
    rated = [[rating for text in pair for rating in text if rating.position] for pair in pairs]
    sides = [_earlier_and_later(ratings) for ratings in rated]
    if means := [(mean_score(first), mean_score(second)) for first, second in sides if first and second]:
        result.score_s1, result.score_s2 = (fmean(side) for side in zip(*means, strict=True))
        result.p_position = paired.mcnemar_exact(sum(a > b for a, b in means), sum(a < b for a, b in means))


def _earlier_and_later(ratings: list[Rating]) -> tuple[list[Rating], list[Rating]]:
    """Among more than two texts, what matters is which of a contrast's two came first for each rater."""
    if all(rating.position in (1, 2) for rating in ratings):
        return [r for r in ratings if r.position == 1], [r for r in ratings if r.position == 2]
    by_rater = defaultdict(list)
    for rating in sorted(ratings, key=lambda rating: rating.position or 0):
        by_rater[rating.annotator].append(rating)
    both = [own for own in by_rater.values() if len(own) == 2]
    return [first for first, _ in both], [second for _, second in both]
