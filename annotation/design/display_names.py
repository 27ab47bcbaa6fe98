"""Display names, which a researcher may set at any time, since they change no data and no plan."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

from django.db import transaction

from annotation.contrasts import BASELINE, VERSUS, Contrast
from annotation.design.systems import Meeting, conditions_of, meetings_of
from annotation.design.treatments import evaluation_of
from annotation.models import Comparison, log_event
from generation.errors import UserError, suggest
from generation.models import Study
from generation.presentation.names import NAMED, Named, Names
from generation.presentation.tables import printable

MAX_LENGTH = 80
_HOME = re.compile(r"(?P<model>[\w.-]+?)-(?P<task>paraphrase|continue)(?:$|-|: )(?P<rest>.*)")


class Met(Protocol):
    """A contrast, or a result of one."""

    @property
    def name(self) -> str: ...
    @property
    def reference(self) -> str: ...
    @property
    def candidate(self) -> str: ...


class Label(NamedTuple):
    text: str
    short: str  # within its groups
    groups: tuple[tuple[str, str], ...] = ()


def display_names(study: Study) -> Names:
    study = study.rehearsal_of or study
    systems = study.display_names.get("system", {})
    if not (systems and study.generates):
        return Names(study.display_names)
    conditions, named = conditions_of(study), {}
    for contrast, reference, candidate in _meetings(study):
        for name, cell in (reference, (candidate_name(contrast), candidate.cell)):
            if cell and name in systems:
                among_variants = cell.strength and len(study.generation.variants) > 1
                named[conditions[cell].id] = f"{systems[name]} ({cell.variant})" if among_variants else systems[name]
    return Names(study.display_names, named)


def label_contrast(names: Names, contrast: Met) -> Label:
    """One that has no display name is told by those of its model, its task and its systems."""
    reference, candidate = (names.of("system", name) for name in (contrast.reference, contrast.candidate))
    spelled = {
        contrast.candidate: candidate,
        contrast.candidate + VERSUS + contrast.reference: candidate + VERSUS + reference,
    }
    name = spelled.get(contrast.name, contrast.name)
    label = Label(name, name)
    if contrast.name not in spelled and (home := _HOME.fullmatch(contrast.name)):
        rest = home["rest"] or contrast.candidate
        label = _at_home(names, home, rest, spelled.get(rest) or names.of("system", rest))
    if own := names.given.get("comparison", {}).get(contrast.name):
        return label._replace(text=own, short=own)
    return label


def label_system(names: Names, name: str, group: str = "") -> Label:
    """A system's own figures are named after its group too, where there are several."""
    system = name.removeprefix(f"{group}: ") if group else name
    shown = names.of("system", system)
    if not group:
        return Label(shown, shown)
    if (home := _HOME.fullmatch(name)) and home["rest"] == system:
        return _at_home(names, home, system, shown)
    comparison = names.of("comparison", group)
    return Label(f"{comparison}: {shown}", shown, (("Comparison", comparison),))


def nameable(study: Study) -> dict[Named, list[str]]:
    contrasts = list(_contrasts(study))
    systems = [name for c in contrasts for name in (c.reference, c.candidate, candidate_name(c))]
    found: dict[Named, list[str]] = {
        "system": systems + [system.name for system in study.imported_systems.all()],
        "comparison": [contrast.name for contrast in contrasts],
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
    stored, known = Study.objects.select_for_update().get(pk=study.pk).display_names, nameable(study)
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


def _at_home(names: Names, home: re.Match[str], rest: str, shown: str) -> Label:
    groups = names.groups(home["model"], home["task"])
    parts = [*(name for _, name in groups), shown]
    return Label(home[0] if parts == [home["model"], home["task"], rest] else ", ".join(parts), shown, groups)


def candidate_name(contrast: Contrast) -> str:
    """In the paper's design every candidate is "ugld", and the end of the comparison's name tells them apart."""
    home = _HOME.fullmatch(contrast.name)
    return home["rest"] if home and home["rest"] and contrast.candidate in ("ugld", "treatment") else contrast.candidate


def _meetings(study: Study) -> list[Meeting]:
    return meetings_of(study) if study.has_sources else []


def _contrasts(study: Study) -> Iterator[Contrast]:
    if published := Comparison.objects.filter(protocol__study=study).select_related("condition"):
        yield from (contrast for comparison in published for contrast in comparison.contrasts)
    else:
        yield from (meeting.contrast for meeting in _meetings(study))
        names = dict.fromkeys(study.imported_pairs.values_list("comparison", flat=True))
        yield from (Contrast(name, name, BASELINE, "treatment") for name in names)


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
