"""The one report that feeds the terminal, the pages and the export."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from annotation.analysis.attempts import Attempts, analyse_attempts
from annotation.analysis.cautions import cautions_of, gaps_in, unpaired_in
from annotation.analysis.columns import derived_columns, to_columns
from annotation.analysis.comparisons import analyse_comparisons
from annotation.analysis.file_comparisons import find_comparisons, find_groups
from annotation.analysis.file_rules import find_rules
from annotation.analysis.marks import MarkedComparison, agreement_on_marks, analyse_marks
from annotation.analysis.overall_agreement import overall_agreement
from annotation.analysis.recorded_looks import RecordedLook, recorded_looks
from annotation.analysis.score_agreement import ScoreAgreement, agreement_with_scores
from annotation.analysis.sentences import caveat_of, describe_attempts, explain_claim, summarise
from annotation.analysis.system_results import analyse_systems
from annotation.collecting.amendments import Amended, list_amendments
from annotation.collecting.pass_rate import PassRate, pass_rate
from annotation.collecting.progress import Progress
from annotation.collecting.ratings import Rating, collect_ratings
from annotation.collecting.waves import PairCounts, Waves, tally_pairs
from annotation.design.cleaning import count_left_out, describe_left_out
from annotation.design.comparisons import systems_in
from annotation.design.display_names import Label, brief_labels, display_names, label_comparison
from annotation.design.effects import Effect, effects_of
from annotation.design.evaluation import names_systems
from annotation.design.marked_texts import MarkedText, TextKey, marked_texts
from annotation.design.systems import describe_system
from annotation.design.treatments import describe_treatment
from annotation.models import BASELINE, Comparison, Protocol
from annotation.publishing.preregistration import checksum_of
from annotation.questions import KINDS, rules_of
from annotation.questions.claim_text import describe_claim
from annotation.questions.question_text import describe_question
from annotation.ratings_files import RatingsFile
from annotation.ratings_files.recipe import Recipe
from annotation.result import DecisionRule, Result, SystemResult, claim_from
from annotation.stats.marks import WordAgreement
from annotation.stats.reliability import Reliability
from annotation.stats.verdicts import Claim
from generation.presentation.names import NO_NAMES, Names
from generation.presentation.tables import plural

SIMULATED = "SIMULATED"


@dataclass
class Report:
    title: str
    margin: float
    results: list[Result]
    ratings: list[Rating]
    baseline: str = BASELINE
    simulated: bool = False
    missing_answers: int = 0
    # Only a study knows the rest; a ratings file does not.
    pair_counts: dict[str, PairCounts] = field(default_factory=dict)
    uncounted: list[tuple[Rating, str]] = field(default_factory=list)
    with_excluded: list[Result] = field(default_factory=list)
    attempts: dict[tuple[str, str], Attempts] = field(default_factory=dict)  # where there were several
    pass_rate: PassRate | None = None  # if attention was checked
    planted: list[str] = field(default_factory=list)  # a rehearsal's truth, in words
    cautions: list[str] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)  # what the names of questions and systems stand for
    progress: Progress | None = None
    looks: list[RecordedLook] = field(default_factory=list)
    amendments: list[Amended] = field(default_factory=list)
    effects: dict[str, list[Effect]] = field(default_factory=dict)  # of the steering, by comparison
    score_agreement: list[ScoreAgreement] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)  # how many sources, by reason
    preregistration: str = ""  # its SHA-256
    published_at: datetime | None = None
    correction: str = ""  # of the analysis since then
    names: Names = NO_NAMES
    plain_cautions: list[str] = field(default_factory=list)  # without the display names, for the data files
    # Both know these.
    comparisons: list[Comparison] = field(default_factory=list)
    groups: dict[str, str] = field(default_factory=dict)  # of each page set that has ratings
    systems: list[SystemResult] = field(default_factory=list)
    rules: Mapping[str, DecisionRule] = field(default_factory=dict)  # by question
    texts: Mapping[TextKey, MarkedText] = field(default_factory=dict)  # if words were marked

    @cached_property
    def marks(self) -> dict[tuple[str, str], MarkedComparison]:
        """By comparison and question."""
        found = analyse_marks(self.ratings, self.comparisons, list(self.mark_agreement), self.texts)
        return {(own.name, own.question): own for own in found}

    @cached_property
    def mark_agreement(self) -> dict[str, WordAgreement]:
        """For each question that asks for marks."""
        questions = [question for question, rule in self.rules.items() if rule.kind == "marks"]
        return {question: agreement_on_marks(self.ratings, question, self.texts) for question in questions}

    def caption(self, title: str) -> str:
        marks = [mark for mark, applies in ((SIMULATED, self.simulated), ("interim", self.interim)) if applies]
        return f"{title} ({', '.join(marks)})" if marks else title

    @property
    def interim(self) -> bool:
        return bool(self.progress and self.progress.interim)

    @property
    def waves(self) -> Waves | None:
        return self.progress.waves if self.progress else None

    @cached_property
    def labels(self) -> dict[str, Label]:
        """By comparison."""
        return {comparison.name: label_comparison(self.names, comparison) for comparison in self.comparisons}

    @cached_property
    def brief_labels(self) -> dict[str, str]:
        return brief_labels(self.names, self.comparisons)

    @property
    def n_answers(self) -> int:
        """A choice between two texts has a rating for each."""
        joint = {result.question for result in self.results if KINDS[result.kind].joint}
        votes = sum(rating.question in joint for rating in self.ratings)
        return len(self.ratings) - votes // 2

    @property
    def names_systems(self) -> bool:
        """False where every comparison is simply a baseline and its treatment."""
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
        people = plural(self.n_annotators, "simulated annotator" if self.simulated else "annotator")
        scope = f"{self.n_answers:,} answers from {people} are counted."
        return f"{scope} {describe_left_out(self.left_out)}".strip()

    @property
    def frozen_plan(self) -> str:
        if not self.preregistration:
            return ""
        return (
            f"The plan and the texts were frozen on {self.published_at:%Y-%m-%d}, before any rating. "
            f"The SHA-256 checksum of their preregistration text is {self.preregistration}. {self.correction}"
        ).strip()

    @property
    def claim(self) -> str:
        """What is claimed of each candidate, in words."""
        return describe_claim(self.rules, self.names)

    @cached_property
    def results_of(self) -> dict[str, list[Result]]:
        """By comparison."""
        own = defaultdict(list)
        for result in self.results:
            own[result.name].append(result)
        return dict(own)

    @property
    def claims(self) -> dict[str, Claim]:
        """By comparison."""
        return {name: claim_from(results) for name, results in self.results_of.items()}

    def claim_reason(self, comparison: str) -> str:
        return explain_claim(list(map(self.shown, self.results_of[comparison])))

    def entry(self, result: Result) -> dict[str, Any]:
        summary, caveat = self._summary(result, result), caveat_of(result)
        return to_columns(result) | derived_columns(result, summary, caveat)

    def as_dict(self) -> dict[str, Any]:
        return {
            "title": self.caption(self.title),
            "simulated": self.simulated,
            "interim": self.interim,
            "margin": self.margin,
            "missing_answers": self.missing_answers,
            "comparisons": [self.entry(result) for result in self.results],
            "claims": [{"name": name, "claim": claim} for name, claim in self.claims.items()],
            "other_attempts": [self.entry(result) for own in self.attempts.values() for result in own.others],
            "pooled": [self.entry(own.pooled) for own in self.attempts.values()],
            "attention": self.pass_rate and self.pass_rate._asdict(),
            "planted": self.planted,
            "pair_counts": {name: asdict(counts) for name, counts in self.pair_counts.items()},
            "with_excluded": [self.entry(result) for result in self.with_excluded],
            "systems": [asdict(system) for system in self.systems],
            "agreement": [{"question": question} | asdict(found) for question, found in self.agreement.items()],
            "looks": [
                {"number": look.number, "wave": look.wave, "complete": look.complete, "at": look.at.isoformat()}
                | {"comparisons": [self.entry(result) for result in results]}
                for look, results in self.looks
            ],
            "amendments": [asdict(amended) | {"at": amended.at.isoformat()} for amended in self.amendments],
            "cautions": self.plain_cautions or self.cautions,
            "steering": [{"name": name} | effect.as_dict() for name, own in self.effects.items() for effect in own],
            "score_agreement": [asdict(agreement) for agreement in self.score_agreement],
            "marks": [own.as_dict() for own in self.marks.values()],
            "mark_agreement": [{"question": question} | own._asdict() for question, own in self.mark_agreement.items()],
            "left_out": self.left_out,
            "preregistration_sha256": self.preregistration or None,
        }

    def summary(self, result: Result) -> str:
        return self._summary(result, self.shown(result))

    def shown(self, result: Result) -> Result:
        """With the display names of its systems and its question."""
        reference, candidate = (self.names.of("system", name) for name in (result.reference, result.candidate))
        question = self.names.of("question", result.question)
        return replace(result, reference=reference, candidate=candidate, question=question)

    @property
    def shown_legend(self) -> list[tuple[str, str]]:
        return [
            (self.names.of("question" if place < len(self.rules) else "system", name), meaning)
            for place, (name, meaning) in enumerate(self.legend)
        ]

    def _summary(self, result: Result, shown: Result) -> str:
        several = sum(other.question == result.question and other.is_rated for other in self.results) > 1
        sentence, attempts = summarise(shown, several=several), self.attempts.get((result.name, result.question))
        if attempts and result is attempts.standing:
            sentence += f" {describe_attempts(result, attempts.others, attempts.pooled)}"
        return sentence


def study_report(protocol: Protocol) -> Report:
    progress, comparisons, rules = Progress(protocol.study), protocol.comparisons, rules_of(protocol.spec)
    _ = progress.stage  # read before the ratings, so that someone who finishes meanwhile cannot make them look final
    collected = collect_ratings(protocol)
    rated = {rating.comparison for rating in collected.counted}
    groups = {page_set.name: page_set.group for page_set in protocol.sets if page_set.name in rated}
    looks = recorded_looks(protocol)
    found = analyse_attempts(progress, collected.counted, looks)
    report = Report(
        title=protocol.study.title,
        margin=protocol.spec.margin,
        results=found.results,
        attempts=found.attempts,
        ratings=collected.counted,
        baseline=comparisons[0].reference,
        simulated=protocol.simulated,
        pair_counts=tally_pairs(protocol, collected.short_questionnaires),
        uncounted=collected.uncounted,
        legend=_legend(protocol),
        progress=progress,
        looks=looks,
        pass_rate=pass_rate(protocol) if protocol.spec.checks_attention else None,
        planted=protocol.study.readings if protocol.simulated else [],
        amendments=list_amendments(protocol),
        effects=effects_of(protocol.study),
        score_agreement=agreement_with_scores(protocol, collected.counted),
        left_out=count_left_out(protocol.study),
        preregistration=protocol.preregistration and checksum_of(protocol.preregistration),
        published_at=protocol.published_at,
        correction=protocol.correction,
        names=display_names(protocol.study),
        comparisons=comparisons,
        groups=groups,
        rules=rules,
        systems=analyse_systems(collected.counted, rules, comparisons, groups),
        texts=marked_texts(protocol) if any(rule.kind == "marks" for rule in rules.values()) else {},
    )
    if collected.without_exclusions:
        report.with_excluded = analyse_attempts(progress, collected.without_exclusions).results
    shown, plain = {name: label.text for name, label in report.labels.items()}, {name: name for name in report.labels}
    report.cautions, report.plain_cautions = (
        list(cautions_of(progress, report.pair_counts, found.changed, labels)) for labels in (shown, plain)
    )
    return report


def _legend(protocol: Protocol) -> list[tuple[str, str]]:
    study = protocol.study.rehearsal_of or protocol.study
    legend = [(q.name, describe_question(q, protocol.words, protocol.spec.layout)) for q in protocol.spec.questions]
    if names_systems(protocol.spec, systems_in(protocol.sets)):
        named = dict.fromkeys(both for page_set in protocol.sets for both in page_set.systems.items())
        return legend + [(name, describe_system(system)) for name, system in named]
    columns = study.spec.get("pairs", {}).get("columns", {})
    legend += [(side, f"the column “{columns[side]}”") for side in ("baseline", "treatment") if side in columns]
    if study.generates and not protocol.simulated:
        legend.append(("treatment", describe_treatment(study)))
    return legend


def file_report(title: str, file: RatingsFile, recipe: Recipe) -> Report:
    found, rules = find_comparisons(file.ratings, file.baseline, recipe.contrasts), find_rules(file, recipe)
    results, groups = (
        analyse_comparisons(file.ratings, found, rules, or_unpaired=True),
        find_groups(file.ratings, rules),
    )
    return Report(
        title,
        recipe.margin,
        [result for result in results if result.is_rated or result.one_sided_pairs],
        file.ratings,
        file.baseline,
        file.simulated,
        missing_answers=file.missing,
        cautions=[*gaps_in(rules), *unpaired_in(results)] if found else [],
        comparisons=found,
        groups=groups,
        rules=rules,
        systems=analyse_systems(file.ratings, rules, found, groups),
        texts=file.texts,
    )
