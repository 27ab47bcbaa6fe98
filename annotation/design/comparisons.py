"""Which systems meet which, what each comparison is called, and which comparisons share their pages."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from annotation.design.evaluation import evaluation_of, names_systems
from annotation.design.systems import name_systems, names_within_task, systems_of
from annotation.design.treatments import choose_treatments, describe_treatment
from annotation.models import BASELINE, VERSUS, Comparison, PageSet
from annotation.spec import MAX_TOGETHER, SOURCE, Contrasts, EvaluationSpec
from generation.errors import UserError, suggest
from generation.models import PROMPT_CONTROL, Study, System
from generation.presentation.messages import FileOnly, Message
from generation.presentation.names import Names

MOST_LISTED = 6
MAX_COMPARISONS = 1_000


class _Home(NamedTuple):
    """A model and a task. Both are empty for a study that has only one group of systems."""

    model: str = ""
    task: str = ""

    @property
    def name(self) -> str:
        return "-".join(filter(None, self))


def page_sets_of(study: Study) -> list[PageSet]:
    """Once published, those that were published: in a grid that has grown since, a name may mean another system."""
    published = list(PageSet.objects.filter(protocol__study=study))
    return published or plan_page_sets(study, systems_of(study), evaluation_of(study))


def comparisons_in(page_sets: Iterable[PageSet]) -> list[Comparison]:
    return [comparison for page_set in page_sets for comparison in page_set.comparisons]


def systems_in(page_sets: Iterable[PageSet]) -> list[System]:
    return list({system.key: system for page_set in page_sets for system in page_set.systems.values()}.values())


def plan_page_sets(study: Study, systems: Sequence[System], evaluation: EvaluationSpec) -> list[PageSet]:
    """Unsaved, each with its comparisons. The study and its systems need not be stored yet."""
    if not study.has_sources:
        return _ready_made(systems, evaluation)
    if names_systems(evaluation, systems):
        return _named(study, systems, evaluation)
    return _treatments_and_baselines(study, systems, evaluation)


def match_up(systems: Sequence[str], contrasts: Contrasts) -> list[tuple[str, str]]:
    """Each as reference and candidate. The first system is the reference."""
    if contrasts == "reference":
        return [(systems[0], other) for other in systems[1:]]
    if contrasts == "all":
        return list(combinations(systems, 2))
    return [(reference, candidate) for reference, candidate in contrasts if {reference, candidate} <= set(systems)]


def name_comparisons(groups: Mapping[str, Sequence[tuple[str, str]]], remedy: str) -> dict[str, list[Comparison]]:
    """By group, from its match-ups. A name says no more than it takes to tell the comparisons apart."""
    check_comparison_count(sum(map(len, groups.values())), remedy)
    named = defaultdict(list)
    for group, match_ups in groups.items():
        one_reference = len({reference for reference, _ in match_ups}) == 1
        for reference, candidate in match_ups:
            name = short = candidate if one_reference else f"{candidate}{VERSUS}{reference}"
            if group and len(match_ups) == 1:
                name = group
            elif group and len(groups) > 1:
                name = f"{group}: {short}"
            named[group].append(Comparison(name=name, short_name=short, reference=reference, candidate=candidate))
    return named


def check_comparison_count(count: int, remedy: str) -> None:
    if count > MAX_COMPARISONS:
        raise UserError(f"That makes {count:,} comparisons; the limit is {MAX_COMPARISONS:,}. {remedy}")


def describe_design(study: Study) -> list[str]:
    """The names of a study's systems, and what people will compare, in sentences."""
    if not study.has_sources:
        return []
    systems, evaluation = systems_of(study), evaluation_of(study)
    names = f"The systems are {', '.join(name_systems(study, systems, evaluation))}."
    if not names_systems(evaluation, systems):
        return [names, f"People will rate {describe_treatment(study)}."]
    comparisons = comparisons_in(page_sets_of(study))
    shown_as = partial(Names(study.display_names).of, "system")
    distinct = dict.fromkeys(f"{shown_as(own.candidate)} with {shown_as(own.reference)}" for own in comparisons)
    met = "; ".join(distinct) if len(distinct) <= MOST_LISTED else f"{len(distinct):,} pairs of systems"
    groups = len(comparisons) // len(distinct)
    within = f", for each of {groups} models and tasks" if groups > 1 else ""
    shown = "together on one page" if evaluation.layout == "together" else "in pairs"
    return [names, f"People will compare {met}{within}, shown {shown}."]


def _filled(page_set: PageSet, comparisons: list[Comparison], systems: Mapping[str, System]) -> PageSet:
    page_set.comparisons = comparisons
    for comparison in comparisons:
        comparison.page_set = page_set
        comparison.reference_system = systems[comparison.reference]
        comparison.candidate_system = systems[comparison.candidate]
    return page_set


def _ready_made(systems: Sequence[System], evaluation: EvaluationSpec) -> list[PageSet]:
    if evaluation.names_systems:
        raise UserError(
            "Pairs are compared as they come, two on a page. To choose systems, contrasts or a layout, "
            "give the sources and each system's texts instead."
        )
    groups = defaultdict[str, dict[str, System]](dict)
    for system in systems:
        groups[system.group][system.name] = system
    return [
        _filled(
            PageSet(name=name, group=name),
            [Comparison(name=name, short_name=name, reference=BASELINE, candidate="treatment")],
            sides,
        )
        for name, sides in groups.items()
    ]


def _treatments_and_baselines(study: Study, systems: Sequence[System], evaluation: EvaluationSpec) -> list[PageSet]:
    by_key, page_sets = {system.key: system for system in systems}, []
    treatments = choose_treatments(evaluation, study.generation, _models(systems))
    check_comparison_count(len(treatments), "Rate fewer strengths, tasks or models.")
    for cell, short in treatments.items():
        name, candidate = f"{cell.model}-{cell.task}-{short}", "treatment" if cell.variant == PROMPT_CONTROL else "ugld"
        comparison = Comparison(name=name, short_name=short, reference=BASELINE, candidate=candidate)
        page_set = PageSet(name=name, group=name, model=cell.model, task=cell.task)
        page_sets.append(_filled(page_set, [comparison], {BASELINE: by_key[cell.baseline], candidate: by_key[cell]}))
    return page_sets


def _named(study: Study, systems: Sequence[System], evaluation: EvaluationSpec) -> list[PageSet]:
    if evaluation.comparisons:
        reason = Message(
            "The chosen conditions",
            FileOnly(" (in a study file: comparisons)"),
            " are set against their baselines only. Under Set up, drop that choice, and name the systems instead.",
        )
        raise UserError(reason, "evaluation.comparisons")
    groups = _groups(study, systems, evaluation)
    for named in groups.values():
        _check_group(named, evaluation)
    match_ups = {home.name: match_up(list(named), evaluation.contrasts) for home, named in groups.items()}
    comparisons, page_sets = name_comparisons(match_ups, "Name fewer systems."), []
    for home, named in groups.items():
        own = comparisons[home.name]
        sharing = {comparison.name: [comparison] for comparison in own}
        if evaluation.layout == "together" and len(own) > 1:
            sharing = {home.name or "together": own}
        for name, shared in sharing.items():
            page_sets.append(_filled(PageSet(name=name, group=home.name, **home._asdict()), shared, named))
    return page_sets


def _groups(study: Study, systems: Sequence[System], evaluation: EvaluationSpec) -> dict[_Home, dict[str, System]]:
    """One group, unless a name fits several models or tasks: then each of those has a group of its own."""
    meanings, names = meanings_of_names(study, systems, evaluation), _wanted_names(study, systems, evaluation)
    if unknown := [name for name in names if name not in meanings]:
        known = [*dict.fromkeys([*name_systems(study, systems, evaluation), SOURCE])]
        raise UserError(f'This study has no system "{unknown[0]}". {suggest(unknown[0], known)}')
    shared = [set(map(_home, meanings[name])) for name in names if meanings[name][1:]]
    if not shared:
        return {_Home(): {name: meanings[name][0] for name in names}}
    if not (homes := [home for home in dict.fromkeys(map(_home, systems)) if all(home in own for own in shared)]):
        raise UserError(
            "These names fit several models or tasks. Give the systems' full names, as create --check does."
        )
    return {
        home: {name: next((s for s in meanings[name] if _home(s) == home), meanings[name][0]) for name in names}
        for home in homes
    }


def meanings_of_names(study: Study, systems: Sequence[System], evaluation: EvaluationSpec) -> dict[str, list[System]]:
    """Every name that a study file may use, with the systems that it fits."""
    meanings: dict[str, list[System]] = {}
    for system in systems:
        if system.condition:
            cell = system.condition.cell
            endings = names_within_task(cell, study.generation, evaluation)
            for parts in product(("", cell.model), ("", cell.task), endings):
                meanings.setdefault("-".join(filter(None, parts)), []).append(system)
        elif meanings.setdefault(system.name, [system]) != [system]:
            raise UserError(f'"{system.name}" is the name of a generated system. Give the imported one another name.')
    return meanings


def _wanted_names(study: Study, systems: Sequence[System], evaluation: EvaluationSpec) -> Collection[str]:
    """By default the baseline, the treatments that would meet it in the paper's design, and all imported systems."""
    if evaluation.systems:
        return evaluation.systems
    if not isinstance(evaluation.contrasts, str):
        return dict.fromkeys(name for both in evaluation.contrasts for name in both)
    names = []
    if study.generates:
        treatments = choose_treatments(evaluation, study.generation, _models(systems))
        names = [BASELINE, *(names_within_task(cell, study.generation, evaluation)[0] for cell in treatments)]
    return dict.fromkeys([*names, *(system.name for system in systems if not system.condition)])


def _check_group(systems: Mapping[str, System], evaluation: EvaluationSpec) -> None:
    if len(systems) < 2:
        raise UserError(f'"{next(iter(systems))}" has nothing to be compared with. Add another system.')
    if evaluation.layout == "together" and len(systems) > MAX_TOGETHER:
        raise UserError(
            f"A page holds at most {MAX_TOGETHER} texts, and there are {len(systems)} systems. "
            "Name fewer of them, or show them in pairs."
        )
    for one, other in combinations(systems, 2):
        if systems[one] is systems[other]:
            raise UserError(f'"{one}" and "{other}" are the same system. Leave one of them out.')


def _home(system: System) -> _Home:
    return _Home(system.condition.model.name, system.condition.task) if system.condition else _Home()


def _models(systems: Iterable[System]) -> list[str]:
    return list(dict.fromkeys(system.condition.model.name for system in systems if system.condition))
