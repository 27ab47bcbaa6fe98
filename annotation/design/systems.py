"""A study's systems: what they are called, which of them meet, and their texts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from annotation.contrasts import BASELINE, Contrast, meetings, name_contrasts
from annotation.design.treatments import (
    choose_comparisons,
    default_decoding,
    default_variant,
    describe_treatment,
    evaluation_of,
)
from annotation.models import Comparison
from annotation.spec import MAX_TOGETHER, EvaluationSpec
from generation.errors import UserError, concerning, suggest
from generation.models import PROMPT_CONTROL, UNGATED, Condition, ImportedText, Output, Source, Study
from generation.scoring.scores import prompting_of
from generation.scoring.trimming import trim
from generation.spec import GenerationSpec
from generation.tasks.grid import cells

MAX_CONTRASTS = 1_000


class Cell(NamedTuple):
    model: str
    task: str
    decoding: str
    variant: str
    strength: str


class System(NamedTuple):
    name: str
    cell: Cell | None = None  # None if its texts were made elsewhere


class Meeting(NamedTuple):
    """A planned contrast, with the systems that its names stand for."""

    contrast: Contrast
    reference: System
    candidate: System


class SystemText(NamedTuple):
    text: str
    cut_off: bool = False


@dataclass(frozen=True)
class Offer:
    """The systems that a study has, whether or not their texts are written yet."""

    generation: GenerationSpec | None
    models: Sequence[str]
    imported: Sequence[str]


def offer_of(study: Study) -> Offer:
    return Offer(
        study.generation if study.generates else None,
        [model.name for model in study.language_models.all()],
        [system.name for system in study.imported_systems.all()],
    )


def list_systems(offer: Offer, evaluation: EvaluationSpec) -> list[System]:
    """All of them, each under its shortest name."""
    systems = []
    for cell in _cells(offer):
        assert offer.generation
        sizes = {cell.model: len(offer.models), cell.task: len(offer.generation.tasks)}
        prefix = [part for part, size in sizes.items() if size > 1]
        systems.append(System("-".join([*prefix, _endings(cell, offer.generation, evaluation)[0]]), cell))
    return systems + [System(name) for name in offer.imported]


def compares_systems(offer: Offer, evaluation: EvaluationSpec) -> bool:
    """False for the paper's design, in which each treatment meets its own baseline."""
    return bool(offer.imported) or evaluation.names_systems


def plan_meetings(offer: Offer, evaluation: EvaluationSpec) -> list[Meeting]:
    if not compares_systems(offer, evaluation):
        return _treatments_and_baselines(offer, evaluation)
    if evaluation.comparisons:
        with concerning("evaluation.comparisons"):
            raise UserError(
                "The chosen conditions (in a study file: comparisons) are set against their baselines only. "
                "Under Set up, drop that choice, and name the systems instead."
            )
    groups = _groups(offer, evaluation)
    for systems in groups.values():
        _check_group(systems, evaluation)
    met = {group: meetings([s.name for s in systems], evaluation.contrasts) for group, systems in groups.items()}
    if (count := sum(map(len, met.values()))) > MAX_CONTRASTS:
        raise UserError(f"That makes {count:,} comparisons; the limit is {MAX_CONTRASTS:,}. Name fewer systems.")
    planned = []
    for contrast in name_contrasts(met):
        named = {system.name: system for system in groups[contrast.comparison]}
        shares_pages = evaluation.layout == "together" and len(met[contrast.comparison]) > 1
        comparison = (contrast.comparison or "together") if shares_pages else contrast.name
        planned.append(
            Meeting(contrast._replace(comparison=comparison), named[contrast.reference], named[contrast.candidate])
        )
    return planned


def meetings_of(study: Study, evaluation: EvaluationSpec | None = None) -> list[Meeting]:
    """Once published, those that were published: in a grid that has grown since, a name may mean another system."""
    return published_meetings(study) or plan_meetings(offer_of(study), evaluation or evaluation_of(study))


def published_meetings(study: Study) -> list[Meeting]:
    comparisons = Comparison.objects.filter(protocol__study=study).select_related("condition__model")
    return [meeting for comparison in comparisons for meeting in _stored_meetings(comparison)]


def conditions_of(study: Study) -> dict[Cell, Condition]:
    return {
        Cell(c.model.name, c.task, c.decoding, c.variant, c.strength): c
        for c in Condition.objects.filter(model__study=study).select_related("model")
    }


def usable_sources(study: Study) -> list[Source]:
    """Those that annotators may be shown."""
    return list(study.sources.filter(left_out="", tuning=False))


def fetch_texts(study: Study, systems: Iterable[System]) -> dict[System, dict[int, SystemText]]:
    """Each system's texts as annotators would see them, by their source's id. Of a condition, its first run."""
    conditions, texts = conditions_of(study), {}
    for system in set(systems):
        if system.cell:
            outputs = Output.objects.filter(condition=conditions[system.cell], run=1)
            rows = outputs.values_list("source", "text", "finish_reason")
            texts[system] = {source: SystemText(text, reason == "length") for source, text, reason in rows}
        else:
            imported = ImportedText.objects.filter(system__study=study, system__name=system.name)
            texts[system] = {source: SystemText(text) for source, text in imported.values_list("source", "text")}
    if rule := evaluation_of(study).trim:
        sources, prompting = dict(study.sources.values_list("id", "text")), prompting_of(study)
        for system, own in texts.items():
            continues = continues_its_source(study, system)
            for source, raw in own.items():
                shown = trim(sources[source], raw.text, rule, prompting, continues=continues)
                own[source] = SystemText(shown.text, raw.cut_off and "unfinished" not in shown.cuts)
    return texts


def continues_its_source(study: Study, system: System) -> bool:
    """Texts made elsewhere do so if that is the study's only task."""
    if system.cell:
        return system.cell.task == "continue"
    return study.generates and study.generation.tasks == ["continue"]


def describe_design(study: Study) -> list[str]:
    """The names of a study's systems, and what people will compare, in sentences."""
    if not study.has_sources:
        return []
    offer, evaluation = offer_of(study), evaluation_of(study)
    names = f"The systems are {', '.join(system.name for system in list_systems(offer, evaluation))}."
    if not compares_systems(offer, evaluation):
        return [names, f"People will rate {describe_treatment(study)}."]
    contrasts = [meeting.contrast for meeting in meetings_of(study)]
    met = "; ".join(dict.fromkeys(f"{contrast.candidate} with {contrast.reference}" for contrast in contrasts))
    groups = len(contrasts) // len({(contrast.candidate, contrast.reference) for contrast in contrasts})
    within = f", for each of {groups} models and tasks" if groups > 1 else ""
    shown = "together on one page" if evaluation.layout == "together" else "in pairs"
    return [names, f"People will compare {met}{within}, shown {shown}."]


def describe_system(system: System) -> str:
    cell = system.cell
    return f"{cell.model}, {cell.task}, {describe_steering(cell)}" if cell else "texts made elsewhere"


def describe_steering(cell: Cell) -> str:
    if not cell.variant:
        steering = "not steered"
    elif cell.variant == PROMPT_CONTROL:
        steering = "asked in the prompt and not steered"
    elif cell.variant.endswith(UNGATED):
        steering = f"UGLD's {cell.variant.removesuffix(UNGATED)} variant ({cell.strength}) with its gate held open"
    else:
        steering = f"UGLD's {cell.variant} variant ({cell.strength})"
    return f"{cell.decoding} decoding, {steering}"


def stored_systems(comparison: Comparison) -> list[System]:
    """As they were published. Empty if the comparison names no systems."""
    return [System(name, Cell(*cell) if cell else None) for name, cell in comparison.systems]


def _stored_meetings(comparison: Comparison) -> list[Meeting]:
    cells = {system.name: system.cell for system in stored_systems(comparison)}
    if not cells and (c := comparison.condition):
        treatment = Cell(c.model.name, c.task, c.decoding, c.variant, c.strength)
        cells = dict(
            zip(comparison.system_names, (treatment._replace(variant="", strength=""), treatment), strict=True)
        )
    return [
        Meeting(contrast, *(System(name, cells[name]) for name in (contrast.reference, contrast.candidate)))
        for contrast in comparison.contrasts
    ]


def _treatments_and_baselines(offer: Offer, evaluation: EvaluationSpec) -> list[Meeting]:
    assert offer.generation
    planned = []
    for name, chosen in choose_comparisons(evaluation, offer.generation, offer.models).items():
        cell = Cell(**chosen.model_dump())
        baseline = System(BASELINE, cell._replace(variant="", strength=""))
        treatment = System("treatment" if cell.variant == PROMPT_CONTROL else "ugld", cell)
        planned.append(Meeting(Contrast(name, name, baseline.name, treatment.name), baseline, treatment))
    return planned


def _cells(offer: Offer) -> list[Cell]:
    return (
        [Cell(model, *cell) for model in offer.models for cell in cells(offer.generation)] if offer.generation else []
    )


def _endings(cell: Cell, generation: GenerationSpec, evaluation: EvaluationSpec) -> list[str]:
    """Its names within one model and task, the shortest first. What the evaluation takes by default may go unsaid."""
    variant = cell.variant.removesuffix(UNGATED)
    if not cell.strength:
        names = [cell.variant or BASELINE]
    else:
        strength = cell.strength + cell.variant.removeprefix(variant)
        names = [f"{variant}-{strength}"]
        if variant == default_variant(evaluation, generation):
            names.insert(0, strength)
    spelled_out = [f"{cell.decoding}-{name}" for name in names]
    return names + spelled_out if cell.decoding == default_decoding(evaluation, generation) else spelled_out


def _aliases(offer: Offer, evaluation: EvaluationSpec) -> Iterator[tuple[str, Cell | None]]:
    for cell in _cells(offer):
        assert offer.generation
        for parts in product(("", cell.model), ("", cell.task), _endings(cell, offer.generation, evaluation)):
            yield "-".join(filter(None, parts)), cell
    yield from ((name, None) for name in offer.imported)


def _groups(offer: Offer, evaluation: EvaluationSpec) -> dict[str, list[System]]:
    """One group, unless a name fits several models or tasks: then each of those has a group of its own."""
    meanings: dict[str, list[Cell | None]] = {}
    for alias, cell in _aliases(offer, evaluation):
        meanings.setdefault(alias, []).append(cell)
    for name in offer.imported:
        if len(meanings[name]) > 1:
            raise UserError(f'"{name}" is the name of a generated system. Give the imported one another name.')
    names = _wanted_names(offer, evaluation)
    if unknown := [name for name in names if name not in meanings]:
        known = [system.name for system in list_systems(offer, evaluation)]
        raise UserError(f'This study has no system "{unknown[0]}". {suggest(unknown[0], known)}')

    shared = [{(cell.model, cell.task) for cell in meanings[name] if cell} for name in names if meanings[name][1:]]
    if not shared:
        return {"": [System(name, meanings[name][0]) for name in names]}
    homes = [home for home in dict.fromkeys((c.model, c.task) for c in _cells(offer)) if all(home in s for s in shared)]
    if not homes:
        raise UserError(
            "These names fit several models or tasks. Give the systems' full names, as create --check does."
        )

    def at_home(name: str, home: tuple[str, str]) -> System:
        fitting = meanings[name]
        return System(name, next((c for c in fitting if c and (c.model, c.task) == home), fitting[0]))

    return {"-".join(home): [at_home(name, home) for name in names] for home in homes}


def _wanted_names(offer: Offer, evaluation: EvaluationSpec) -> Collection[str]:
    """By default the baseline, the treatments that would meet it in the paper's design, and all imported systems."""
    if evaluation.systems:
        return evaluation.systems
    if not isinstance(evaluation.contrasts, str):
        return dict.fromkeys(name for both in evaluation.contrasts for name in both)
    names = []
    if offer.generation:
        treatments = choose_comparisons(evaluation, offer.generation, offer.models).values()
        names = [BASELINE, *(treatment.strength or PROMPT_CONTROL for treatment in treatments)]
    return dict.fromkeys([*names, *offer.imported])


def _check_group(systems: list[System], evaluation: EvaluationSpec) -> None:
    if len(systems) < 2:
        raise UserError(f'"{systems[0].name}" has nothing to be compared with. Add another system.')
    if evaluation.layout == "together" and len(systems) > MAX_TOGETHER:
        raise UserError(
            f"A page holds at most {MAX_TOGETHER} texts, and there are {len(systems)} systems. "
            "Name fewer of them, or show them in pairs."
        )
    generated = [system.cell for system in systems if system.cell]
    if twice := [system.name for system in systems if generated.count(system.cell) > 1]:  # type: ignore[arg-type]
        raise UserError(f'"{twice[0]}" and "{twice[1]}" are the same system. Leave one of them out.')
