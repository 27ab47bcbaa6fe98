"""By seeded simulation: do the tests hold their level, and the interval its coverage?

python -m benchmarks.levels
"""

from collections import Counter
from itertools import product

import numpy as np

from annotation.stats import paired

STUDIES, MARGIN = 20_000, 0.1


def share(holds, pairs, discordant, difference, rng):
    chances = [(discordant + difference) / 2, (discordant - difference) / 2, 1 - discordant]
    outcomes = Counter(map(tuple, rng.multinomial(pairs, chances, STUDIES)[:, :2].tolist()))
    return sum(count * holds(*outcome, pairs) for outcome, count in outcomes.items()) / STUDIES


def covers(gained, lost, pairs):
    low, high = paired.tango_interval(gained, lost, pairs)
    return low <= -MARGIN <= high


def main():
    rng = np.random.default_rng(0)
    checks = {
        "exact p <= 0.05 with no difference": (0, lambda b, c, _: paired.mcnemar_exact(b, c) <= 0.05),
        "mid-p <= 0.05 with no difference": (0, lambda b, c, _: paired.mcnemar_mid_p(b, c) <= 0.05),
        "the interval covers a ten-point loss": (-MARGIN, covers),
        "preserved, with a loss of exactly the margin": (-MARGIN, lambda *t: paired.tango_interval(*t)[0] > -MARGIN),
    }
    for name, (difference, holds) in checks.items():
        shares = [share(holds, *design, difference, rng) for design in product((20, 50, 330), (0.15, 0.44))]
        print(f"{name}: {min(shares):.1%} to {max(shares):.1%}")

    for pairs in (20, 50):
        means = rng.integers(1, 6, (2_000, 2, pairs, 5)).mean(axis=3)
        rejected = np.mean([paired.wilcoxon_p(list(first - second)) <= 0.05 for first, second in means])
        print(f"Wilcoxon p <= 0.05 with no difference, {pairs} pairs: {rejected:.1%}")


if __name__ == "__main__":
    main()
