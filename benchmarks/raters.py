"""Simulated raters who give the paper's Table 5: about 65% fluent by majority, and a kappa of 0.32.

An answer is yes when 0.49 + source + text + rater + lean + noise is above zero. The terms are normal.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import bdtrc, ndtr

MEAN, SOURCE, TEXT, RATER, LEAN = 0.49, 0.35, 1.05, 0.5, 0.1
HARM = 0.33  # taken from a candidate, it costs ten points of the five-rater majority rate


def crowd(waves):
    """Who reads what, as arrays of pair and rater, when each seat of a design goes to a new person."""
    cells, start, rater = [], 0, 0
    for block in (block for wave in waves for block in wave):
        for hand in np.array_split(np.arange(start, start + block.pairs), block.questionnaires):
            cells += [(pair, rater + seat) for seat in range(block.raters) for pair in hand]
            rater += block.raters
        start += block.pairs
    return np.array(cells).T


def impressions(rng, pair, rater, harms, lean=LEAN):
    """[system, cell], before they become answers. The first system is the reference; raters lean on the others."""
    pairs, raters = pair.max() + 1, rater.max() + 1
    systems = len(harms) + 1
    shared = MEAN + rng.normal(0, SOURCE, pairs)[pair] + rng.normal(0, RATER, raters)[rater]
    own = rng.normal(0, TEXT, (systems, pairs))[:, pair] + rng.normal(size=(systems, len(pair)))
    own[1:] += rng.normal(0, lean, (len(harms), raters))[:, rater] - np.array(harms)[:, None]
    return shared + own


def share_above(threshold, harm=None, lean=LEAN):
    """Of all impressions of the reference or, given its harm, of a candidate."""
    variance = SOURCE**2 + TEXT**2 + RATER**2 + 1
    if harm is None:
        return ndtr((MEAN - threshold) / np.sqrt(variance))
    return ndtr((MEAN - harm - threshold) / np.sqrt(variance + lean**2))


def harm_to_the_majority(loss, raters, lean=LEAN, shift=0):
    """What costs the rate of yes by majority that much. `shift` is added to every impression."""
    texts = np.linspace(-8, 8, 801)
    weights = np.exp(-(texts**2) / 2 / (SOURCE**2 + TEXT**2))

    def rate(harm, lean):
        yes = ndtr((MEAN + shift - harm + texts) / np.sqrt(RATER**2 + 1 + lean**2))
        return np.average(bdtrc(raters // 2, raters, yes), weights=weights)

    return brentq(lambda harm: rate(0, 0) - rate(harm, lean) - loss, -1, 3)


def scored(pair, rater, answers):
    """As the analysis takes them."""
    cells = list(zip(pair.tolist(), rater.tolist(), strict=True))
    return [
        (*cell, system, answer)
        for system, given in enumerate(answers.tolist())
        for cell, answer in zip(cells, given, strict=True)
    ]


def majority_counts(pair, answers):
    """Pairs that only the candidate won, that only the reference won, and all."""
    reference, candidate = (np.bincount(pair, given) > np.bincount(pair) / 2 for given in answers)
    return int((candidate & ~reference).sum()), int((reference & ~candidate).sum()), len(reference)
