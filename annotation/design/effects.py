"""Did the steering do anything? Without an effect, "preserved" is no finding."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from statistics import fmean
from typing import NamedTuple

from annotation.design.comparisons import comparisons_in, page_sets_of
from annotation.design.display_names import display_names
from annotation.design.systems import systems_of
from generation.models import Condition, Study
from generation.presentation.tables import number
from generation.results.coverage import Shift, coverage_by_source, shift_between
from generation.results.tradeoff import is_effect, is_slight
from generation.steering import Direction


class Effect(NamedTuple):
    """What a condition did to fair coverage, against its own baseline and over all sources, as Review shows it."""

    label: str
    shift: Shift | None
    baseline_coverage: float | None
    direction: Direction
    word_shift: Shift | None  # the paper's measure, for the export
    candidate: bool = True  # in its comparison; nothing is claimed of a reference
    shown: str = ""  # its display name, if it has one

    @property
    def clear(self) -> bool:
        return is_effect(self.shift, self.direction)

    @property
    def slight(self) -> bool:
        return is_slight(self.shift, self.baseline_coverage, self.direction)

    def as_dict(self) -> dict[str, object]:
        figures = {
            name + end: value
            for name, shift in (("word_shift", self.word_shift), ("fair_shift", self.shift))
            for end, value in zip(("", "_low", "_high"), shift or [None] * 3, strict=True)
        }
        clear = {"clear": is_effect(self.word_shift, self.direction), "fair_clear": self.clear}
        return {"condition": self.label, **figures, **clear}

    def __str__(self) -> str:
        if self.shift is None:
            return f"{self.shown or self.label} has no shift in fair coverage to show"
        mean, low, high = (number(value, 3, "+") for value in self.shift)
        interval = "" if self.shift.low is None else f" ({low} to {high})"
        moved = f"{self.shown or self.label} shifted fair coverage by {mean}{interval}"
        if self.clear:
            return moved
        backwards = is_effect(self.shift, "against" if self.direction == "towards" else "towards")
        return f"{moved}, which is the wrong way" if backwards else f"{moved}, which cannot be told from zero"


def effects_of(study: Study) -> dict[str, list[Effect]]:
    """By comparison, for a candidate that is steered or a control, and for a reference that is steered."""
    study = study.rehearsal_of or study
    if not study.generates:
        return {}
    conditions = {system.key: system.condition for system in systems_of(study)}
    names, coverage = display_names(study), cache(coverage_by_source)

    @cache
    def effect(condition: Condition) -> Effect:
        sides = condition, conditions[condition.cell.baseline]
        fair, words = ([coverage(side, measure) for side in sides] for measure in ("fair_coverage", "word_coverage"))
        level, shown = fmean(fair[1].values()) if fair[1] else None, names.conditions.get(condition.id, "")
        return Effect(condition.label, shift_between(*fair), level, study.direction, shift_between(*words), shown=shown)

    effects = defaultdict(list)
    for comparison in comparisons_in(page_sets_of(study)):
        if (candidate := comparison.candidate_system.condition) and candidate.variant:
            effects[comparison.name].append(effect(candidate))
        if (reference := comparison.reference_system.condition) and reference.strength:
            effects[comparison.name].append(effect(reference)._replace(candidate=False))
    return dict(effects)


def describe_effects(effects: Iterable[Effect]) -> str:
    """To follow a verdict."""
    sentences = []
    for effect in effects:
        sentences.append(f"Against its baseline, {effect}.")
        if effect.candidate and not effect.clear:
            sentences.append("Without an effect, doing no harm is no finding.")
    return " ".join(dict.fromkeys(sentences))
