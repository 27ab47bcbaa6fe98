"""The facts about a human evaluation, for the datasheet and the methods text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from django.db.models import Count

from annotation.analysis.report import Report
from annotation.collecting.waves import opened_waves
from annotation.models import Page, Protocol
from annotation.paying.roster import Entry
from annotation.planning.advice import describe_power
from annotation.planning.cost import cost_of
from annotation.planning.power_plan import TYPICAL_DISCORDANCE
from annotation.publishing.analysis_plan import describe_exclusion_rules
from annotation.publishing.preregistration import planned_waves
from annotation.questions import KINDS, judged_as
from annotation.questions.claim_text import describe_goal
from annotation.questions.question_text import describe_question
from annotation.reporting.findings import describe_findings
from annotation.result import Result
from annotation.spec import EvaluationSpec, Question
from annotation.stats.forecast import OVERLAP_RATERS
from annotation.stats.power import detection_power
from generation.presentation.tables import listed, number, percent, plural

DESCRIBED = ("Sex", "Language", "Country of residence")


@dataclass(frozen=True)
class Criterion:
    """A question, as the datasheet asks about it."""

    name: str
    shown: str
    relative: bool
    instrument: str
    aggregation: str
    test: str


@dataclass(frozen=True)
class EvaluationFacts:
    """A figure that is a string is ready to print, and empty when there is nothing to say."""

    protocol: Protocol
    spec: EvaluationSpec
    report: Report
    comparisons: int
    pairs: int
    identical: int
    unfinished: int
    pages: int  # these two are of the waves that were opened
    questionnaires: int
    raters: str
    exclusion_rules: list[str]
    annotators: int
    excluded: int
    screened_out: int
    exclusions: list[tuple[str, int]]
    answers: int
    median_minutes: str
    hourly: str
    reward: str
    margin_points: str
    fewest_pairs: int  # that a comparison was planned to have, before any extension
    power: str
    claim_power: str  # in words
    discordance: str
    kinds: set[str]
    questions: list[str]
    criteria: list[Criterion]
    kappas: str
    treatment: str
    findings: list[str]
    demographics: str


def gather_facts(protocol: Protocol, report: Report, roster: Sequence[Entry]) -> EvaluationFacts:
    spec, cost = protocol.spec, cost_of(protocol)
    counted = [entry for entry in roster if entry.standing == "counted"]
    excluded = [entry for entry in roster if entry.standing == "excluded"]
    minutes = [entry.minutes for entry in counted if entry.minutes is not None]
    fewest, opened = _fewest_planned(protocol, report), _opened_questionnaires(protocol)
    discordance = max(TYPICAL_DISCORDANCE, spec.margin)
    return EvaluationFacts(
        protocol=protocol,
        spec=spec,
        report=report,
        comparisons=len(report.pair_counts),
        pairs=sum(counts.planned for counts in report.pair_counts.values()),
        identical=sum(counts.identical for counts in report.pair_counts.values()),
        unfinished=sum(counts.unfinished for counts in report.pair_counts.values()),
        pages=Page.objects.filter(questionnaire__in=opened, withdrawn_by=None).count(),
        questionnaires=len(opened),
        raters=_raters(spec, fewest),
        exclusion_rules=list(describe_exclusion_rules(spec)),
        annotators=report.n_annotators,
        excluded=len(excluded),
        screened_out=sum(entry.standing == "screened out" for entry in roster),
        exclusions=Counter(entry.annotator.exclusion for entry in excluded).most_common(),
        answers=report.n_answers,
        median_minutes=number(median(minutes), 1) if minutes else "",
        hourly=cost.money(spec.pay.hourly),
        reward=cost.money(cost.reward / 100),
        margin_points=f"{100 * spec.margin:g}",
        fewest_pairs=fewest,
        power=percent(detection_power(fewest, discordance, spec.margin)),
        claim_power=describe_power(spec, fewest),
        discordance=percent(discordance),
        kinds={judged_as(question.kind) for question in spec.questions},
        questions=[describe_question(question, protocol.words, spec.layout) for question in spec.questions],
        criteria=[_criterion(question, protocol, report) for question in spec.questions],
        kappas=_kappas(report),
        treatment=dict(report.legend).get("treatment", "") if protocol.study.generates else "",
        findings=list(describe_findings(report)),
        demographics=_demographics([entry.annotator.demographics for entry in counted]),
    )


def _opened_questionnaires(protocol: Protocol) -> list[int]:
    opened = opened_waves(protocol).items()
    needed = {(c.page_set_id, wave) for c in protocol.comparisons for wave, names in opened if c.name in names}
    dealt = protocol.questionnaires.values_list("id", "page_set", "wave")
    return [key for key, page_set, wave in dealt if (page_set, wave) in needed]


def _fewest_planned(protocol: Protocol, report: Report) -> int:
    later = protocol.questionnaires.filter(wave__gt=planned_waves(protocol))
    added = dict(later.values_list("page_set").annotate(Count("pages")).order_by())
    return max(
        1, min(report.pair_counts[c.name].in_all_waves - added.get(c.page_set_id, 0) for c in report.comparisons)
    )


def _criterion(question: Question, protocol: Protocol, report: Report) -> Criterion:
    kind = KINDS[question.kind]
    instrument = f"{kind.widget}, {kind.describe_answers(question, protocol.words)}"
    rule = report.rules[question.name]
    told, shown = kind.method(rule), report.names.of("question", question.name)
    return Criterion(
        question.name, shown, kind.joint, instrument, told.aggregation, f"{told.test}; {describe_goal(rule)}"
    )


def _raters(spec: EvaluationSpec, fewest: int) -> str:
    page = "pair" if spec.layout == "pairs" else "page"
    raters = f"{plural(spec.raters, 'annotator')} for each {page}"
    if not spec.overlap:
        return raters
    overlap = plural(min(spec.overlap, fewest), f"randomly drawn {page}")
    return f"{raters}, and {OVERLAP_RATERS} for {overlap} of each comparison, to measure agreement"


def _kappas(report: Report) -> str:
    """Each question's range, and what it is a range of."""
    ranges, gaps = [], False
    for question in report.rules:
        kappas = _kappas_of([result for result in report.results if result.question == question])
        known = [kappa for kappa in kappas if kappa is not None]
        gaps |= None in kappas
        asked = f" for {report.names.of('question', question)}" if len(report.rules) > 1 else ""
        if known:
            low, high = number(min(known)), number(max(known))
            ranges.append((low if low == high else f"between {low} and {high}") + asked)
    defined = ", where it was defined" if gaps else ""
    return (
        f"{listed(ranges)}, computed for each system within each comparison and not pooled{defined}" if ranges else ""
    )


def _kappas_of(results: Sequence[Result]) -> list[float | None]:
    return [result.agreement[side].kappa for result in results for side in ("reference", "candidate")]


def _demographics(people: list[dict[str, str]]) -> str:
    parts = []
    if ages := [int(person["Age"]) for person in people if person.get("Age", "").isdecimal()]:
        parts.append(f"median age {median(ages):g} (n = {len(ages)})")
    for name in DESCRIBED:
        if counts := Counter(person[name] for person in people if name in person):
            parts.append(f"{name.lower()}: " + ", ".join(f"{value} {count}" for value, count in counts.most_common()))
    return "; ".join(parts)
