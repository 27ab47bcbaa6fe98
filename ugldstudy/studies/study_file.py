"""The study file: reading it and checking it."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from annotation.spec import EvaluationSpec, PairsSpec
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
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
        """As stored, with every setting written out. Texts given in the file have tables of their own."""
        bulk: Any = {"sources": {"texts"}, "pairs": {"rows"}, "systems": True}
        given = self.model_dump(exclude=dict.fromkeys(HEAD, True) | bulk)
        always = {"evaluation": EvaluationSpec().model_dump(), "scoring": ScoringSpec().model_dump()}
        return always | {name: section for name, section in given.items() if section is not None}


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
