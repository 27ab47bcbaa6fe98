"""What a verdict costs: simulated raters go through whole studies, wave by wave, under the product's own analysis.

python -m benchmarks.economy [STUDIES]
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from annotation.stats import paired
from annotation.stats.forecast import Design, forecast
from annotation.stats.looks import critical_values, level_of
from annotation.stats.means import YES_NO, mean_difference
from annotation.stats.power import pairs_needed, preservation_power
from annotation.stats.variation import TYPICAL, TYPICAL_DISCORDANCE_OF_FIVE, Votes
from benchmarks.raters import HARM, LEAN, crowd, impressions, majority_counts, scored, share_above

MAJORITY_MARGIN, SHARE_MARGIN = 0.1, 0.082  # the same harm
ECONOMICAL = Design(pairs=640, raters=1, questionnaire_size=20, overlap=20, looks=4)


def run_paper(design, harm, studies, rng):
    pair, rater = crowd(design.waves)
    tables = (majority_counts(pair, impressions(rng, pair, rater, [harm]) > 0) for _ in range(studies))
    return Counter(paired.verdict(*paired.tango_interval(*table), MAJORITY_MARGIN) for table in tables), len(pair)


def run_waves(design, harm, studies, rng, lean=LEAN):
    """The verdicts, and the mean pages. A page shows every system until the last has its verdict."""
    pair, rater = crowd(design.waves)
    done = np.cumsum([sum(block.pairs for block in wave) for wave in design.waves]).tolist()
    levels = [level_of(critical) for critical in critical_values(done, design.pairs, last=True)]
    verdicts, pages = Counter(), 0
    for _ in range(studies):
        answers = impressions(rng, pair, rater, [harm] * design.candidates, lean) > 0
        found = dict.fromkeys(range(1, design.candidates + 1), "inconclusive")
        for pairs, level in zip(done, levels, strict=True):
            read = pair < pairs
            ratings = scored(pair[read], rater[read], answers[:, read])
            for candidate in (candidate for candidate, verdict in found.items() if verdict == "inconclusive"):
                if interval := mean_difference(ratings, 0, candidate, YES_NO).interval(level):
                    found[candidate] = paired.verdict(*interval, SHARE_MARGIN)
            if "inconclusive" not in found.values():
                break
        verdicts.update(found.values())
        pages += read.sum()
    return verdicts, pages / studies


def show(name, verdicts, pages):
    shares = {verdict: verdicts[verdict] / verdicts.total() for verdict in ("preserved", "worse")}
    figures = (f"{verdict} {p:.1%} ± {np.sqrt(p * (1 - p) / verdicts.total()):.1%}" for verdict, p in shares.items())
    print(f"{name}: {', '.join(figures)}; {pages:,.0f} pages", flush=True)


def show_forecast(design, harm):
    loss = share_above(0) - share_above(0, harm)
    expected = forecast(design, Votes().after_loss(TYPICAL, loss), SHARE_MARGIN, loss)
    pages = np.dot(expected.waves, [sum(block.pairs * block.raters for block in wave) for wave in design.waves])
    print(f"    the planner says: preserved {expected.preserved:.1%}, worse {expected.worse:.1%}; {pages:,.0f} pages")


def main(studies=4_000):
    rng = np.random.default_rng(0)
    paper = Design(pairs_needed(lambda n: preservation_power(n, TYPICAL_DISCORDANCE_OF_FIVE, MAJORITY_MARGIN)), 5, 25)
    for harm in (0, HARM):
        verdicts, papers_pages = run_paper(paper, harm, studies, rng)
        show(f"the paper's design, {paper.pairs} pairs, harm {harm}", verdicts, papers_pages)

    together = replace(ECONOMICAL, candidates=2)
    for name, design, harm in (
        ("economical", ECONOMICAL, 0),
        ("economical", ECONOMICAL, HARM),
        ("economical", ECONOMICAL, 2 * HARM),
        ("two strengths together", together, 0),
    ):
        verdicts, pages = run_waves(design, harm, studies // design.candidates, rng)
        show(f"{name}, harm {harm}", verdicts, pages)
        fewer = 2 * papers_pages * design.candidates / (pages * (design.candidates + 1))
        print(f"    {fewer:.2f} times fewer answers")
        show_forecast(design, harm)
    show("economical, at the margin, lean 0.2", *run_waves(ECONOMICAL, HARM, studies, rng, lean=0.2))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
