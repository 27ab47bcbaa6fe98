"""Every text of a study, generated or imported, and having a worker score them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from annotation.design.display_names import display_names
from annotation.design.systems import Cell, conditions_of, continues_its_source, list_systems, meetings_of, offer_of
from annotation.design.treatments import evaluation_of
from generation.inputs.words import WordMatcher
from generation.models import Condition, ImportedText, Output, Study, Task
from generation.results.tables import condition_label
from generation.results.tradeoff import Panel, trade_off
from generation.scoring.scores import Author, Role, Scored, Written, prompting_of, scoring_model, stored_scores
from generation.scoring.trimming import trim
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
    texts, scores, turned_off = list(all_texts(study)), stored_scores(study), not scoring_model(study)

    def is_whole(text: Written) -> bool:
        score = scores.get(text.key)
        return score is not None and (turned_off or bool(score.encoder) or not text.source)

    scored = [Scored(text, score) for text in texts if (score := scores.get(text.key))]
    texts += _trimmed_texts(study)
    return Scoring(scored, trade_off(study, scored), len(texts), sum(not is_whole(text) for text in texts), turned_off)


def queue_scoring(study: Study, *, after_texts: bool = False) -> Task:
    return score_study.queue(study, waits_for=Task.Wait.TEXTS if after_texts else "")


@task_kind("score", Task.Priority.MEASURING)
def score_study(run: Run) -> None:
    score_missing(run, [*all_texts(run.study), *_trimmed_texts(run.study)])


def _trimmed_texts(study: Study) -> Iterator[Written]:
    """They are scored as well as the raw ones, since they are what annotators' answers are about."""
    rule, prompting = evaluation_of(study).trim, prompting_of(study)
    for text in rated_texts(study) if rule else ():
        trimmed = trim(text.source, text.text, rule, prompting, continues=text.author.continues)
        if trimmed.cuts:
            yield text._replace(text=trimmed.text)


def all_texts(study: Study) -> Iterator[Written]:
    """Raw, and system by system."""
    return _texts(study, _authors(study).values(), first_run_only=False)


def rated_texts(study: Study) -> Iterator[Written]:
    """The raw texts from which pairs are drawn."""
    if not study.has_sources:
        return all_texts(study)
    meetings = meetings_of(study)
    met = {system.cell or system.name for meeting in meetings for system in (meeting.reference, meeting.candidate)}
    authors = [author for key, author in _authors(study).items() if key in met]
    withheld = set(study.sources.exclude(left_out="", tuning=False).values_list("number", flat=True))
    return (text for text in _texts(study, authors, first_run_only=True) if text.number not in withheld)


def _authors(study: Study) -> dict[Cell | str, Author]:
    """By their cell of the grid, or by their name if they have none."""
    offer, evaluation, conditions = offer_of(study), evaluation_of(study), conditions_of(study)
    reference = None if study.generates else next(iter(evaluation.systems or offer.imported), None)
    authors: dict[Cell | str, Author] = {}
    names = display_names(study)
    for system in list_systems(offer, evaluation):
        continues = continues_its_source(study, system)
        if cell := system.cell:
            condition, group = conditions[cell], f"{cell.model}, {cell.task}, {cell.decoding}"
            label = condition_label(condition, names)
            authors[cell] = Author(system.name, label, group, _role(condition), continues, condition)
        else:
            role: Role = "baseline" if system.name == reference else "imported"
            authors[system.name] = Author(system.name, names.of("system", system.name), "", role, continues)
    return authors


def _role(condition: Condition) -> Role:
    if condition.is_baseline:
        return "baseline"
    return "steered" if condition.is_gated else "control"


def _texts(study: Study, authors: Iterable[Author], *, first_run_only: bool) -> Iterator[Written]:
    sources = {key: (number, text) for key, number, text in study.sources.values_list("id", "number", "text")}
    words = WordMatcher(study.lexicon.all_forms) if study.has_lexicon and study.imported_systems.exists() else None
    for author in authors:
        if author.condition:
            outputs = Output.objects.filter(condition=author.condition).order_by("source", "run")
            outputs = outputs.filter(run=1) if first_run_only else outputs
            rows = outputs.values_list("source", "text", "run", "finish_reason", "word_coverage")
            for source, text, run, reason, coverage in rows:
                yield Written(author, *sources[source], text, run, reason == "length", coverage)
        else:
            imported = ImportedText.objects.filter(system__study=study, system__name=author.name).order_by("source")
            for source, text in imported.values_list("source", "text"):
                coverage = words.coverage(text) if words else None
                yield Written(author, *sources[source], text, word_coverage=coverage)
    for number, pair in enumerate(study.imported_pairs.all(), 1):
        yield Written(Author("baseline", "baseline", pair.comparison, "baseline"), number, pair.source, pair.baseline)
        treatment = Author("treatment", "treatment", pair.comparison, "imported")
        yield Written(treatment, number, pair.source, pair.treatment)
