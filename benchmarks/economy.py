"""What a verdict costs: simulated raters go through whole studies, with their gold pairs, wave by wave.

python -m benchmarks.economy [STUDIES]
"""

import sys
from dataclasses import replace

import numpy as np

import ugldstudy.wsgi  # noqa: F401  # isort: skip  # sets Django up for the imports below

from annotation.planning.brief import Brief
from annotation.planning.planner import Outlook, smallest_like
from annotation.stats.variation import TYPICAL_DISCORDANCE_OF_FIVE
from annotation.stats.verdicts import claim_of
from benchmarks.raters import HARM, crowd, impressions, share_above
from benchmarks.studies import (
    ECONOMICAL,
    GOLD,
    MAJORITY_MARGIN,
    SHARE_MARGIN,
    Outcome,
    by_majority,
    fill_seats,
    run_waves,
    summarise,
    verdict_of,
)


def run_paper(rng, design, harm):
    pair, rater = crowd(design.waves)
    verdict = verdict_of(by_majority(pair, rater, impressions(rng, pair, rater, [harm]) > 0), MAJORITY_MARGIN)
    _, people = fill_seats(rng, rater.max() + 1, 0, True)
    return Outcome([claim_of([verdict])], 0, design.pairs, people @ (np.bincount(rater) + GOLD.gold_pages))


def show_forecast(brief, harm):
    outlook = Outlook.given(brief)
    chances = outlook.if_harmed if harm else outlook.as_hoped
    price = outlook.cost.money(outlook.money(chances))
    print(
        f"    the planner, without replacements: holds {chances.holds:.1%}, fails {chances.fails:.1%}; "
        f"{outlook.pages(chances):,.0f} pages, {price}",
        flush=True,
    )


def main(studies=4_000):
    rng = np.random.default_rng(0)
    paper = smallest_like(Brief(discordant=TYPICAL_DISCORDANCE_OF_FIVE)).brief
    for harm in (0, HARM):
        outcomes = [run_paper(rng, paper.design, harm) for _ in range(studies)]
        print(f"the paper's design, harm {harm}: {summarise(outcomes)}")
        show_forecast(paper, harm)

    share = {"measure": "share", "margin": SHARE_MARGIN, "discordant": paper.discordance(1)}
    for candidates, harm in ((1, 0), (1, HARM), (1, 2 * HARM), (2, 0)):
        design = replace(ECONOMICAL, candidates=candidates)
        outcomes = [run_waves(rng, design, [("no_worse", harm)]) for _ in range(studies // candidates)]
        print(f"economical, {candidates + 1} texts on a page, harm {harm}: {summarise(outcomes)}")
        numbers = {name: value for name, value in vars(design).items() if name != "candidates"}
        loss = max(0, share_above(0) - share_above(0, harm))
        show_forecast(Brief(**numbers, **share, drop=loss, texts=candidates + 1, comparisons=candidates), harm)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
