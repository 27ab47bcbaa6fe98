"""Each system's own figures, from all the comparisons that it takes part in."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from annotation.analysis.comparisons import mean_score
from annotation.collecting.ratings import Rating, clusters_in, score
from annotation.models import Comparison
from annotation.questions import KINDS
from annotation.result import DecisionRule, SystemResult
from annotation.stats.means import system_mean
from annotation.stats.ranking import Vote, bradley_terry


def analyse_systems(
    ratings: Sequence[Rating],
    rules: Mapping[str, DecisionRule],
    comparisons: Iterable[Comparison],
    group_of: Mapping[str, str],
) -> list[SystemResult]:
    """In the order of the comparisons. `group_of` gives each page set's group, in which a name means one system."""
    order = (system for comparison in comparisons for system in (comparison.reference, comparison.candidate))
    places = {system: place for place, system in enumerate(dict.fromkeys(order))}
    rated: dict[tuple[str, str], list[Rating]] = {
        (question, group): [] for question in rules for group in dict.fromkeys(group_of.values())
    }
    for rating in ratings:
        rated[rating.question, group_of[rating.comparison]].append(rating)

    results = []
    for (question, group), own in rated.items():
        systems = _figures(own, question, rules[question])
        for system in sorted(systems, key=lambda system: places.get(system.name, len(places))):
            if len(set(group_of.values())) > 1:
                system.name, system.group = f"{group}: {system.name}".removeprefix(": "), group
            results.append(system)
    return results


def _figures(ratings: list[Rating], question: str, rule: DecisionRule) -> list[SystemResult]:
    kind = KINDS[rule.kind]
    texts: dict[str, dict[str, list[Rating]]] = defaultdict(lambda: defaultdict(list))
    for rating in ratings:
        texts[rating.system][rating.pair].append(rating)
    results, clusters = {}, clusters_in(ratings)
    for name, own in texts.items():
        scored = [(r.pair, r.annotator, name, score(r.answer)) for text in own.values() for r in text]
        if kind.joint:  # from better, tie and worse to the share of votes won
            scored = [(pair, rater, name, (value + 1) / 2) for pair, rater, _, value in scored]
        estimate = system_mean(sorted(scored), name, rule.bounds, clusters)
        assert estimate is not None
        result = results[name] = SystemResult(name, question, rule.kind, len(own), len(scored), estimate.value)
        result.ci_low, result.ci_high = estimate.interval() or (None, None)
        kind.summarise(result, [mean_score(text) for text in own.values()], rule)
    if kind.joint and len(results) > 2:
        _rank(results, ratings)
    return list(results.values())


def _rank(results: dict[str, SystemResult], ratings: list[Rating]) -> None:
    choices = defaultdict(list)
    for rating in ratings:
        choices[rating.comparison, rating.pair, rating.annotator].append(rating)
    votes = [
        Vote(first.cluster or first.pair, first.annotator, first.system, second.system, (score(first.answer) + 1) / 2)
        for first, second in (both for both in choices.values() if len(both) == 2)
    ]
    ranking = bradley_terry(votes)
    if len({entry.group for entry in ranking}) == 1:  # systems that never met, even through others, have no ranking
        for entry in ranking:
            result = results[entry.system]
            result.strength, result.strength_low, result.strength_high = entry.strength, entry.low, entry.high
