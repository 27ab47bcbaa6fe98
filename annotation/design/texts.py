"""Every text of a study, generated or imported, as it is named, trimmed and scored."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from annotation.design.comparisons import page_sets_of, systems_in
from annotation.design.display_names import display_names
from annotation.design.evaluation import evaluation_of
from annotation.design.sample import texts_of
from annotation.design.systems import name_systems, systems_of
from generation.inputs.coverage import CoverageMeter
from generation.models import Condition, Study, System, Task, Text
from generation.results.tables import condition_label
from generation.results.tradeoff import Panel, trade_off
from generation.scoring.scores import NamedSystem, Role, Scored, prompting_of, scoring_model, stored_scores, trim_text
from generation.scoring.trimming import Trimmed
from generation.spec import Trim
from generation.tasks.kinds import task_kind
from generation.tasks.scoring import score_missing
from generation.tasks.worker import Run


@dataclass(frozen=True)
class Scoring:
    """The scores so far."""

    scored: list[Scored]
    panels: list[Panel]
    texts: int
    lacking: int  # the texts that scoring would add something to
    turned_off: bool  # the meaning


def scoring_of(study: Study) -> Scoring:
    texts, scores, turned_off = all_texts(study), stored_scores(study), not scoring_model(study)
    wanted = _to_score(study, texts)

    def is_whole(text: Text, words: str) -> bool:
        score = scores.get((text.pk, words))
        return score is not None and (turned_off or bool(score.encoder) or not text.source.text)

    scored = [Scored(author, text, score) for author, text in texts if (score := scores.get((text.pk, text.text)))]
    panels = trade_off(study, scored, evaluation_of(study).trim)
    return Scoring(scored, panels, len(wanted), sum(not is_whole(*w) for w in wanted), turned_off)


def queue_scoring(study: Study, *, after_texts: bool = False) -> Task:
    return score_study.queue(study, waits_for=Task.Wait.TEXTS if after_texts else "")


@task_kind("score", Task.Priority.MEASURING)
def score_study(run: Run) -> None:
    score_missing(run, _to_score(run.study, all_texts(run.study)))


def _to_score(study: Study, texts: Iterable[tuple[NamedSystem, Text]]) -> list[tuple[Text, str]]:
    """Trimmed words are scored as well as the raw ones, since they are what annotators' answers are about."""
    rule = evaluation_of(study).trim
    trimmed = [(text, own.text) for _, text, own in try_trimming(study, rule) if own.cuts] if rule else []
    return [(text, text.text) for _, text in texts] + trimmed


def try_trimming(study: Study, rule: Collection[Trim]) -> list[tuple[NamedSystem, Text, Trimmed]]:
    prompting = prompting_of(study)
    return [(author, text, trim_text(text, rule, prompting)) for author, text in rated_texts(study)]


def all_texts(study: Study) -> list[tuple[NamedSystem, Text]]:
    """Raw, and system by system. Ready-made pairs stay in the order of their file."""
    return _texts(study, _named_systems(study), first_run_only=False)


def rated_texts(study: Study) -> list[tuple[NamedSystem, Text]]:
    """The raw texts from which pairs are drawn."""
    compared = systems_in(page_sets_of(study))
    texts = _texts(study, [named for named in _named_systems(study) if named.system in compared], first_run_only=True)
    return [(author, text) for author, text in texts if not (text.source.left_out or text.source.tuning)]


def _texts(study: Study, authors: list[NamedSystem], *, first_run_only: bool) -> list[tuple[NamedSystem, Text]]:
    by_id = {author.system.pk: author for author in authors}
    texts = texts_of([author.system for author in authors], first_run_only=first_run_only)
    if study.has_lexicon and (imported := [text for text in texts if not text.system.condition]):
        meter = CoverageMeter(study.lexicon.all_forms, study.language, study.direction)
        for text in imported:
            coverage = meter.measure(text.source.text, text.text, continues=text.system.continues)
            text.word_coverage, text.other_coverage, text.fair_coverage = coverage
    if not study.has_sources:
        texts.sort(key=lambda text: text.source.number)
    return [(by_id[text.system_id], text) for text in texts]


def _named_systems(study: Study) -> list[NamedSystem]:
    systems, evaluation, names = systems_of(study), evaluation_of(study), display_names(study)
    reference = None if study.generates else next(iter(evaluation.systems or [s.name for s in systems]), None)

    def named(system: System, name: str) -> NamedSystem:
        if condition := system.condition:
            group = f"{condition.model.name}, {condition.task}, {condition.decoding}"
            return NamedSystem(system, name, condition_label(condition, names), group, _role(condition))
        role: Role = "baseline" if name == reference else "imported"
        return NamedSystem(system, name, names.of("system", name), system.group, role)

    return list(map(named, systems, name_systems(study, systems, evaluation)))


def _role(condition: Condition) -> Role:
    if condition.is_baseline:
        return "baseline"
    return "steered" if condition.is_gated else "control"
