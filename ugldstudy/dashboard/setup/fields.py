"""The kinds of field that the set-up form is made of. They parse what was typed; the study file's rules check it."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from django import forms
from django.conf.locale import LANG_INFO

from ugldstudy.dashboard.numbers import RealNumber, WholeNumber


class Setting(forms.Field):
    """`more` puts it behind "More settings". `when` names another field, and its values for which this one applies."""

    def __init__(
        self,
        label: str,
        help: str = "",
        *,
        more: bool = False,
        when: tuple[str, Collection[str]] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(label=label, help_text=help, required=False, **options)
        self.more, self.when = more, when

    @property
    def labels(self) -> dict[str, str]:
        """What a `Mention` of this field can quote: its label, and those of its choices."""
        labels = dict(getattr(self, "choices", []), label=self.label)
        return {key: f"“{label}”" for key, label in labels.items()}


class Text(Setting, forms.CharField):
    def __init__(self, label: str, help: str = "", *, rows: int = 0, **options: Any) -> None:
        super().__init__(label, help, widget=forms.Textarea({"rows": rows}) if rows else None, **options)

    def to_python(self, value: Any) -> Any:
        return (super().to_python(value) or "").replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        """A browser drops the line breaks in a one-line box, which is no edit."""
        shown = str("" if initial is None else self.prepare_value(initial)).strip()
        return not self.disabled and Text.to_python(self, data) not in (shown, shown.replace("\n", ""))


class Language(Text):
    """Takes a language's name, in English or in itself, as well as its code."""

    def to_python(self, value: Any) -> str:
        typed = super().to_python(value)
        for code, language in LANG_INFO.items():
            if typed and typed.casefold() in (language.get(key, "").casefold() for key in ("name", "name_local")):
                return code
        return typed


class Lines(Text):
    """A list with an item on each line."""

    separator = r"\n"

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [item for part in re.split(self.separator, super().to_python(value)) if (item := part.strip())]


class Words(Lines):
    separator = r"[,\n]"

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value


class Pairings(Lines):
    """Two names on each line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(", ".join, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        pairings = [line.replace(",", " ").split() for line in super().to_python(value)]
        if any(len(names) != 2 for names in pairings):
            raise forms.ValidationError("Write two names on each line, with a comma between them.")
        return pairings


class Filters(Text):
    """A column and its wanted values on each line."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(f"{column} = {', '.join(wanted)}" for column, wanted in value.items())

    def to_python(self, value: Any) -> Any:
        rules = [line.partition("=") for line in super().to_python(value).split("\n") if line.strip()]
        if not all(equals for _, equals, _ in rules):
            raise forms.ValidationError("Write each rule as a column, =, and its values: pos = noun, verb")
        return {column.strip(): re.findall(r"[^,\s][^,]*", wanted) for column, _, wanted in rules}


class Whole(Setting, WholeNumber):
    pass


class Real(Setting, RealNumber):
    pass


class Tick(Setting, forms.BooleanField):
    pass


class One(Setting, forms.ChoiceField):
    def __init__(self, label: str, choices: Mapping[str, str], help: str = "", **options: Any) -> None:
        super().__init__(label, help, choices=list(choices.items()), **options)


class Column(Text):
    def __init__(self) -> None:
        super().__init__("Column", "Its name or number, or a path into JSON such as choices.0.text.", more=True)


class Sheet(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__("Sheet", "One of a workbook's sheets, or all; or a list in JSON.", more=True, **options)


class Encoding(Text):
    def __init__(self) -> None:
        super().__init__("Encoding", "Such as cp1251, if the file's letters come out wrong.", more=True)


class Id(Text):
    def __init__(self) -> None:
        super().__init__(
            "Column of ids", "By which the files' rows are matched. It is found if it is named so.", more=True
        )


class Maybe(One):
    def __init__(self, label: str, help: str = "", **options: Any) -> None:
        super().__init__(label, {"": "Work it out", "True": "Yes", "False": "No"}, help, **options)

    def clean(self, value: Any) -> bool | None:
        return {"True": True, "False": False}.get(super().clean(value))


class Header(Maybe):
    def __init__(self, **options: Any) -> None:
        super().__init__("Is there a header row?", more=True, **options)


class Some(One, forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple


class File(Setting):
    """Shows a file chooser. What is chosen is kept with the draft, and the setting holds its name."""

    class Chooser(forms.FileInput):
        allow_multiple_selected = True

    def __init__(self, label: str, help: str = "", *, many: bool = False, needed: bool = True, **options: Any) -> None:
        super().__init__(label, help, widget=self.Chooser if many else forms.FileInput, **options)
        self.needed = needed
