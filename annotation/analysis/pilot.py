"""What a study's results tell the planner of the next."""

from collections import Counter
from collections.abc import Callable, Mapping
from statistics import fmean

from annotation.analysis.comparisons import RatedPages, group_texts, rated_pairs
from annotation.analysis.report import Report, study_report
from annotation.collecting.ratings import score
from annotation.models import Protocol
from annotation.planning.brief import Pilot
from annotation.questions import KINDS, judged_as
from annotation.stats.variation import Variation, Votes, measure_variation
from generation.errors import UserError

FEWEST_PAIRS = 2


def pilots_of(protocol: Protocol) -> tuple[Pilot, ...]:
    """For each question that has enough finished pairs."""
    return pilots_in(study_report(protocol), protocol.study.name)


def read_pilots(
    protocol: Protocol, kind: str, read: Callable[[Protocol], tuple[Pilot, ...]] = pilots_of
) -> tuple[Pilot, ...]:
    """Refuses a study that says nothing about a question of this kind."""
    name = protocol.study.name
    if protocol.simulated:
        raise UserError("A rehearsal is no pilot: its variation is the one that was planted.")
    if not any(judged_as(question.kind) == kind for question in protocol.spec.questions):
        raise UserError(f'"{name}" has no {kind.replace("_", "/")} question, so it is no pilot for one.')
    if not (pilots := read(protocol)):
        raise UserError(f'"{name}" has too few finished pairs to be a pilot.')
    return pilots


def pilots_in(report: Report, name: str) -> tuple[Pilot, ...]:
    groups = group_texts(report.ratings)
    return tuple(filter(None, (_measure(report, name, question, groups) for question in report.rules)))


def _measure(report: Report, name: str, question: str, groups: Mapping[tuple[str, str], RatedPages]) -> Pilot | None:
    """From all the comparisons."""
    kind, (low, high) = judged_as(report.rules[question].kind), report.rules[question].bounds
    variations, sizes, raters = [], [], Counter[int]()
    for comparison in report.comparisons:
        rated = rated_pairs(groups[comparison.page_set.name, question], comparison, kind)
        if len(pairs := [pair for pair in rated.values() if all(pair)]) < FEWEST_PAIRS:
            continue
        sizes.append(len(pairs))
        raters.update(len(text) for pair in pairs for text in pair)
        texts = [(number, side, text) for number, pair in enumerate(pairs) for side, text in enumerate(pair)]
        scored = [
            (number, r.annotator, side, KINDS[kind].value(score(r.answer)))
            for number, side, text in texts
            for r in text
        ]
        variations.append(measure_variation(scored))
    if not sizes:
        return None
    variation = Variation(*(fmean([getattr(v, part) for v in variations], sizes) for part in vars(variations[0])))
    pilot = Pilot(name, question, kind, sum(sizes), high - low, variation)
    if kind != "yes_no":
        return pilot

    results = [result for result in report.results if result.question == question]
    share = fmean(result.reference_mean for result in results if result.reference_mean is not None)
    alphas = [alpha for result in results if (alpha := result.agreement["reference"].alpha) is not None]
    votes = Votes(share, fmean(alphas)) if alphas else Votes(share)
    discordant = sum((r.outcomes.candidate_only or 0) + (r.outcomes.reference_only or 0) for r in results)
    return pilot._replace(
        votes=votes,
        discordant=discordant / sum(result.n_pairs for result in results),
        raters=raters.most_common(1)[0][0],
    )
