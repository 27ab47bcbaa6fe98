"""Between the set-up form and a study file. The study file's own rules do the checking."""

import copy
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w
from django import forms
from django.http import HttpRequest

from annotation.spec import BUILT_IN_QUESTIONS, EvaluationSpec, Question
from generation.errors import UserError
from generation.files.inputs import InputFile
from generation.spec import GenerationSpec
from generation.steering import VARIANTS
from ugldstudy.dashboard.setup_fields import groups_for
from ugldstudy.studyfile import SettingError, StudyFile, blaming, check_study_file, parse_toml

LEXICON_KINDS = {"file": ("file", "keep", "header"), "frequent": ("frequent",), "expert": ("expert", "lay", "size")}
DEFAULTS = {
    "language": "en",
    "seed": 0,
    "sources": {"min_words": 1},
    "lexicon": {"size": 1000, "frequent": 2000},
    "generation": GenerationSpec.model_validate({}).model_dump(exclude={"variants"}),
    "evaluation": EvaluationSpec().model_dump(),
}
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class SetupForm(forms.Form):
    def __init__(self, request: HttpRequest, data: dict[str, Any], *, new: bool) -> None:
        super().__init__(*((request.POST, request.FILES) if request.method == "POST" else ()))
        self.study_data, rest = data, copy.deepcopy(data)
        questions = EvaluationSpec.model_validate(data.get("evaluation", {})).questions
        built_in = all(q.name in BUILT_IN_QUESTIONS and q == Question(name=q.name) for q in questions)
        self.groups = list(groups_for(data, new=new, built_in_questions=built_in))
        rest["models"] = {str(n): model for n, model in enumerate(rest.get("models", []), 1)}
        for group in self.groups:
            self.fields |= group.basic | group.advanced
        for name in self.fields:
            value = _take(rest, name)
            self.initial[name] = _take(copy.deepcopy(DEFAULTS), name) if value is None else value

        lexicon = data.get("lexicon", {})
        others = {name: rest[name] for name in ("generation", "evaluation") if _pruned(rest.get(name))}
        self.initial = dict(self.initial) | {
            "lexicon-kind": next((kind for kind in LEXICON_KINDS if kind in lexicon), "file"),
            "lexicon-keep": "\n".join(
                f"{name} = {', '.join(values)}" for name, values in lexicon.get("keep", {}).items()
            ),
            "lexicon-exclude": "\n".join(lexicon.get("exclude", [])),
            "evaluation-questions": [question.name for question in questions],
            "more": tomli_w.dumps(_pruned(others)),
        }

    def sections(self) -> Iterator[dict[str, Any]]:
        for legend, basic, advanced in self.groups:
            folded = [self[name] for name in advanced]
            unfold = any(field.errors for field in folded)
            yield {"legend": legend, "basic": [self[name] for name in basic], "advanced": folded, "unfold": unfold}

    def study_file(self, files: dict[str, str], trusted_folders: list[str]) -> StudyFile:
        """`files` has the name of what was uploaded or pasted for each setting."""
        with blaming("more"):
            data = parse_toml(InputFile("This", self.cleaned_data["more"].encode("utf-8-sig")))
        if unknown := [
            name
            for name, part in data.items()
            if name not in ("generation", "evaluation") or not isinstance(part, dict)
        ]:
            raise SettingError("more", f"Put settings under [generation] or [evaluation], not {unknown[0]}.")
        own_questions = "questions" in data.get("evaluation", {})
        for name, value in self._values(files).items():
            if value not in (None, "", []) and not (own_questions and name == "evaluation-questions"):
                _put(data, name, value)
        if "name" not in self.fields:  # a stored study keeps its name and inputs
            data |= {
                key: part
                for key, part in self.study_data.items()
                if key not in ("title", "models", "generation", "evaluation")
            }
        elif "pairs" not in self.study_data:
            data["lexicon"] = _only_its_kind(data.get("lexicon", {}))
        for slot in self._needed_files():
            if slot not in files:
                raise SettingError(slot.replace("-", "."), "Nothing has been uploaded or pasted here yet.")
        if "pairs" not in self.study_data:
            data["models"] = _models(data.get("models", {}), trusted_folders)
            allowed = VARIANTS[data["generation"].get("direction", "towards")]
            ticked = [variant for variant in data["generation"].get("variants", []) if variant in allowed]
            data["generation"]["variants"] = ticked
        return check_study_file(data)

    def report(self, error: UserError) -> None:
        """Puts the error beside the field that it belongs to, or else at the top."""
        path = error.path.replace(".", "-") if isinstance(error, SettingError) else ""
        field = next((name for name in self.fields if f"{path}-".startswith(f"{name}-")), None)
        if field == "lexicon-file" and self.cleaned_data.get("lexicon-kind") == "frequent":
            field = "lexicon-frequent"
        self.add_error(field, error.reason if field and isinstance(error, SettingError) else str(error))

    def _needed_files(self) -> list[str]:
        kind = LEXICON_KINDS.get(self.cleaned_data.get("lexicon-kind") or "file", ())
        slots = ["pairs-file", "sources-file", *(f"lexicon-{key}" for key in kind)]
        return [slot for slot in slots if isinstance(self.fields.get(slot), forms.FileField)]

    def _values(self, files: dict[str, str]) -> dict[str, Any]:
        values: dict[str, Any] = {
            name: files.get(name) if isinstance(self.fields[name], forms.FileField) else value
            for name, value in self.cleaned_data.items()
            if name != "more" and not name.endswith("-paste")
        }
        values |= {name: value.replace("\r\n", "\n") for name, value in values.items() if isinstance(value, str)}
        values |= {name: self.initial[name] for name, value in values.items() if _unchanged(value, self.initial[name])}
        for name in [name for name in values if re.fullmatch(r"models-\d+-id", name) and name in self.changed_data]:
            for stale in (name.replace("-id", "-name"), name.replace("-id", "-revision")):  # they were the old model's
                values[stale] = values[stale] if stale in self.changed_data else None
        if rules := values.get("lexicon-keep"):
            parts = [rule.partition("=") for rule in rules.splitlines() if rule.strip()]
            if not all(equals for _, equals, _ in parts):
                raise SettingError("lexicon.keep", "Write each rule as a column, =, and its values: pos = noun, verb")
            values["lexicon-keep"] = {name.strip(): re.findall(r"[^,\s][^,]*", wanted) for name, _, wanted in parts}
        if words := values.get("lexicon-exclude"):
            values["lexicon-exclude"] = re.findall(r"[^,\s][^,\n]*", words)
        if names := values.get("evaluation-questions"):
            values["evaluation-questions"] = [{"name": name} for name in names]
            values["evaluation-show_source"] |= "meaning" in names
        return values


def _unchanged(value: Any, initial: Any) -> bool:
    """A form strips texts and reorders ticks, which must not count as an edit."""
    if isinstance(value, list) and isinstance(initial, list):
        return sorted(value) == sorted(initial)
    return isinstance(initial, str) and value == initial.strip()


def _only_its_kind(lexicon: dict[str, Any]) -> dict[str, Any]:
    """The fields of the other kinds are hidden, but a browser still sends them."""
    kind = lexicon.pop("kind", "file")
    hidden = {key for other, keys in LEXICON_KINDS.items() if other != kind for key in keys}
    return {key: value for key, value in lexicon.items() if key not in hidden}


def _models(rows: dict[str, dict[str, Any]], trusted_folders: list[str]) -> list[dict[str, Any]]:
    models = []
    for number, model in sorted(rows.items(), key=lambda row: int(row[0])):
        if not (location := model.get("id", "").removeprefix("https://huggingface.co/")):
            continue
        # A folder would let a visitor have the server read its own files.
        if location not in trusted_folders and (
            not HUB_NAME.fullmatch(location[:200]) or Path(location[:200]).exists()
        ):
            reason = "Give a name on the Hugging Face Hub, as in owner/model. Folders work only from the command line."
            raise SettingError(f"models.{number}.id", reason)
        models.append({"name": location.rpartition("/")[2].lower()[:60]} | model | {"id": location})
    if not models:
        raise SettingError("models.1.id", "Name at least one model.")
    return models


def _take(data: dict[str, Any], name: str) -> Any:
    *parents, key = name.split("-")
    for parent in parents:
        data = data.get(parent) or {}
    return data.pop(key, None)


def _put(data: dict[str, Any], name: str, value: Any) -> None:
    *parents, key = name.split("-")
    for parent in parents:
        if not isinstance(data := data.setdefault(parent, {}), dict):
            raise SettingError("more", f"{parent} must be a section.")
    data[key] = value


def _pruned(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {key: kept for key, value in data.items() if (kept := _pruned(value)) != {}}
