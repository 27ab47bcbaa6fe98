"""How often a verdict is falsely favourable. It should be 2.5% at most.

python -m benchmarks.verdicts [claims] [majority] [preference] [sources] [comparisons] [attempts] [careless]
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from annotation.stats import paired
from annotation.stats.forecast import Design
from annotation.stats.means import YES_NO, mean_difference
from benchmarks.raters import HARM, crowd, harm_to_the_majority, impressions, majority_counts, scored, share_above
from benchmarks.studies import (
    ECONOMICAL,
    MAJORITY_MARGIN,
    SHARE_MARGIN,
    by_majority,
    rate,
    run_waves,
    summarise,
    verdict_of,
)

STUDIES = 4_000
CEILING = 1.8  # added to every impression, it makes nineteen in twenty texts good by majority


def claims(rng):
    """One question aims at better, and two at no worse."""
    gain = brentq(lambda harm: share_above(0, harm) - share_above(0) - 0.2, -3, 0)
    for name, harms in {
        "a gain of 20 points and no harm": (gain, 0, 0),
        "a gain, and one question at its margin": (gain, HARM, 0),
        "a gain, and one at twice its margin": (gain, 2 * HARM, 0),
        "no gain and no harm": (0, 0, 0),
    }.items():
        questions = list(zip(("better", "no_worse", "no_worse"), harms, strict=True))
        print(f"{name}: {summarise([run_waves(rng, ECONOMICAL, questions) for _ in range(STUDIES // 2)])}", flush=True)
    alone = [run_waves(rng, ECONOMICAL, [("better", 0)]) for _ in range(STUDIES)]
    print(f"only a question that aims at better, and no gain: {summarise(alone)}", flush=True)


def majority(rng):
    """The loss is exactly the margin."""
    for name, design, lean, shift in (
        ("the same 3 people", Design(300, 3, 300), 0.2, 0),
        ("the same 3 people", Design(300, 3, 300), 0.4, 0),
        ("the same 5 people", Design(300, 5, 300), 0.4, 0),
        ("the same 5 people, at a ceiling", Design(300, 5, 300), 0.4, CEILING),
        ("a crowd", Design(300, 5, 25), 0.2, 0),
    ):
        pair, rater = crowd(design.waves)
        harm = harm_to_the_majority(MAJORITY_MARGIN, design.raters, lean, shift)
        studies = [impressions(rng, pair, rater, [harm], lean) + shift > 0 for _ in range(STUDIES)]
        ours = [verdict_of(by_majority(pair, rater, answers), MAJORITY_MARGIN) == "preserved" for answers in studies]
        tango = [paired.tango_interval(*majority_counts(pair, answers))[0] > -MAJORITY_MARGIN for answers in studies]
        print(f"{name}, lean {lean}: preserved {rate(ours)}; taking pairs as independent {rate(tango)}", flush=True)


def preference(rng):
    """Of two equal systems, people choose the text that made the better impression."""
    for name, design, lean in (
        ("the same 3 people", Design(300, 3, 300), 0.2),
        ("the same 3 people", Design(300, 3, 300), 0.4),
        ("a crowd", Design(300, 1, 20), 0.4),
    ):
        pair, rater = crowd(design.waves)
        studies = [(own := impressions(rng, pair, rater, [0], lean)) > own[::-1] for _ in range(STUDIES)]
        found = (mean_difference(scored(pair, rater, won), 0, 1, YES_NO) for won in studies)
        ours = [verdict_of(difference, MAJORITY_MARGIN, "better") == "better" for difference in found]
        counts = (majority_counts(pair, won) for won in studies)
        sign = [gained > lost and paired.mcnemar_exact(gained, lost) < 0.05 for gained, lost, _ in counts]
        print(f"{name}, lean {lean}: better {rate(ours)}; by the sign test {rate(sign)}", flush=True)


def sources(rng):
    """Five pairs have the same source, and their texts are as good as each other. The loss is exactly the margin."""
    pair, rater = crowd(Design(300, 1, 20).waves)
    clusters, results = {number: number % 60 for number in range(300)}, []
    for _ in range(STUDIES):
        ratings = scored(pair, rater, impressions(rng, pair % 60, rater, [HARM]) > 0)
        found = (mean_difference(ratings, 0, 1, YES_NO, given) for given in (clusters, {}))
        results.append([verdict_of(difference, SHARE_MARGIN) == "preserved" for difference in found])
    ours, independent = np.transpose(results)
    print(f"five pairs to a source: preserved {rate(ours)}; taken as independent {rate(independent)}", flush=True)


def comparisons(rng):
    """Each of eight candidates loses exactly the margin."""
    outcomes = [run_waves(rng, replace(ECONOMICAL, candidates=8), [("no_worse", HARM)]) for _ in range(STUDIES // 4)]
    any_holds, any_survives = np.transpose([("holds" in own.claims, own.surviving > 0) for own in outcomes])
    print(f"eight comparisons: any preserved {rate(any_holds)}; any survives correction {rate(any_survives)}")


def attempts(rng):
    """The loss is exactly the margin, and an inconclusive study of 50 pairs gets 50 more."""
    pair, rater = crowd(Design(50, 5, 25).waves)
    harm = harm_to_the_majority(MAJORITY_MARGIN, 5)

    def attempt():
        return verdict_of(by_majority(pair, rater, impressions(rng, pair, rater, [harm]) > 0), MAJORITY_MARGIN)

    first = [attempt() for _ in range(STUDIES)]
    second = [attempt() == "preserved" for verdict in first if verdict == "inconclusive"]
    either = (first.count("preserved") + sum(second)) / STUDIES
    print(f"preserved at first {rate(np.equal(first, 'preserved'))}, then {rate(second)}; in either {either:.1%}")


def careless(rng):
    for harm, gold, shares in ((HARM, False, (1 / 3, 1 / 2, 1)), (HARM, True, (1 / 3, 1 / 2, 1)), (0, True, (1 / 3,))):
        for share in shares:
            outcomes = [
                run_waves(rng, ECONOMICAL, [("no_worse", harm)], careless=share, gold=gold) for _ in range(STUDIES // 2)
            ]
            checks = "gold pairs" if gold else "no checks"
            print(f"harm {harm}, {checks}, {share:.0%} at random: {summarise(outcomes)}", flush=True)


PARTS = {part.__name__: part for part in (claims, majority, preference, sources, comparisons, attempts, careless)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part](np.random.default_rng(0))
