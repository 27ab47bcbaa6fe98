"""Agreement between raters, from a table with a row for each text and a count for each category."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import krippendorff
import numpy as np

RESAMPLES = 2000

Level = Literal["nominal", "ordinal", "interval"]


@dataclass(frozen=True)
class Agreement:
    kappa: float | None = None
    kappa_low: float | None = None
    kappa_high: float | None = None
    kappa_texts: int = 0  # kappa uses the texts with the commonest number of raters; the rest use all
    kappa_raters: int = 0
    texts: int = 0
    raw: float | None = None
    ac1: float | None = None
    alpha: float | None = None
    undefined: str | None = None  # why a figure above is None


def measure_agreement(counts: np.ndarray, level: Level = "nominal") -> Agreement:
    from statsmodels.stats.inter_rater import fleiss_kappa  # slow to import

    counts = counts[counts.sum(axis=1) > 0]
    raters = counts.sum(axis=1)
    shared = counts[raters > 1]
    if not len(shared):
        return Agreement(texts=len(counts), undefined="no text has two ratings")

    raw = float(_agreeing_share(shared).mean())
    prevalence = (counts / raters[:, None]).mean(axis=0)
    chance = float(prevalence @ (1 - prevalence)) / max(1, counts.shape[1] - 1)
    alpha = None
    if np.count_nonzero(shared.sum(axis=0)) > 1:
        alpha = float(krippendorff.alpha(value_counts=shared, level_of_measurement=level))

    usual = max(Counter(raters.tolist()).items(), key=lambda entry: entry[::-1])[0]
    table = counts[raters == usual]
    kappa = low = high = undefined = None
    if usual == 1:
        undefined = "most texts have only one rating"
    elif np.count_nonzero(table.sum(axis=0)) == 1:
        undefined = "every rating is the same"
    else:
        kappa = float(fleiss_kappa(table))
        low, high = _bootstrap_kappa(table)
    ac1 = (raw - chance) / (1 - chance)
    return Agreement(kappa, low, high, len(table), usual, len(counts), raw, ac1, alpha, undefined)


def _agreeing_share(counts: np.ndarray) -> np.ndarray:
    """For each text, the share of its pairs of raters that agree."""
    raters = counts.sum(axis=1)
    return (counts * (counts - 1)).sum(axis=1) / (raters * (raters - 1))


def _bootstrap_kappa(table: np.ndarray) -> tuple[float | None, float | None]:
    """A 95% percentile interval over texts. Drawing counts of distinct rows makes it independent of their order."""
    if len(table) < 2:
        return None, None
    rows, frequency = np.unique(table, axis=0, return_counts=True)
    shares = np.random.default_rng(0).multinomial(len(table), frequency / len(table), RESAMPLES) / len(table)
    chance = ((shares @ rows / rows[0].sum()) ** 2).sum(axis=1)
    defined = chance < 1 - 1e-12
    kappas = ((shares @ _agreeing_share(rows))[defined] - chance[defined]) / (1 - chance[defined])
    low, high = np.quantile(kappas, [0.025, 0.975])
    return float(low), float(high)
