"""The answer first: what a researcher would tell a colleague, and what to do next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from annotation.analysis.pilot import pilots_in
from annotation.analysis.report import Report
from annotation.analysis.second_attempt import size_attempt
from annotation.analysis.sentences import caveat_of
from annotation.collecting.progress import Progress, Stage
from annotation.design.effects import describe_effects
from annotation.models import Protocol
from annotation.reporting.tables import result_label
from annotation.stats.verdicts import Claim
from generation.presentation.tables import listed, plural

CLAIM_STATES: dict[Claim, str] = {"holds": "holds", "fails": "fails", "open": "is open"}


class ClaimFinding(NamedTuple):
    label: str
    claim: Claim
    reason: str


def claims_of(report: Report) -> list[ClaimFinding]:
    claims = report.claims.items() if report.claim else ()
    return [ClaimFinding(report.brief_labels[name], claim, report.claim_reason(name)) for name, claim in claims]


def describe_findings(report: Report) -> Iterator[str]:
    """What the data can and cannot show, and for whom. What the steering did follows a comparison's last question."""
    for name, results in report.results_of.items():
        for result in results:
            effects = describe_effects(report.effects.get(name, [])) if result is results[-1] else ""
            sentences = filter(None, [report.summary(result), caveat_of(result), effects])
            yield " ".join([f"{result_label(report, result)}:", *sentences])


def headline(report: Report) -> str:
    if not (claims := claims_of(report)):
        return "Nothing was claimed, so the figures stand alone." if report.results else "There is only one system."
    holds, fails, undecided = ([c.label for c in claims if c.claim == claim] for claim in CLAIM_STATES)
    if holds and len(holds) <= 3 and not any(" vs " in label for label in holds):
        sentence = f"{_quoted(holds)} {'are' if holds[1:] else 'is'} {report.claim}."
    elif holds:
        sentence = f"The claim holds for {_quoted(holds)}: {report.claim}."
    else:
        states = [f"{state} for {_quoted(own)}" for state, own in (("fails", fails), ("is open", undecided)) if own]
        sentence = f"The claim {', and '.join(states)}."
        if not undecided and len(reasons := {claim.reason for claim in claims}) == 1:
            sentence += f" {'Each' if fails[1:] else 'It'}{reasons.pop().removeprefix('It')}"
    return f"Interim: {sentence[0].lower()}{sentence[1:]}" if report.interim else sentence


def _quoted(labels: Sequence[str]) -> str:
    return _listed([f"“{label}”" for label in labels])


def next_step(report: Report) -> str:
    """For a study."""
    progress = report.progress
    assert progress is not None
    if report.simulated:
        return "These ratings are simulated. If the pages and figures are what you need, publish the study itself."
    if progress.stage == Stage.BETWEEN_WAVES:
        resume = "Resume the study and open" if progress.protocol.state == Protocol.State.PAUSED else "Open"
        return f"{resume} the next wave, or close the study if the money is spent."
    if progress.stage == Stage.LOOKING:
        return "Wait for this wave's look, which gives the verdicts."
    if report.pass_rate and not report.pass_rate.is_enough:
        if progress.protocol.spec.panel:
            return "Find out why most of the panel failed the checks."
        return "Pay the annotators, and find out why most of them failed the checks before you recruit more."
    if report.interim:
        return "Keep collecting. Stopping now because of these figures would make their error rates wrong."
    failed, undecided = ([c.label for c in claims_of(report) if c.claim == claim] for claim in ("fails", "open"))
    steps = ["Pay the annotators." if undecided else "Stop here, pay the annotators and download the export."]
    if not progress.protocol.spec.pay.hourly:
        steps = [] if undecided else ["Stop here, and download the export."]
    if failed:
        steps.append(f"Read the texts of {_listed(failed)} to see what went wrong.")
    if undecided:
        steps.append(f"The claim is open for {_listed(undecided)}. {_way_to_decide(report, progress)}")
    return " ".join(steps)


def _way_to_decide(report: Report, progress: Progress) -> str:
    if progress.deciding_waves and progress.deciding_waves.going_on:
        return "Report that, or reopen the study and go on with its waves."
    attempt = size_attempt(progress.protocol, pilots_in(report, progress.protocol.study.name))
    extend = f"{'resume and ' if progress.why_no_extension else ''}extend the study, which starts that attempt"
    way = extend if attempt.is_possible else "take this as a new study's pilot"
    return f"{attempt} Report it as open, or {way}."


def _listed(names: Sequence[str]) -> str:
    return plural(len(names), "comparison") if len(names) > 3 else listed(names)
