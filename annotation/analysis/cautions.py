"""What a reader must know before trusting a study's figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from annotation.analysis.looks import Standing
from annotation.collecting.waves import PairCounts
from annotation.models import Amendment, Protocol
from annotation.questions import KINDS
from annotation.result import Result
from generation.presentation.tables import plural


def cautions_of(
    protocol: Protocol,
    counts: Mapping[str, PairCounts],
    interim: bool,
    standing: Standing | None,
    changed: Sequence[tuple[Result, Result]],
    labels: Mapping[str, str],
) -> Iterator[str]:
    """`changed` has each recorded result whose ratings have changed, with today's. `labels` is by contrast."""
    counts = {labels[name]: pairs for name, pairs in counts.items()}
    standing = standing and replace(standing, going=[labels[name] for name in standing.going])
    if protocol.state == Protocol.State.CLOSED:
        yield from _closed(protocol, counts, interim, standing)
    elif interim:
        yield _interim(protocol, standing)
    for recorded, today in changed:
        yield (
            f"{labels[recorded.name]}, {recorded.question}: the ratings have changed since look {recorded.look}, "
            f"as by an exclusion. The recorded result stands, with a difference of {_difference(recorded)} over "
            f"{plural(recorded.n_pairs, 'pair')}; today's ratings give {_difference(today)} over {today.n_pairs:,}."
        )
    for name, pairs in counts.items():
        if pairs.lacking:
            yield f"{name}: {plural(pairs.lacking, 'source')} had no text from one of the two systems, and so no pair."
    if protocol.amendments.filter(subject=Amendment.Subject.EXTENSION, results_visible=True).exists():
        yield (
            "The study was extended after its results could be seen, which was not planned. "
            "So the error rates of its intervals, verdicts and p-values no longer hold as stated."
        )


def _interim(protocol: Protocol, standing: Standing | None) -> str:
    if not standing or standing.extended:
        return (
            "Interim: only pairs with all their raters count so far. "
            "Stopping because a result looks good makes its p-value wrong."
        )
    wave, going = f"wave {standing.wave} of {protocol.spec.looks}", ", ".join(standing.going)
    if standing.wave_finished:
        return f"Interim: {wave} is finished, with no verdict yet for {going}. Open the next wave to go on."
    return f"Interim: {wave} is under way for {going}. Until it is finished, these figures carry no verdict."


def _closed(
    protocol: Protocol, counts: Mapping[str, PairCounts], interim: bool, standing: Standing | None
) -> Iterator[str]:
    if interim:
        yield "Interim: the study is closed, but someone is still answering. Wait for them, or free their seat."
    elif standing and standing.going and not standing.extended:
        yield (
            f"The study was closed in wave {standing.wave} of {protocol.spec.looks}, before a verdict for "
            f"{', '.join(standing.going)}. Their intervals allow for the looks that were taken."
        )
    planned = "raters that were planned" if protocol.spec.overlap else f"{protocol.spec.raters} planned raters"
    for name, pairs in counts.items():
        if pairs.unfinished:
            yield (
                f"{name}: {pairs.unfinished} of {pairs.planned} pairs have fewer than the {planned}. "
                "Those with any rater count as they are, because the study is closed."
            )


def _difference(result: Result) -> str:
    return f"{KINDS[result.kind].in_points(result.change[0], '+')} points"
