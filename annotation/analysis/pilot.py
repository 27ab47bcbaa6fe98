"""What a study's results tell the planner of the next."""

from collections import Counter
from statistics import fmean

from annotation.analysis.comparisons import group_texts, rated_pairs
from annotation.analysis.report import study_report
from annotation.collecting.ratings import score
from annotation.models import Protocol
from annotation.planning.brief import Brief, Pilot
from annotation.stats.variation import Variation, Votes, measure_variation
from generation.errors import UserError

FEWEST_PAIRS = 2


def read_pilot(protocol: Protocol, kind: str) -> Pilot:
    """From all its comparisons, on the first question of this kind."""
    name, report = protocol.study.name, study_report(protocol)
    if report.simulated:
        raise UserError("A rehearsal is no pilot: its variation is the one that was planted.")
    question = next((question for question in protocol.spec.questions if question.kind == kind), None)
    if not question:
        raise UserError(f'"{name}" has no {kind.replace("_", "/")} question, so it is no pilot for one.')
    results = [r for r in report.results if r.question == question.name]

    groups, comparisons = (
        group_texts(report.ratings),
        {comparison.name: comparison for comparison in report.comparisons},
    )
    variations, sizes, raters = [], [], Counter[int]()
    for comparison in (comparisons[result.name] for result in results):
        rated = rated_pairs(groups[comparison.page_set.name, question.name], comparison, question.kind)
        if len(pairs := [pair for pair in rated.values() if all(pair)]) < FEWEST_PAIRS:
            continue
        sizes.append(len(pairs))
        raters.update(len(text) for pair in pairs for text in pair)
        texts = [(number, side, text) for number, pair in enumerate(pairs) for side, text in enumerate(pair)]
        scored = [(number, r.annotator, side, score(r.answer)) for number, side, text in texts for r in text]
        variations.append(measure_variation(scored))
    if not sizes:
        raise UserError(f'"{name}" has too few finished pairs to be a pilot.')
    variation = Variation(*(fmean([getattr(v, part) for v in variations], sizes) for part in vars(variations[0])))
    pilot = Pilot(name, sum(sizes), Brief(kind=kind, points=question.points).span, variation)
    if kind != "yes_no":
        return pilot

    share = fmean(result.reference_mean for result in results if result.reference_mean is not None)
    alphas = [alpha for result in results if (alpha := result.agreement["reference"].alpha) is not None]
    votes = Votes(share, fmean(alphas)) if alphas else Votes(share)
    discordant = sum((r.outcomes.candidate_only or 0) + (r.outcomes.reference_only or 0) for r in results)
    return pilot._replace(
        votes=votes,
        discordant=discordant / sum(result.n_pairs for result in results),
        raters=raters.most_common(1)[0][0],
    )
