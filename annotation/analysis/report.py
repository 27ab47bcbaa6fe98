"""The one report that feeds the terminal, the pages and the export."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from annotation.analysis.cautions import cautions_of
from annotation.analysis.comparisons import GROUPS, adjust_for_families, analyse_contrasts
from annotation.analysis.file_comparisons import find_contrasts, find_yardsticks
from annotation.analysis.looks import Standing, standing_of, without_verdict
from annotation.analysis.overall_agreement import overall_agreement
from annotation.analysis.score_agreement import ScoreAgreement, agreement_with_scores
from annotation.analysis.system_results import analyse_systems
from annotation.collecting.amendments import Amended, list_amendments
from annotation.collecting.ratings import Rating, collect_ratings
from annotation.collecting.waves import PairCounts, contrasts_in, count_pairs
from annotation.contrasts import BASELINE, Contrast, Wanted
from annotation.design.cleaning import count_left_out, describe_left_out
from annotation.design.display_names import display_names, label_contrast
from annotation.design.effects import Effect, describe_effects, effects_of
from annotation.design.systems import describe_system, stored_systems
from annotation.design.treatments import describe_treatment
from annotation.models import Protocol
from annotation.publishing.preregistration import checksum_of
from annotation.questions import KINDS, yardsticks_of
from annotation.questions.question_text import describe_question
from annotation.ratings_files import RatingsFile
from annotation.result import Result, SystemResult, Yardstick
from annotation.spec import Measure
from annotation.stats.reliability import Reliability
from generation.errors import UserError
from generation.presentation.names import NO_NAMES, Names

SIMULATED = "SIMULATED"


@dataclass
class Report:
    title: str
    margin: float
    results: list[Result]
    ratings: list[Rating]
    baseline: str = BASELINE
    simulated: bool = False
    interim: bool = False
    missing_answers: int = 0
    # Only a study knows the rest; a ratings file does not.
    pair_counts: dict[str, PairCounts] = field(default_factory=dict)
    uncounted: list[tuple[Rating, str]] = field(default_factory=list)
    with_excluded: list[Result] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)  # what the names of questions and systems stand for
    standing: Standing | None = None  # of a study in waves
    amendments: list[Amended] = field(default_factory=list)
    effects: dict[str, list[Effect]] = field(default_factory=dict)  # of the steering, by contrast
    score_agreement: list[ScoreAgreement] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)  # how many sources, by reason
    preregistration: str = ""  # its SHA-256
    published_at: datetime | None = None
    names: Names = NO_NAMES
    plain_cautions: list[str] = field(default_factory=list)  # without the display names, for the data files
    # Both know these.
    contrasts: list[Contrast] = field(default_factory=list)
    systems: list[SystemResult] = field(default_factory=list)
    yardsticks: Mapping[str, Yardstick] = field(default_factory=dict)  # by question

    def caption(self, title: str) -> str:
        marks = [mark for mark, applies in ((SIMULATED, self.simulated), ("interim", self.interim)) if applies]
        return f"{title} ({', '.join(marks)})" if marks else title

    @property
    def n_answers(self) -> int:
        """A choice between two texts has a rating for each."""
        joint = {result.question for result in self.results if KINDS[result.kind].joint}
        votes = sum(rating.question in joint for rating in self.ratings)
        return len(self.ratings) - votes // 2

    @property
    def names_systems(self) -> bool:
        """False where every contrast is simply a baseline and its treatment."""
        return not self.results or any(result.names_systems for result in self.results)

    @property
    def n_annotators(self) -> int:
        return len({rating.annotator for rating in self.ratings})

    @cached_property
    def agreement(self) -> dict[str, Reliability]:
        """By question."""
        return overall_agreement(self.ratings, {system.question: system.kind for system in self.systems})

    @property
    def scope(self) -> str:
        people = "simulated annotators" if self.simulated else "annotators"
        scope = f"{self.n_answers:,} answers from {self.n_annotators:,} {people} are counted."
        return f"{scope} {describe_left_out(self.left_out)}".strip()

    @property
    def frozen_plan(self) -> str:
        if not self.preregistration:
            return ""
        return (
            f"The plan and the texts were frozen on {self.published_at:%Y-%m-%d}, before any rating. "
            f"The SHA-256 checksum of their preregistration text is {self.preregistration}."
        )

    def entry(self, result: Result) -> dict[str, Any]:
        kappas = {f"kappa_{group}": result.agreement[group].kappa for group in GROUPS}
        return (
            asdict(result)
            | kappas
            | {
                "summary": self._summary(result, result),
                "caveat": KINDS[result.kind].caveat(result) or None,
                "conclusion": result.conclusion,
            }
        )

    def as_dict(self) -> dict[str, Any]:
        return {
            "title": self.caption(self.title),
            "simulated": self.simulated,
            "interim": self.interim,
            "margin": self.margin,
            "missing_answers": self.missing_answers,
            "comparisons": [self.entry(result) for result in self.results],
            "pair_counts": {name: asdict(counts) for name, counts in self.pair_counts.items()},
            "with_excluded": [self.entry(result) for result in self.with_excluded],
            "systems": [asdict(system) for system in self.systems],
            "agreement": [{"question": question} | asdict(found) for question, found in self.agreement.items()],
            "looks": [
                {"number": look.number, "wave": look.wave, "complete": look.complete, "at": look.at.isoformat()}
                | {"comparisons": [self.entry(result) for result in look.results]}
                for look in (self.standing.looks if self.standing else [])
            ],
            "amendments": [asdict(amended) | {"at": amended.at.isoformat()} for amended in self.amendments],
            "cautions": self.plain_cautions or self.cautions,
            "steering": [{"name": name} | effect.as_dict() for name, own in self.effects.items() for effect in own],
            "score_agreement": [asdict(agreement) for agreement in self.score_agreement],
            "left_out": self.left_out,
            "preregistration_sha256": self.preregistration or None,
        }

    def sentence(self, result: Result) -> str:
        """What the data can and cannot show, and for whom, beside what the steering did."""
        return " ".join(filter(None, self.sentences(result)))

    def sentences(self, result: Result) -> tuple[str, str, str]:
        """The same in three parts, of which the last two may be empty."""
        effects = describe_effects(self.effects.get(result.name, []))
        return self._summary(result, self.shown(result)), KINDS[result.kind].caveat(result), effects

    def shown(self, result: Result) -> Result:
        """With the display names of its systems and its question."""
        reference, candidate = (self.names.of("system", name) for name in (result.reference, result.candidate))
        question = self.names.of("question", result.question)
        return replace(result, reference=reference, candidate=candidate, question=question)

    @property
    def shown_legend(self) -> list[tuple[str, str]]:
        return [
            (self.names.of("question" if place < len(self.yardsticks) else "system", name), meaning)
            for place, (name, meaning) in enumerate(self.legend)
        ]

    def _summary(self, result: Result, shown: Result) -> str:
        if not result.n_pairs:
            return "No pair has all its ratings yet."
        several = sum(other.question == result.question and other.n_pairs > 0 for other in self.results) > 1
        sentence = KINDS[result.kind].sentence(shown, self.margin, several)
        return f"{sentence} This is look {result.look}, at {result.n_pairs:,} pairs." if result.look else sentence


def study_report(protocol: Protocol) -> Report:
    standing, collected = standing_of(protocol), collect_ratings(protocol)
    contrasts, yardsticks = contrasts_in(protocol), yardsticks_of(protocol.spec, protocol.format)
    report = Report(
        title=protocol.study.title,
        margin=protocol.spec.margin,
        results=analyse_contrasts(collected.counted, contrasts, yardsticks),
        ratings=collected.counted,
        baseline=contrasts[0].reference,
        simulated=protocol.simulated,
        interim=collected.interim,
        pair_counts=count_pairs(protocol, collected.short_questionnaires),
        uncounted=collected.uncounted,
        legend=_legend(protocol),
        standing=standing,
        amendments=list_amendments(protocol),
        effects=effects_of(protocol.study),
        score_agreement=agreement_with_scores(protocol, collected.counted),
        left_out=count_left_out(protocol.study),
        preregistration=protocol.preregistration and checksum_of(protocol.preregistration),
        published_at=protocol.published_at,
        names=display_names(protocol.study),
        contrasts=contrasts,
        yardsticks=yardsticks,
        systems=analyse_systems(collected.counted, yardsticks, _system_order(contrasts)),
    )
    if collected.without_exclusions:
        report.with_excluded = analyse_contrasts(collected.without_exclusions, contrasts, yardsticks)
    changed = []
    if standing and not standing.extended:
        changed = _go_by_the_looks(report, standing, closed=protocol.state == Protocol.State.CLOSED)
    report.cautions, report.plain_cautions = (
        list(cautions_of(protocol, report.pair_counts, report.interim, standing, changed, _labels(names, contrasts)))
        for names in (report.names, NO_NAMES)
    )
    return report


def _labels(names: Names, contrasts: list[Contrast]) -> dict[str, str]:
    return {contrast.name: label_contrast(names, contrast).text for contrast in contrasts}


def _go_by_the_looks(report: Report, standing: Standing, closed: bool) -> list[tuple[Result, Result]]:
    """Puts what was recorded in place of today's figures, and returns both wherever they differ."""
    at_rest = standing.wave_finished or (closed and (standing.looked or not report.interim))
    latest, results, changed = standing.latest, [], []
    for today in report.results:
        recorded = latest.get((today.name, today.question))
        if recorded and (at_rest or today.name not in standing.going):
            results.append(replace(recorded))
            if today.n_pairs <= recorded.n_pairs and today.answers != recorded.answers:
                changed.append((recorded, today))
        else:
            results.append(without_verdict(today))
    adjust_for_families(results)
    report.results, report.with_excluded = results, list(map(without_verdict, report.with_excluded))
    report.interim = bool(standing.going) and (report.interim or not closed)
    return changed


def _system_order(contrasts: list[Contrast]) -> list[str]:
    return [system for contrast in contrasts for system in (contrast.reference, contrast.candidate)]


def _legend(protocol: Protocol) -> list[tuple[str, str]]:
    study = protocol.study.rehearsal_of or protocol.study
    legend = [(q.name, describe_question(q, protocol.words, protocol.spec.layout)) for q in protocol.spec.questions]
    if systems := [system for comparison in protocol.comparisons.all() for system in stored_systems(comparison)]:
        return legend + [(system.name, describe_system(system)) for system in dict.fromkeys(systems)]
    columns = study.spec.get("pairs", {}).get("columns", {})
    legend += [(side, f"the column “{columns[side]}”") for side in ("baseline", "treatment") if side in columns]
    if study.generates and not protocol.simulated:
        legend.append(("treatment", describe_treatment(study)))
    return legend


def file_report(
    title: str,
    file: RatingsFile,
    margin: float,
    contrasts: Wanted = "reference",
    measure: Measure = "majority",
    margins: Mapping[str, float] = {},
) -> Report:
    """`margins` gives a scale's margin in points, by question."""
    found = find_contrasts(file.ratings, file.baseline, contrasts)
    yardsticks = find_yardsticks(file.ratings, file.kinds, margin, measure, margins)
    results = analyse_contrasts(file.ratings, found, yardsticks)
    return Report(
        title,
        margin,
        [result for result in results if result.n_pairs or result.one_sided_pairs],
        file.ratings,
        file.baseline,
        file.simulated,
        missing_answers=file.missing,
        contrasts=found,
        yardsticks=yardsticks,
        systems=analyse_systems(file.ratings, yardsticks, _system_order(found)),
    )


def observed_discordance(pilot: Report) -> float:
    """Over all comparisons, on the first yes/no question."""
    if pilot.simulated:
        raise UserError("A rehearsal is no pilot: its discordance is the one that was planted.")
    rated = [result for result in pilot.results if result.kind == "yes_no" and result.n_pairs]
    if not rated:
        raise UserError("That study has no finished yes/no pairs yet, so it gives no discordance.")
    rated = [result for result in rated if result.question == rated[0].question]
    return sum((r.treatment_only or 0) + (r.baseline_only or 0) for r in rated) / sum(r.n_pairs for r in rated)
