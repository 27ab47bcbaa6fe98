"""What a reader must know before trusting a study's figures."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from annotation.collecting.pass_rate import explain_pause, pass_rate
from annotation.collecting.progress import Progress, Stage
from annotation.collecting.waves import PairCounts
from annotation.models import Protocol
from annotation.questions import KINDS
from annotation.result import DecisionRule, Result
from annotation.spec import good_answer
from generation.presentation.tables import plural


def cautions_of(
    progress: Progress,
    counts: Mapping[str, PairCounts],
    changed: Sequence[tuple[Result, Result]],
    labels: Mapping[str, str],
) -> Iterator[str]:
    """`changed` has each recorded result whose ratings have changed, with today's. `labels` is by comparison."""
    protocol, counts = progress.protocol, {labels[name]: pairs for name, pairs in counts.items()}
    going_on = ", ".join(labels[name] for name in progress.waves.going_on) if progress.waves else ""
    if caution := _stage(progress, going_on):
        yield caution
    if progress.closed or protocol.questionnaires.filter(counts_short=True).exists():
        yield from _short_of_raters(protocol, counts)
    for recorded, today in changed:
        look = recorded.look and recorded.look.number
        yield (
            f"{labels[recorded.name]}, {recorded.question}: the ratings have changed since look {look}, "
            f"as by an exclusion. The recorded result stands, with a difference of {_difference(recorded)} over "
            f"{plural(recorded.n_pairs, 'pair')}; today's ratings give {_difference(today)} over {today.n_pairs:,}."
        )
    for name, pairs in counts.items():
        if pairs.lacking:
            yield f"{name}: {plural(pairs.lacking, 'source')} had no text from one of the two systems, and so no pair."
    if protocol.questionnaires.filter(attempt__gt=1).exists():
        yield (
            "The study was extended after its figures could be seen. The new pairs are a further attempt, with a "
            "verdict of their own and a chance of their own to err. Report every attempt."
        )
    if not protocol.spec.checks_attention:
        yield "Attention was not checked. Raters who do not read make any two systems look alike."
    elif not (rate := pass_rate(protocol)).is_enough:
        yield f"{explain_pause(protocol) or rate} Until half have passed, no verdict but “worse” is given."


def gaps_in(rules: Mapping[str, DecisionRule]) -> Iterator[str]:
    """What a ratings file does not tell."""
    for question, rule in rules.items():
        if rule.goal != "describe" and not rule.good:
            high, low = (shlex.quote(f"{question}={good_answer(rule.kind, good)}") for good in ("high", "low"))
            yield f"“{question}” gets no verdict until you say which answer is good: --good {high} or --good {low}."
        if rule.goal != "describe" and not rule.margin:
            yield f"All answers to “{question}” are the same, so it has no margin until you give its ends with --range."


def unpaired_in(results: Sequence[Result]) -> Iterator[str]:
    if few := next((result for result in results if 0 < result.n_pairs < result.one_sided_pairs), None):
        yield (
            f"{few.name}: the result rests on the {plural(few.n_pairs, 'item')} that both systems have. "
            f"{few.one_sided_pairs:,} more have only one system's ratings, and are left out."
        )
    if names := list(dict.fromkeys(result.name for result in results if result.unpaired)):
        yield (
            f"No item is shared between the systems of {', '.join(names[:5])}{', …' * (len(names) > 5)}, so they are "
            "compared unpaired. A difference may then come from their items. If they do share items, check which "
            "column names those."
        )


def _stage(progress: Progress, going_on: str) -> str:
    waves = progress.deciding_waves
    match progress.stage:
        case Stage.LOOKING:
            return f"Interim: {waves} has ended, but its look is not recorded yet. {progress.look_follows}"
        case Stage.BETWEEN_WAVES:
            return f"Interim: {waves} is finished, with the claim open for {going_on}. Open the next wave to go on."
        case Stage.COLLECTING if progress.closed:
            return "Interim: the study is closed, but someone is still answering. Wait for them, or free their seat."
        case Stage.COLLECTING if waves:
            return f"Interim: {waves} is under way for {going_on}. Until it is finished, no new verdict is given."
        case Stage.COLLECTING:
            return (
                "Interim: while the study runs, a pair waits for all its raters before it counts. "
                "Stopping because a result looks good makes its p-value wrong."
            )
    if waves and going_on:
        return (
            f"The study was closed in {waves}, with the claim still open for {going_on}. "
            "Their intervals allow for the looks that were taken."
        )
    return ""


def _short_of_raters(protocol: Protocol, counts: Mapping[str, PairCounts]) -> Iterator[str]:
    planned = "raters that were planned" if protocol.spec.overlap else f"{protocol.spec.raters} planned raters"
    counted = "count as they are, because the study is closed"
    if protocol.state != Protocol.State.CLOSED:
        counted = "when the study was closed count as they are"
    for name, pairs in counts.items():
        if pairs.unfinished:
            yield (
                f"{name}: {pairs.unfinished} of {pairs.planned} pairs have fewer than the {planned}. "
                f"Those with any rater {counted}."
            )


def _difference(result: Result) -> str:
    return f"{KINDS[result.kind].in_points(result.difference.estimate.value, '+')} points"
