"""The whole set-up form: its cards, the study file that they make, and the field that a mistake belongs to."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms

from generation.errors import UserError
from generation.presentation.messages import in_a_form
from generation.tasks.model_checks import Named
from ugldstudy.dashboard.setup import comparisons, design, evaluation, generation, inputs
from ugldstudy.dashboard.setup.others import Others
from ugldstudy.dashboard.setup.parts import Part, Row, Rows, Situation, Table, keys_of, look_up
from ugldstudy.studies.study_file import StudyFile, check_study_file

Layout = Iterable[tuple[str, list[type[Part]]]]  # each card's title and forms


def _layout(situation: Situation) -> Layout:
    """A stored study's inputs cannot change, so only a new one is asked for them."""
    new, settings = not situation.stored, situation.settings
    generates = "models" in settings
    yield "The study", [inputs.Basics if new else inputs.Title, generation.Scoring]
    if new:
        yield ("Your pairs", [inputs.Pairs]) if "pairs" in settings else ("Sentences to start from", [inputs.Sources])
    if new and "lexicon" in settings:
        yield "Words to steer by", [inputs.Lexicon]
    if generates:
        yield "Language model", [generation.Model]
        yield "Texts to generate", [generation.Generation, *([] if new else [inputs.Tokens]), generation.Strength]
    if "pairs" not in settings:
        imported = [comparisons.System if generates else comparisons.OnlySystem] if new else []
        yield "What is compared", [*imported, comparisons.Comparisons]
    yield "What people are asked", [evaluation.Question, evaluation.Asking]
    yield "Checks on annotators", [evaluation.Checks, evaluation.Practice, evaluation.Gold]
    yield "Raters and pay", [design.Design, evaluation.Pay]


@dataclass
class Card:
    title: str
    members: list[Part | Rows]

    @property
    def lists(self) -> list[Rows]:
        return [rows for rows in self.members if isinstance(rows, Rows) and not rows.form.folded]

    @property
    def folded_lists(self) -> list[Rows]:
        return [rows for rows in self.members if isinstance(rows, Rows) and rows.form.folded]

    @property
    def parts(self) -> list[Part]:
        return [part for part in self.members if isinstance(part, Part)]

    @property
    def has_more(self) -> bool:
        return bool(self.folded_lists) or any(part.more for part in self.parts)

    @property
    def unfolded(self) -> bool:
        rows = (row for rows in self.folded_lists for row in rows)
        return any(part.unfolded for part in self.parts) or any(row.in_use for row in rows)


class SetupPage:
    def __init__(self, situation: Situation, sent: Mapping[str, Any], layout: Layout | None = None) -> None:
        self.situation = situation
        self.general_errors: list[str] = []
        self.cards = [
            Card(title, [self._build(kind, sent) for kind in kinds]) for title, kinds in layout or _layout(situation)
        ]
        with_fields = [part.path if isinstance(part, Row) else part.path_of(name) for part, name in self._fields()]
        self.others = Others(sent, situation, with_fields)
        if not layout:
            self.cards[-1].members.append(self.others)

    def __iter__(self) -> Iterator[forms.BoundField]:
        return (bound for part in self.parts() for bound in part)

    def parts(self) -> Iterator[Part]:
        for member in self._members():
            yield from member if isinstance(member, Rows) else [member]

    @property
    def errors(self) -> dict[str, list[str]]:
        """By field. Those that belong to none are under ""."""
        found = {bound.html_name: list(map(str, bound.errors)) for bound in self if bound.errors}
        return found | ({"": self.general_errors} if self.general_errors else {})

    @property
    def models(self) -> list[Named]:
        return [row.named for row in self.parts() if isinstance(row, generation.Model) and row.named]

    def edits(self) -> Table:
        """What was typed over the settings, in a form that can be stored and sent again."""
        return {part.add_prefix(name): part[name].data for part in self.parts() for name in part.changed_data}

    def differences(self, other: "SetupPage") -> list[str]:
        """The labels of the fields that start with another value there."""
        theirs = {bound.html_name: bound.initial for bound in other}
        mine = {bound.html_name: bound for bound in self}
        changed = (bound for name, bound in mine.items() if name not in theirs or theirs[name] != bound.initial)
        return list(dict.fromkeys(str(bound.label) for bound in changed if bound.initial is not None))

    def study_file(self) -> StudyFile | None:
        """The settings with the edits, unless there are mistakes, which are then shown at their fields."""
        for member in self._members():
            member.check()
        try:
            file = check_study_file(self._edited())
        except UserError as error:
            self.report(error)
            return None
        return None if self.errors else file

    def report(self, error: UserError) -> None:
        for mistake in [error, *error.others]:
            part, name = self._field_for(mistake.settings)
            if not part:
                self.general_errors.append(self.with_labels(mistake.message))
            else:  # the box of other settings is a piece of a study file, so there the keys are the plain words
                part.refuse(name, mistake.message if part is self.others else self.with_labels(mistake.message))

    def with_labels(self, text: str) -> str:
        """Where two fields have one key, as in two tables, the first counts."""
        fields = reversed(list(self._fields()))
        return in_a_form(text, {".".join(keys_of(name)): part.fields[name].labels for part, name in fields})

    def _build(self, kind: type[Part], sent: Mapping[str, Any]) -> Part | Rows:
        if issubclass(kind, Row):
            return Rows.of(kind, sent, self.situation)
        table = look_up(self.situation.settings, kind.path)
        return kind(sent, table, situation=self.situation, prefix="-".join(kind.path))

    def _members(self) -> Iterator[Part | Rows]:
        return (member for card in self.cards for member in card.members)

    def _fields(self) -> Iterator[tuple[Part, str]]:
        return ((part, name) for part in self.parts() for name in part.fields)

    def _edited(self) -> Table:
        settings = copy.deepcopy(self.situation.settings)
        for member in self._members():
            table = settings
            for key in member.form.path[:-1] if isinstance(member, Rows) else member.path:
                table = table.setdefault(key, {})
            member.write(table)
        if not settings.get("scoring"):
            settings.pop("scoring", None)
        return settings

    def _field_for(self, settings: Sequence[str]) -> tuple[Part | None, str]:
        """Of the settings' fields, the first that the user edited, or else the first."""
        parts = [self.others, *self.parts()]  # what the box of other settings holds overrides any field
        found = [(part, name) for setting in settings for part in parts for name in part.fields_for(setting)]
        if not found:
            return None, ""
        part, name = next(((part, name) for part, name in found if name in part.edits), found[0])
        when = part.fields[name].when
        return part, when[0] if when and not part.applies(name) else name  # a hidden field is mended at its switch
