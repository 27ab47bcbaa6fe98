"""Forms that each edit one table of a study file. Only what the user changed is written, so the rest stays as it is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.forms.formsets import ManagementForm
from django.http import QueryDict
from django.utils.html import format_html
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ugldstudy.dashboard.setup.fields import File, One, Setting, Tick
from ugldstudy.studies.defaults import Table, look_up

SPARE_ROWS = 4


@dataclass(frozen=True)
class Situation:
    """What the form is filled in for."""

    settings: Table  # a study file, possibly unfinished
    uploads: Mapping[str, str] = field(default_factory=dict)  # a field's name -> what its upload is called
    trusted_folders: Sequence[str] = ()
    pairs: int = 1  # the most that a comparison can have
    stored: bool = False
    published: bool = False


def models_in(settings: Table) -> list[str]:
    """Those of a stored study, which may be folders, are trusted."""
    return [*(model["id"] for model in settings.get("models", [])), look_up(settings, ["scoring", "model"]) or ""]


def put(table: Table, keys: Sequence[str], value: Any) -> None:
    """An empty value removes the setting, which then has its default, and any table that this leaves empty."""
    key, *inner = keys
    if inner:
        put(table.setdefault(key, {}), inner, value)
        value = table[key]
    if value in (None, "", [], {}):
        table.pop(key, None)
    else:
        table[key] = value


def keys_of(name: str) -> list[str]:
    """The field `pay__hourly` is for pay.hourly, and `lambda_` for lambda."""
    return name.removesuffix("_").split("__")


def is_within(inner: str, outer: str) -> bool:
    """Whether one path, such as "generation.tasks.2", is the other or lies inside it."""
    return f"{inner}.".startswith(f"{outer}.")


class Part(forms.Form):
    """It is always bound: a field that was not sent holds the table's value, or the setting's default."""

    path: ClassVar[tuple[str, ...]] = ()  # of its table
    spec: ClassVar[type[BaseModel]]
    introduction: ClassVar[str] = ""
    helpers: ClassVar[tuple[str, ...]] = ()  # fields that are not settings themselves
    implied: ClassVar[tuple[str, ...]] = ()  # settings whose default follows from others, and that so start empty
    fields: dict[str, Setting]  # type: ignore[assignment]

    def __init__(self, data: Mapping[str, Any], initial: Table | None = None, *, situation: Situation, **options: Any):
        super().__init__({}, **options)
        self.situation, self.table, self.place = situation, initial or {}, self.path
        self.initial = self.shown()
        for name, own in self.fields.items():
            own.disabled = situation.published and self.frozen_by_publishing()
            if isinstance(own, One):
                _offer(own, self.initial[name])
            if isinstance(own, File) and (upload := situation.uploads.get(self.add_prefix(name))):
                own.help_text = format_html("<strong>✓ {} is uploaded.</strong> To replace it, choose another.", upload)
        self.data = {bound.html_name: bound.field.prepare_value(bound.initial) for bound in self} | self._sent(data)

    @classmethod
    def frozen_by_publishing(cls) -> bool:
        return cls.path[:1] == ("evaluation",)

    def add_prefix(self, field_name: str) -> str:
        return super().add_prefix("-".join(keys_of(field_name)))

    @classmethod
    def label_of(cls, name: str) -> str:
        """For another form that asks for the same setting."""
        return str(cls.base_fields[name].label)

    def path_of(self, name: str) -> tuple[str, ...]:
        return (*self.place, *keys_of(name))

    def fields_for(self, setting: str) -> list[str]:
        """Those at which a mistake in that setting may stand. For a whole table, they are its edited fields."""
        paths = {name: ".".join(self.path_of(name)) for name in self.fields}
        return [
            name
            for name, path in paths.items()
            if is_within(setting, path) or (name in self.edits and is_within(path, setting))
        ]

    def shown(self) -> Table:
        """The value that each field starts with."""
        defaults = {
            setting.alias or name: to_jsonable_python(setting.default)
            for name, setting in self.spec.model_fields.items()
            if not setting.is_required() and name not in self.implied
        }

        def first_value(name: str) -> Any:
            keys = keys_of(name)
            values = (look_up(self.table, keys), self.fields[name].initial, look_up(defaults, keys))
            return next((value for value in values if value is not None), None)

        return {name: first_value(name) for name in self.fields}

    @cached_property
    def edits(self) -> Table:
        """The fields that were changed to something readable."""
        self.is_valid()
        return {name: self.cleaned_data[name] for name in self.changed_data if name in self.cleaned_data}

    def value(self, name: str) -> Any:
        if isinstance(self.fields[name], File):
            return self.situation.uploads.get(self.add_prefix(name))
        return self.edits.get(name, self.initial[name])

    def applies(self, name: str) -> bool:
        when = self.fields[name].when
        return when is None or self.value(when[0]) in when[1]

    def write(self, table: Table) -> None:
        for name, own in self.fields.items():
            switched = own.when is not None and own.when[0] in self.edits
            if name in self.helpers or own.disabled:
                continue
            if not self.applies(name):
                if switched:
                    put(table, keys_of(name), None)
            elif isinstance(own, File) and own.needed:
                put(table, keys_of(name), self.value(name) or "?")  # if missing, the rest is still checked
            elif switched or name in self.edits or isinstance(own, File):
                put(table, keys_of(name), self.value(name))

    def check(self) -> None:
        """Finds the mistakes that only the form can make."""
        for name, own in self.fields.items():
            if isinstance(own, File) and own.needed and self.applies(name) and not self.value(name):
                self.refuse(name, "Nothing has been uploaded here yet.")

    def refuse(self, name: str, message: str) -> None:
        if name not in self.errors:
            self.add_error(name, message)

    @property
    def basic(self) -> list[forms.BoundField]:
        return [self[name] for name, own in self.fields.items() if not own.more]

    @property
    def more(self) -> list[forms.BoundField]:
        return [self[name] for name, own in self.fields.items() if own.more]

    @property
    def unfolded(self) -> bool:
        """What mends a mistake is often among the further settings."""
        in_use = (bound.name in self.edits or bound.html_name in self.situation.uploads for bound in self.more)
        return bool(self.more) and (bool(self.errors) or any(in_use))

    def _sent(self, data: Mapping[str, Any]) -> Table:
        """`data` is a browser's, which leaves out what is not ticked, or the edits that a draft kept."""
        fields = [bound for bound in self if not isinstance(bound.field, File) and not bound.field.disabled]
        named = {bound.html_name: data[bound.html_name] for bound in fields if bound.html_name in data}
        if not (named and isinstance(data, QueryDict)):
            return named
        return {
            bound.html_name: bound.field.widget.value_from_datadict(data, {}, bound.html_name)
            for bound in fields
            if not bound.field.widget.value_omitted_from_data(data, {}, bound.html_name)
        }


class Row(Part):
    """One item of a list. It is left out if its `essential` fields are all empty."""

    essential: ClassVar[tuple[str, ...]]
    noun: ClassVar[str]
    most: ClassVar[int]
    folded: ClassVar[bool] = False  # the whole list is behind "More settings"
    at_least_one: ClassVar[bool] = False
    helpers: ClassVar[tuple[str, ...]] = ("remove",)

    remove = Tick("Remove")
    asked_for = False  # the list is empty, and this is the row that the user must fill in

    @classmethod
    def items(cls, stored: Any) -> list[Table]:
        return stored or []

    @classmethod
    def gather(cls, table: Table, items: list[Table]) -> None:
        """Writes the list into the table that holds it."""
        put(table, cls.path[-1:], items)

    def key(self, number: int) -> str:
        """What the study file's errors call the item in this place."""
        return str(number)

    def fields_for(self, setting: str) -> list[str]:
        """An empty list is not written, so a mistake in it is in a preset's blank items, and says nothing new."""
        if self.asked_for and is_within(setting, ".".join(self.path)):
            return [self.essential[0]]
        return super().fields_for(setting)

    @property
    def written_in(self) -> bool:
        return any(self.value(name) not in (None, "") for name in self.essential)

    @property
    def in_use(self) -> bool:
        return bool(self.table or self.errors) or self.written_in

    @property
    def basic(self) -> list[forms.BoundField]:
        return [bound for bound in super().basic if bound.name != "remove"]


class Rows(forms.BaseFormSet):
    """A list of the study file, with spare rows. They are numbered from 1, as the study file's errors are."""

    form: type[Row]

    @classmethod
    def of(cls, row: type[Row], data: Mapping[str, Any], situation: Situation) -> "Rows":
        formset: Any = forms.formset_factory(row, formset=cls, max_num=row.most, absolute_max=row.most)
        items = row.items(look_up(situation.settings, row.path))
        return formset(data, initial=items, prefix="-".join(row.path), form_kwargs={"situation": situation})

    @cached_property
    def management_form(self) -> ManagementForm:
        """Counted from the fields' names, so that a draft need not keep the count."""
        situation, stored = self.form_kwargs["situation"], len(self.initial or [])
        names = [name for name in (*self.data, *situation.uploads) if name.startswith(f"{self.prefix}-")]
        numbers = [n for n in range(1, self.form.most + 1) if any(k.startswith(f"{self.prefix}-{n}-") for k in names)]
        spare = 0 if situation.published and self.form.frozen_by_publishing() else SPARE_ROWS
        counts = ManagementForm({"TOTAL_FORMS": max([stored, *numbers]) + spare, "INITIAL_FORMS": stored})
        counts.full_clean()
        return counts

    def add_prefix(self, index: Any) -> str:
        return f"{self.prefix}-{index + 1}"

    def __iter__(self) -> Iterator[Row]:
        return iter(self.forms)

    def write(self, table: Table) -> None:
        items = []
        for row in self.kept:
            items.append(dict(row.table))
            row.write(items[-1])
        if items != self.initial and (items or not self.form.at_least_one):
            self.form.gather(table, items)

    def check(self) -> None:
        kept, names = self.kept, set()
        if self.form.at_least_one and not kept:
            self.forms[0].asked_for = True
            self.forms[0].refuse(self.form.essential[0], f"A study needs at least one {self.form.noun}.")
        for number, row in enumerate(kept, 1):
            row.place = (*row.path, row.key(number))
            row.check()
            if row.place in names:
                row.refuse("name", f"Another {row.noun} has this name.")
            names.add(row.place)

    @property
    def kept(self) -> list[Row]:
        return [row for row in self if row.written_in and not row.value("remove")]

    @property
    def removable(self) -> bool:
        if self.forms[0].fields["remove"].disabled:
            return False
        return not self.form.at_least_one or sum(row.in_use for row in self) > 1


def _offer(own: One, stored: Any) -> None:
    """A value that a study file gave is among the choices, so that saving keeps it."""
    known = dict(own.choices)  # type: ignore[arg-type]
    values = stored if isinstance(stored, list) else [stored]
    own.choices = list((known | {str(v): str(v) for v in values if v is not None and str(v) not in known}).items())
