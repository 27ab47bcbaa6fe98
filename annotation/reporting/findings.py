"""The answer first: for each question, what a researcher would tell a colleague, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

from annotation.analysis.pilot import pilots_in
from annotation.analysis.report import Report
from annotation.analysis.second_attempt import size_attempt
from annotation.collecting.progress import Progress, Stage
from annotation.models import Protocol
from annotation.questions import KINDS
from annotation.questions.base import QuestionKind, verdict_cell
from annotation.reporting.marks import describe_agreement, describe_marked
from annotation.reporting.tables import comparison_label, system_label
from annotation.result import Estimate, Result, SystemResult
from annotation.stats.reliability import Reliability
from annotation.stats.verdicts import Claim
from generation.presentation.tables import Cell, number, plural, with_interval

CLAIM_STATES: dict[Claim, str] = {"holds": "it holds", "fails": "it fails", "open": "it is open"}


class Bar(NamedTuple):
    """An estimate and its interval. Places are in hundredths of the width, and ready to print."""

    figure: str
    value: str
    low: str
    high: str
    zero: str = ""
    margin: str = ""


@dataclass(frozen=True)
class Finding:
    result: Result
    label: str
    bar: Bar | None
    sentence: str
    caveat: str
    steering: str
    marks: str

    @property
    def verdict(self) -> Cell:
        return verdict_cell(self.result.verdict)

    @property
    def ratings_query(self) -> str:
        return ratings_query(self.result)


@dataclass(frozen=True)
class Answer:
    """On one question."""

    question: str
    title: str
    wording: str
    findings: list[Finding]
    quantity: str
    systems: list[tuple[str, Bar]]
    agreement: str

    @property
    def has_margin(self) -> bool:
        return any(finding.bar and finding.bar.margin for finding in self.findings)


class ClaimFinding(NamedTuple):
    label: str
    claim: Claim
    reason: str


def findings_of(report: Report) -> dict[str, Any]:
    """What components/answers.html shows."""
    return {"claims": claims_of(report), "answers": answers_of(report)}


def claims_of(report: Report) -> list[ClaimFinding]:
    claims = report.claims.items() if report.claim else ()
    return [ClaimFinding(report.labels[name].text, claim, report.claim_reason(name)) for name, claim in claims]


def answers_of(report: Report) -> list[Answer]:
    kinds = {result.question: result.kind for result in report.results} | {s.question: s.kind for s in report.systems}
    answers = []
    for question, kind in ((question, KINDS[name]) for question, name in kinds.items()):
        results = [result for result in report.results if result.question == question]
        systems = [system for system in report.systems if system.question == question and report.names_systems]
        on_words = describe_agreement(report.mark_agreement.get(question))
        answers.append(
            Answer(
                question,
                report.names.of("question", question),
                dict(report.legend).get(question, ""),
                _findings(report, results, kind),
                kind.quantity,
                _system_bars(report, systems, kind),
                f"{_agreement(report.agreement.get(question), kind)} {on_words}".strip(),
            )
        )
    return answers


def ratings_query(result: Result) -> str:
    """Asks the page of pairs for the ratings that a result rests on. A pooled one rests on all."""
    query: dict[str, object] = {"comparison": result.name, "question": result.question}
    if result.look:
        query["look"] = result.look.number
    elif result.attempt:
        query["attempt"] = result.attempt
    return urlencode(query)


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
    return plural(len(names), "comparison") if len(names) > 3 else " and ".join(names)


def _findings(report: Report, results: Sequence[Result], kind: QuestionKind) -> list[Finding]:
    """The bars share one axis, which has room for no change and for the margin."""
    margins = [result.rule.threshold for result in results]
    axis = _axis([0, *margins, *(value for result in results for value in result.difference.estimate)])
    findings = []
    for result, margin in zip(results, margins, strict=True):
        bar = None
        if result.is_rated:
            bar = _bar(result.difference.estimate, axis, kind, "+")._replace(
                zero=_place(0, axis), margin=_place(margin, axis)
            )
        label, marks = comparison_label(report, result), describe_marked(report, result)
        findings.append(Finding(result, label, bar, *report.sentences(result), marks))
    return findings


def _system_bars(report: Report, systems: Sequence[SystemResult], kind: QuestionKind) -> list[tuple[str, Bar]]:
    estimates = [Estimate(system.mean, system.ci_low, system.ci_high) for system in systems]
    axis = _axis([value for estimate in estimates for value in estimate])
    return [(system_label(report, s.name), _bar(own, axis, kind)) for s, own in zip(systems, estimates, strict=True)]


def _axis(values: Sequence[float | None]) -> tuple[float, float]:
    known = [value for value in values if value is not None] or [0]
    room = 0.04 * (max(known) - min(known)) or 1
    return min(known) - room, max(known) + room


def _bar(estimate: Estimate, axis: tuple[float, float], kind: QuestionKind, sign: str = "") -> Bar:
    figure = with_interval(*(kind.in_points(value, sign) for value in estimate))
    return Bar(figure, *(_place(value, axis) for value in estimate))


def _place(value: float | None, axis: tuple[float, float]) -> str:
    return "" if value is None else f"{100 * (value - axis[0]) / (axis[1] - axis[0]):.1f}"


def _agreement(found: Reliability | None, kind: QuestionKind) -> str:
    if found is None:
        return ""
    alpha = found.alpha_nominal if kind.level == "nominal" else found.alpha_interval
    if alpha is None:
        return f"Agreement between raters is undefined: {found.undefined}." if found.undefined else ""
    form = "" if kind.level == "nominal" else "interval "
    texts = f"{plural(found.texts, 'text')} rated twice or more"
    return f"Agreement between raters: Krippendorff's {form}α = {number(alpha)}, over {texts}."
