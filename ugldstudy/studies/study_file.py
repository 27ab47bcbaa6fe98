"""The study file: reading it, checking it, and writing one that recreates a stored study."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from annotation.design.treatments import evaluation_of, stored_evaluation
from annotation.spec import EvaluationSpec, PairsSpec
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.models import Study
from generation.spec import GenerationSpec, LexiconSpec, ModelSpec, Name, ScoringSpec, Section, SourcesSpec, SystemSpec

LANGUAGE_SPELLINGS = {"eng": "en", "english": "en", "ita": "it", "italian": "it", "italiano": "it"}
MAX_SYSTEMS = 50
HEAD = ("name", "title", "language", "seed")
# tomllib's time and memory grow with the square of a dotted key's length.
LONG_KEY = re.compile(r"""(?m)(^|[{,\[])([ \t]*+([\w-]++|"([^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.){40}""")


class SettingError(UserError):
    """A mistake that belongs to one setting, so that a form can show it beside its field."""

    def __init__(self, path: str, reason: str, *, named: bool = True) -> None:
        super().__init__(f"{path}: {reason}" if path and named else reason)
        self.path, self.reason = path, reason
        self.others: list[SettingError] = []  # found at the same time


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Ties any mistake inside to a setting, unless it knows its own."""
    try:
        yield
    except UserError as error:
        raise SettingError(error.setting or path, str(error), named=False) from None


class StudyFile(Section):
    name: Name
    title: str = Field("", max_length=200)
    language: str = Field("en", pattern=r"^[a-z]{2,3}$")
    seed: int = Field(0, ge=0, lt=2**63)
    sources: SourcesSpec | None = None
    lexicon: LexiconSpec | None = None
    models: list[ModelSpec] | None = Field(None, min_length=1, max_length=20)
    generation: GenerationSpec | None = None
    systems: list[SystemSpec] | None = Field(None, min_length=1, max_length=MAX_SYSTEMS)
    pairs: PairsSpec | None = None
    scoring: ScoringSpec | None = None
    evaluation: EvaluationSpec | None = None

    @field_validator("name")
    @classmethod
    def _leave_room_for_rehearsals(cls, name: str) -> str:
        if name.endswith("-rehearsal"):
            raise ValueError('names that end in "-rehearsal" are kept for rehearsals')
        return name

    @field_validator("language", mode="before")
    @classmethod
    def _to_code(cls, language: object) -> object:
        if not isinstance(language, str):
            return language
        code = language.lower().replace("_", "-").partition("-")[0]
        return LANGUAGE_SPELLINGS.get(code, code)

    @model_validator(mode="after")
    def _check(self) -> Self:
        parts = {"[sources]": self.sources, "[lexicon]": self.lexicon, "[[models]]": self.models}
        if self.pairs:
            if any(parts.values()) or self.generation:
                raise ValueError("a study has either [pairs] or [sources], [lexicon] and [[models]], not both")
            if self.systems:
                raise ValueError("[[systems]] are matched to [sources], which a study of [pairs] does not have")
            return self
        if len({system.name.casefold() for system in self.systems or []}) < len(self.systems or []):
            raise ValueError("two systems have the same name")
        if self.systems and self.sources and not (self.models or self.generation):
            return self
        if self.systems and not self.sources:
            raise ValueError("[sources] must be given, since each of the [[systems]] has a text for every source")
        if missing := [name for name, part in parts.items() if not part]:
            raise ValueError(f"{' and '.join(missing)} must be given, or else [pairs] for pairs made elsewhere")
        if len({model.name for model in self.models or []}) < len(self.models or []):
            raise ValueError("two models have the same name")
        self.generation = self.generation or GenerationSpec.model_validate({})
        return self

    def sections(self) -> dict[str, Any]:
        """As stored with the study. Texts given in the file itself have tables of their own."""
        bulk: Any = {"sources": {"texts"}, "pairs": {"rows"}, "systems": True}
        return self.model_dump(exclude=dict.fromkeys(HEAD, True) | bulk, exclude_none=True)


def parse_toml(file: InputFile) -> dict[str, Any]:
    if LONG_KEY.search(file.text):
        raise UserError(f"{file.name} has a key of more than 40 parts. Check that it is a study file.")
    try:
        return tomllib.loads(file.text)
    except (ValueError, RecursionError) as error:
        hint = "Text goes in straight double quotes, and paths take forward slashes."
        raise UserError(f"{file.name} is not valid TOML: {error}. {hint}") from None


def check_study_file(data: dict[str, Any]) -> StudyFile:
    try:
        file = StudyFile.model_validate(data)
    except ValidationError as errors:
        raise _explain(errors) from None
    if "\\u0000" in json.dumps(file.model_dump()).replace("\\\\", ""):
        raise SettingError("", "A text holds a NUL character. Remove it.")
    return file


def check_evaluation(data: dict[str, Any]) -> EvaluationSpec:
    try:
        return EvaluationSpec.model_validate(data)
    except ValidationError as errors:
        raise _explain(errors) from None


def _explain(errors: ValidationError) -> SettingError:
    by_path: dict[str, SettingError] = {}
    for error in map(_explain_one, errors.errors()[:20]):
        by_path.setdefault(error.path, error)
    first, *others = by_path.values()
    first.others = others
    return first


def _explain_one(error: ErrorDetails) -> SettingError:
    # The location of a union's error ends with the name of a type, which means nothing to a user.
    parts = [p + 1 if isinstance(p, int) else p for p in error["loc"] if "[" not in str(p) and p not in ("str", "int")]
    path, reason = ".".join(map(str, parts)), error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        reason = "this setting is required"
    elif path.startswith("models.") and path.endswith(".tau"):
        reason = 'give "auto", or a number of nats from 0 to 100'
    elif error["type"] == "string_pattern_mismatch":
        hints = {"language": 'a code such as "en" or "it"', "return_url": "an address that begins with https://"}
        reason = "give " + hints.get(str(parts[-1]), "letters, digits and hyphens, without spaces")
    elif error["type"] == "model_type":
        reason = "this is a section, with settings under its name in square brackets"
    elif error["type"] == "list_type":
        reason = (
            f"write [[{path}]], with two brackets"
            if path in ("models", "systems")
            else "give a list, in square brackets"
        )
    elif error["type"] != "value_error":
        reason += f", not {str(error['input'])[:40]!r}"
    if not reason.endswith((".", "?")):
        reason += "."
    return SettingError(path, reason[0].upper() + reason[1:])


def snapshot(study: Study) -> dict[str, Any]:
    """A study file with its inputs inside it, so that it needs no other file."""
    data: dict[str, Any] = {name: getattr(study, name) for name in HEAD}
    if original := study.rehearsal_of:
        data["name"] = f"{original.name}-simulated"
        if not study.imported_pairs.exists():  # it shows the original's systems
            return snapshot(original) | data | {"evaluation": stored_evaluation(study).model_dump(exclude_none=True)}
    data["evaluation"] = evaluation_of(study).model_dump(exclude_none=True)
    if "scoring" in study.spec:
        data["scoring"] = study.spec["scoring"]
    if not study.has_sources:
        rows = study.imported_pairs.values_list("comparison", "source", "baseline", "treatment", "origin")
        names = ("comparison", "source", "baseline", "treatment", "id")
        return data | {"pairs": {"rows": [dict(zip(names, row, strict=True)) for row in rows]}}
    if study.generates:
        data |= {"models": _pinned_models(study), "generation": study.generation.model_dump(exclude_none=True)}
    data["sources"] = {"texts": list(study.sources.values_list("text", flat=True))}
    if "lexicon" in study.spec:
        data["lexicon"] = _whole_lexicon(study)
    if systems := [{"name": name, "texts": texts} for name, texts in stored_texts(study).items()]:
        data["systems"] = systems
    return data


def stored_texts(study: Study) -> dict[str, list[str]]:
    """Each imported system's text for every source, empty where it is missing."""
    sources, systems = list(study.sources.values_list("id", flat=True)), {}
    for system in study.imported_systems.all():
        texts = dict(system.texts.values_list("source", "text"))
        systems[system.name] = [texts.get(source, "") for source in sources]
    return systems


def _pinned_models(study: Study) -> list[dict[str, Any]]:
    revisions = dict(study.language_models.values_list("name", "revision"))
    models = [model.model_dump(exclude_none=True) for model in study.model_specs]
    for model in models:
        if (revision := revisions[model["name"]]) and not revision.startswith("folder-"):
            model["revision"] = revision
    return models


def _whole_lexicon(study: Study) -> dict[str, Any]:
    lexicon = study.lexicon
    kept = study.lexicon_spec.model_dump(include={"tokens", "exclude", "exclude_frequent"}) | {"words": lexicon.entries}
    if forms := {entry: lexicon.forms[entry] for entry in lexicon.entries if lexicon.forms[entry] != [entry]}:
        kept["forms"] = forms
    return kept


def settings_of(study: Study) -> dict[str, Any]:
    """A stored study's settings without their defaults, and with blanks for the inputs, which cannot change."""
    blanks: dict[str, Any] = {name: {"file": ""} for name in ("sources", "lexicon") if name in study.spec}
    blanks = blanks or {"pairs": {"file": ""}}
    blanks["systems"] = [{"name": system.name, "file": ""} for system in study.imported_systems.all()] or None
    sections = {"evaluation": stored_evaluation(study).model_dump()}
    if study.generates:
        sections["generation"] = study.generation.model_dump()
    if "scoring" in study.spec:
        sections["scoring"] = study.spec["scoring"]
    models = {"models": [model.model_dump() for model in study.model_specs] or None}
    file = check_study_file({name: getattr(study, name) for name in HEAD} | sections | models | blanks)
    return file.model_dump(exclude_defaults=True)
