"""The form that says what a ratings file's columns are. It holds what the flags of `analyze` do."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import forms

from annotation.models import BASELINE
from annotation.ratings_files.in_the_form import LABELS, in_the_form
from annotation.ratings_files.recipe import (
    DEFAULT_MARGIN,
    SPAN_ROLES,
    Recipe,
    parse_columns,
    parse_contrasts,
    parse_judging,
    parse_values,
)
from annotation.ratings_files.slots import PLACEHOLDER
from generation.errors import UserError
from generation.inputs.files.columns import parse_keep
from ugldstudy.dashboard.numbers import RealNumber

ROLES = {
    "": "Not used",
    "pair": "The item that was rated",
    "annotator": "The rater",
    "system": "The system",
    "answer": "Answers",
    "winner": "The winner of two systems",
    "first": "The first of those two",
    "second": "The second of those two",
    "question": "The question",
    "position": "The place on the page",
    "comparison": "A group, compared alone",
    "cluster": "A source that several items share",
    "time": "When it was answered",
    "text": "The text in which words were marked",
    "marked": "The marked words",
    "start": "Where they start",
    "end": "Where they end",
}

OWN_NAMES = ("comparison", "pair", "annotator", "system", "answer")


def _lines(flag: str, help_text: str) -> forms.CharField:
    return forms.CharField(label=LABELS[flag], help_text=help_text, required=False, widget=forms.Textarea({"rows": 2}))


def _choice(flag: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=LABELS[flag], required=False, choices=choices)


class ColumnsForm(forms.Form):
    across = _choice("across", {"question": "Questions", "system": "Systems", "annotator": "Raters", "pair": "Items"})
    baseline = forms.CharField(label=LABELS["baseline"], help_text="As the file names it.", required=False)
    contrasts = _choice("contrasts", {"reference": "Each with the baseline", "all": "All with all"})
    good = _lines("good", "high, low, yes or no. For one question: errors=low")
    key = forms.FileField(label=LABELS["key"], help_text="It says which item each column is about.", required=False)

    missing = _lines("missing", "Such as -99")
    real = _lines("real", "Such as 9")
    values = _lines("value", "Such as good=4")
    scales = _lines("scale", "If they look like yes or no.")
    keep = _lines("keep", "Such as language=en")
    patterns = _lines("column", "Such as answer=score{n}")
    repeats = _choice(
        "repeats", {"": "Stop", "first": "Count the first", "last": "Count the last", "sum": "Count the sum"}
    )
    rater_case = _choice("rater-case", {"": "Stop", "merge": "Merge them", "keep": "Keep them apart"})
    encoding = forms.CharField(
        label=LABELS["encoding"], help_text="Such as cp1251, if names come out wrong.", required=False
    )
    contrast = _lines("contrast", "Such as human,strong")
    margins = _lines("points-margin", "Such as natural=0.5")
    goals = _lines("goal", "Such as simple=better. Otherwise the goal is no_worse.")
    ranges = _lines("range", "Such as natural=0:4")
    measure = _choice("measure", {"majority": "The majority", "share": "The share of yes"})
    margin = RealNumber(
        label=LABELS["margin"], help_text="0.1 is a tenth of the range.", min_value=0.001, max_value=0.999
    )

    MAIN = ("across", "baseline", "contrasts", "good")
    MORE = (
        *("missing", "real", "values", "scales", "keep", "patterns", "contrast", "margins", "goals", "ranges"),
        *("repeats", "rater_case", "encoding", "measure", "margin"),
    )

    def __init__(self, outline: Mapping[str, Any], typed: Mapping[str, Any] | None = None, **sent: Any) -> None:
        super().__init__(initial=dict(typed or _proposed(outline)), **sent)
        self.outline = outline
        for place, column in enumerate(outline["columns"]):
            self.fields[f"role{place}"] = forms.ChoiceField(label=column["name"], required=False, choices=ROLES)

    def columns(self) -> Iterator[tuple[forms.BoundField, str]]:
        return ((self[f"role{place}"], column["examples"]) for place, column in enumerate(self.outline["columns"]))

    def main(self) -> list[forms.BoundField]:
        return [self[name] for name in self.MAIN]

    def more(self) -> list[forms.BoundField]:
        return [self[name] for name in (*self.MORE, "key") if name != "key" or not self.outline["draft"]]

    def clean(self) -> None:
        try:
            if not self.errors:
                Recipe(**self.recipe(None, ""))
        except UserError as error:
            self.add_error(None, in_the_form(error.message))

    def typed(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "key"}

    def recipe(self, key: int | None, sheet: str) -> dict[str, Any]:
        """The fields of a Recipe, as they fit in JSON."""
        data = self.cleaned_data
        return {
            "baseline": data["baseline"] or BASELINE,
            "columns": self._columns(has_key=key is not None),
            "across": data["across"] or "question",
            "key": key,
            "sheet": sheet or None,
            "keep": parse_keep(self._listed("keep")),
            "values": parse_values(self._listed("values")),
            "contrasts": parse_contrasts(self._listed("contrast")) or data["contrasts"] or "reference",
            "measure": data["measure"] or "majority",
            "margin": data["margin"],
            **parse_judging(self._listed),
            **{name: self._listed(name) for name in ("scales", "missing", "real")},
            **{name: data[name] or None for name in ("repeats", "rater_case", "encoding")},
        }

    def _listed(self, name: str) -> list[str]:
        return [line.strip() for line in self.cleaned_data[name].splitlines() if line.strip()]

    def _columns(self, has_key: bool) -> dict[str, list[str]]:
        columns = parse_columns(self._listed("patterns"))
        for place, column in enumerate(self.outline["columns"]):
            if role := self.cleaned_data[f"role{place}"]:
                columns.setdefault(role, []).append(column["name"])
        # The page shows every column, so what nobody chose is not there, even if a column has its name.
        headings = {column["name"].casefold() for column in self.outline["columns"]}
        marks = {"marked", "start"} & columns.keys()
        absent = headings & set(ROLES) - {"", "answer", "winner", "time", *(() if marks else SPAN_ROLES)}
        if not has_key:
            absent |= {"pair", "annotator", "system"} if "answer" in columns or marks else {"pair", "annotator"}
            patterns = " ".join(columns.get("answer", []) + columns.get("winner", []))
            absent -= {self.cleaned_data["across"], *PLACEHOLDER.findall(patterns)}
        columns |= {role: [""] for role in sorted(absent) if role not in columns}
        if "answer" in columns and "winner" in columns:
            return columns
        return {role: names for role, names in columns.items() if [name.casefold() for name in names] != [role]}


def _proposed(outline: Mapping[str, Any]) -> dict[str, Any]:
    """Where no guess fits, only a column with our own name for it is chosen."""
    guess = outline["guess"] or {"columns": {role: [role] for role in OWN_NAMES}, "across": "question", "baseline": ""}
    given = [(role, name) for role, names in guess["columns"].items() for name in names if name]
    roles = {"position": "position", "cluster": "cluster"} | {name.casefold(): role for role, name in given}
    names = [column["name"] for column in outline["columns"]]
    return {
        **{f"role{place}": roles.get(name.casefold(), "") for place, name in enumerate(names)},
        "patterns": "\n".join(f"{role}={name}" for role, name in given if "{" in name and name not in names),
        "across": guess["across"],
        "baseline": guess["baseline"],
        "margin": DEFAULT_MARGIN,
    }
