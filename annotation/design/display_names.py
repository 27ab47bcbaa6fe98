"""Display names, which a researcher may set at any time, since they change no data and no plan."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.db import transaction

from annotation.design.comparisons import comparisons_in, page_sets_of
from annotation.design.evaluation import evaluation_of
from annotation.models import VERSUS, Comparison, PageSet, Protocol, log_event
from generation.errors import UserError, suggest
from generation.models import Study, System
from generation.presentation.names import NAMED, Named, Names
from generation.presentation.tables import printable

MAX_LENGTH = 80


class Label(NamedTuple):
    text: str
    short: str  # within its groups
    groups: tuple[tuple[str, str], ...] = ()


def display_names(study: Study) -> Names:
    study = study.rehearsal_of or study
    systems = study.display_names.get("system", {})
    if not (systems and study.generates):
        return Names(study.display_names)
    named, several_variants = {}, len(study.generation.variants) > 1
    for comparison in comparisons_in(page_sets_of(study)):
        for name, system in nameable_systems(comparison):
            if (condition := system.condition) and name in systems:
                variant = f" ({condition.variant})" if condition.strength and several_variants else ""
                named[condition.id] = systems[name] + variant
    return Names(study.display_names, named)


def nameable_systems(comparison: Comparison) -> list[tuple[str, System]]:
    """In the paper's design every candidate is "ugld", so it goes by the short name of its comparison."""
    is_treatment = comparison.page_set.model and comparison.candidate in ("ugld", "treatment")
    candidate = comparison.short_name if is_treatment else comparison.candidate
    return [(comparison.reference, comparison.reference_system), (candidate, comparison.candidate_system)]


def label_comparison(names: Names, comparison: Comparison) -> Label:
    """One that has no display name is told by those of its model, its task and its systems."""
    short = names.of("system", comparison.short_name)
    if comparison.short_name == comparison.candidate + VERSUS + comparison.reference:
        short = names.of("system", comparison.candidate) + VERSUS + names.of("system", comparison.reference)
    if comparison.page_set.model:
        label = _within_task(names, comparison.page_set, comparison.name, comparison.short_name, short)
    else:
        name = short if comparison.name == comparison.short_name else comparison.name
        label = Label(name, name)
    if own := names.given.get("comparison", {}).get(comparison.name):
        return label._replace(text=own, short=own)
    return label


def brief_labels(names: Names, comparisons: Iterable[Comparison]) -> dict[str, str]:
    """By name, for a page of the study: without the model and the task, if all comparisons share those."""
    labels = {comparison.name: label_comparison(names, comparison) for comparison in comparisons}
    is_one_group = len({label.groups for label in labels.values()}) == 1
    return {name: label.short if is_one_group else label.text for name, label in labels.items()}


def comparison_labels(protocol: Protocol) -> dict[str, str]:
    return brief_labels(display_names(protocol.study), protocol.comparisons)


def page_set_labels(protocol: Protocol) -> dict[int, str]:
    """By id. A set of one comparison is called what that is."""
    labels = comparison_labels(protocol)
    return {own.pk: own.name if own.comparisons[1:] else labels[own.comparisons[0].name] for own in protocol.sets}


def label_system(names: Names, system: str, page_set: PageSet | None) -> Label:
    """Where there are several groups, a system's own figures are named after its group, which `page_set` is of."""
    shown = names.of("system", system)
    if not page_set:
        return Label(shown, shown)
    if page_set.model:
        return _within_task(names, page_set, f"{page_set.group}: {system}", system, shown)
    comparison = names.of("comparison", page_set.group)
    return Label(f"{comparison}: {shown}", shown, (("Comparison", comparison),))


def _within_task(names: Names, page_set: PageSet, name: str, short: str, shown: str) -> Label:
    """The whole `name` stands as it is, unless one of its parts has a display name."""
    groups = names.groups(page_set.model, page_set.task)
    parts = [*(part for _, part in groups), shown]
    return Label(name if parts == [page_set.model, page_set.task, short] else ", ".join(parts), shown, groups)


def nameable(study: Study) -> dict[Named, list[str]]:
    comparisons = comparisons_in(page_sets_of(study))
    systems = [name for c in comparisons for name, _ in (*c.systems, *nameable_systems(c))]
    found: dict[Named, list[str]] = {
        "system": systems + [system.name for system in study.imported_systems],
        "comparison": [comparison.name for comparison in comparisons],
        "model": [model.name for model in study.language_models.all()],
        "task": list(study.generation.tasks) if study.generates else [],
        "question": [question.name for question in evaluation_of(study).questions],
    }
    return {what: list(dict.fromkeys(found[what])) for what in NAMED}


@transaction.atomic
def set_names(study: Study, changes: Mapping[Named, Mapping[str, str]], actor: str) -> None:
    """An empty display name brings back the study's own. What is not among the changes stays."""
    if study.simulated:
        raise UserError("A rehearsal shows the names of the study that it copies. Set them there.")
    stored, known = study.locked().display_names, nameable(study)
    given: dict[str, dict[str, str]] = {}
    for what in NAMED:
        wanted = {name: _tidied(what, name, shown, known[what]) for name, shown in changes.get(what, {}).items()}
        own = {name: shown for name, shown in (stored.get(what, {}) | wanted).items() if shown not in ("", name)}
        _check_distinct(what, {name: own.get(name, name) for name in known[what]})
        given |= {what: own} if own else {}
    study.display_names = given
    if given != stored:
        study.save(update_fields=["display_names"])
        log_event(study, actor, "Changed the display names")


def choose_example(study: Study, number: int | None, actor: str) -> None:
    """The source of the example table. Without a number, the rule chooses."""
    if number is not None and not study.generates:
        raise UserError("This study generates no texts, so it has no example table.")
    if number is not None and not 0 < number <= (count := study.sources.count()):
        raise UserError(f"There is no source {number}; they are numbered from 1 to {count}.")
    if number != study.example_source:
        study.example_source = number
        study.save(update_fields=["example_source"])
        log_event(study, actor, f"Chose source {number} as the example" if number else "Unset the example")


def _tidied(what: Named, name: str, shown: str, known: list[str]) -> str:
    if name not in known:
        raise UserError(f'This study has no {what} "{name}". {suggest(name, known)}')
    if len(shown := printable(" ".join(shown.split()))) > MAX_LENGTH:
        raise UserError(f'The display name of "{name}" is too long: give at most {MAX_LENGTH} characters.')
    return shown


def _check_distinct(what: Named, shown: Mapping[str, str]) -> None:
    seen: dict[str, str] = {}
    for name, text in shown.items():
        if (other := seen.setdefault(text, name)) != name:
            raise UserError(f'The {what}s "{other}" and "{name}" would both be shown as "{text}". Change one.')
