"""Whole studies of simulated raters, judged by the functions behind the report."""

from typing import NamedTuple

import numpy as np

import ugldstudy.wsgi  # noqa: F401  # isort: skip  # sets Django up for the imports below

from annotation.collecting.pass_rate import PassRate
from annotation.result import DecisionRule, Estimate, judge
from annotation.spec import EvaluationSpec
from annotation.stats.forecast import Design
from annotation.stats.looks import critical_values, level_of
from annotation.stats.means import YES_NO, majority_difference, mean_difference
from annotation.stats.verdicts import MET, claim_of
from benchmarks.raters import LEAN, crowd, impressions, majority_counts, scored

MAJORITY_MARGIN, SHARE_MARGIN = 0.1, 0.082  # the same harm
ECONOMICAL = Design(pairs=640, raters=1, questionnaire_size=20, overlap=20, looks=4)
GOLD = EvaluationSpec()
PASSES_A_PAIR = {"attentive": 0.9, "careless": 0.25}  # the first is a guess


class Outcome(NamedTuple):
    claims: list[str]  # of each candidate
    surviving: int  # the claims that hold after the correction for several comparisons
    pairs: int
    pages: int  # with gold pairs, and with the work of those who were replaced


def verdict_of(found, margin, goal="no_worse", level=0.95, attentive=True):
    rule = DecisionRule("yes_no", YES_NO, margin, "share", goal, "yes")
    return judge(Estimate(found.value, *found.interval(level) or ()), rule, attentive=attentive)


def by_majority(pair, rater, answers):
    gained, lost, _ = majority_counts(pair, answers)
    return majority_difference(mean_difference(scored(pair, rater, answers), 0, 1, YES_NO), gained, lost)


def fill_seats(rng, seats, careless, gold):
    """For each seat, whether its last holder is careless, and how many people it took."""
    holders, people, free = np.zeros(seats, bool), np.zeros(seats, int), np.ones(seats, bool)
    while free.any():
        holders[free], people[free] = rng.random(free.sum()) < careless, people[free] + 1
        chance = np.where(holders, PASSES_A_PAIR["careless"], PASSES_A_PAIR["attentive"])
        free &= gold & (rng.binomial(GOLD.gold_pages, 1 - chance) > GOLD.gold_allowance)
    return holders, people


def run_waves(rng, design, questions, *, lean=LEAN, careless=0.0, gold=True):
    """`questions` has each one's goal and harm. A page shows every system until the last claim holds or fails."""
    pair, rater = crowd(design.waves)
    done = np.cumsum([sum(block.pairs for block in wave) for wave in design.waves]).tolist()
    plain, corrected = (map(level_of, critical_values(done, design.pairs, True, k)) for k in (1, design.candidates))
    at_random, people = fill_seats(rng, rater.max() + 1, careless, gold)
    answers = [impressions(rng, pair, rater, [harm] * design.candidates, lean) > 0 for _, harm in questions]
    answers = [np.where(at_random[rater], rng.random(own.shape) < 0.5, own) for own in answers]

    verdicts = np.full((design.candidates, len(questions)), "inconclusive", object)
    survives = np.zeros(verdicts.shape, bool)
    for pairs, level, wider in zip(done, plain, corrected, strict=True):
        read = pair < pairs
        seats = rater[read].max() + 1
        attentive = PassRate(people[:seats].sum(), seats).is_enough
        going_on = np.array([claim_of(own) == "open" for own in verdicts])
        for candidate, question in np.argwhere(going_on[:, None] & (verdicts == "inconclusive")):
            ratings = scored(pair[read], rater[read], answers[question][[0, candidate + 1]][:, read])
            found, goal = mean_difference(ratings, 0, 1, YES_NO), questions[question][0]
            verdicts[candidate, question] = verdict = verdict_of(found, SHARE_MARGIN, goal, level, attentive)
            survives[candidate, question] = verdict in MET and verdict_of(found, SHARE_MARGIN, goal, wider) in MET
        if "open" not in (claims := [claim_of(own) for own in verdicts]):
            break
    pages = people[:seats] @ (np.bincount(rater[read]) + gold * GOLD.gold_pages)
    return Outcome(claims, survives.all(axis=1).sum(), pairs, pages)


def rate(hits):
    """With its standard error."""
    share = np.mean(hits)
    return f"{share:.1%} ± {np.sqrt(share * (1 - share) / np.size(hits)):.1%}"


def summarise(outcomes):
    claims = np.array([outcome.claims for outcome in outcomes])
    pairs, pages = np.mean([(outcome.pairs, outcome.pages) for outcome in outcomes], axis=0)
    return f"holds {rate(claims == 'holds')}, fails {rate(claims == 'fails')}; {pairs:,.0f} pairs, {pages:,.0f} pages"
