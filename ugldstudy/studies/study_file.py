"""The study file: reading it and checking it."""

import json
import re
import tomllib
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from annotation.spec import EvaluationSpec, PairsSpec
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.inputs.prompts import with_prompts, without_prompts
from generation.spec import (
    GenerationSpec,
    LexiconSpec,
    ModelSpec,
    Name,
    ScoringSpec,
    Section,
    SourcesSpec,
    SystemSpec,
    broken_rule,
    first_repeat,
)
from ugldstudy.studies.defaults import implied_defaults, look_up, with_defaults
from ugldstudy.studies.validation import explain, mistake_in

LANGUAGE_SPELLINGS = {"eng": "en", "english": "en", "ita": "it", "italian": "it", "italiano": "it"}
MAX_MODELS, MAX_SYSTEMS = 20, 50
MAX_LABEL_LENGTH = 100
HEAD = ("name", "title", "language", "seed")
# tomllib's time and memory grow with the square of a dotted key's length.
LONG_KEY = re.compile(r"""(?m)(^|[{,\[])([ \t]*+([\w-]++|"([^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.){40}""")


class StudyFile(Section):
    name: Name
    title: str = Field("", max_length=200)
    language: str = Field("en", pattern=r"^[a-z]{2,3}$")
    seed: int = Field(0, ge=0, lt=2**63)
    sources: SourcesSpec | None = None
    lexicon: LexiconSpec | None = None
    models: list[ModelSpec] | None = Field(None, min_length=1, max_length=MAX_MODELS)
    generation: GenerationSpec | None = None
    systems: list[SystemSpec] | None = Field(None, min_length=1, max_length=MAX_SYSTEMS)
    pairs: PairsSpec | None = None
    scoring: ScoringSpec | None = None
    evaluation: EvaluationSpec | None = None

    @model_validator(mode="before")
    @classmethod
    def _imply(cls, data: object) -> object:
        return with_defaults(data) if isinstance(data, dict) else data

    @field_validator("name")
    @classmethod
    def _leave_room_for_rehearsals(cls, name: str) -> str:
        if name.endswith("-rehearsal"):
            raise broken_rule('Names that end in "-rehearsal" are kept for rehearsals.')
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
        parts = {"sources": self.sources, "lexicon": self.lexicon, "models": self.models}
        if self.pairs:
            if any(parts.values()) or self.generation:
                raise broken_rule(
                    "A study has either [pairs] or [sources], [lexicon] and [[models]], not both.", "pairs"
                )
            if self.systems:
                reason = "[[systems]] are matched to [sources], which a study of [pairs] does not have."
                raise broken_rule(reason, "systems")
            return self
        if number := first_repeat(system.name.casefold() for system in self.systems or []):
            raise broken_rule("Two systems have the same name.", f"systems.{number}.name")
        if self.systems and self.sources and not (self.models or self.generation):
            return self
        if self.systems and not self.sources:
            reason = "[sources] must be given, since each of the [[systems]] has a text for every source."
            raise broken_rule(reason, "sources")
        if missing := [name for name, part in parts.items() if not part]:
            headings = " and ".join("[[models]]" if name == "models" else f"[{name}]" for name in missing)
            raise broken_rule(f"{headings} must be given, or else [pairs] for pairs made elsewhere.", *missing)
        if number := first_repeat(model.name for model in self.models or []):
            raise broken_rule("Two models have the same name.", f"models.{number}.name", f"models.{number}.id")
        return self

    def sections(self) -> dict[str, Any]:
        """As stored, with every setting written out. Texts given in the file have tables of their own."""
        bulk: Any = {"sources": {"texts", "left_out", "tuning"}, "pairs": {"rows"}, "systems": True}
        given = self.model_dump(exclude=dict.fromkeys(HEAD, True) | bulk)
        if self.generation:
            given["generation"] = with_prompts(self.generation, self.language).model_dump()
        always = {"evaluation": EvaluationSpec().model_dump(), "scoring": ScoringSpec().model_dump()}
        return always | {name: section for name, section in given.items() if section is not None}

    def without_defaults(self) -> dict[str, Any]:
        """The least that gives this file again. What is left out follows when another setting is changed."""
        generation, whole = self.generation and without_prompts(self.generation, self.language), self.model_dump()
        data = self.model_copy(update={"generation": generation}).model_dump(exclude_defaults=True)
        for (*sections, key), usual in implied_defaults(whole).items():
            table, value = data, look_up(whole, [*sections, key])
            for section in sections:
                table = table.setdefault(section, {})
            table.pop(key, None)
            if value != usual:
                table[key] = value
        return data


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
        raise explain(errors) from None
    if "\\u0000" in json.dumps(file.model_dump()).replace("\\\\", ""):
        raise UserError("A text holds a NUL character. Remove it.")
    return file


def check_labels(evaluation: EvaluationSpec) -> None:
    """Not a rule of the settings themselves, since a published plan must open whatever its labels' length."""
    for number, question in enumerate(evaluation.questions, 1):
        for end in ("low", "high"):
            if (length := len(getattr(question, end))) > MAX_LABEL_LENGTH:
                reason = f"This label has {length:,} characters; the limit is {MAX_LABEL_LENGTH}. Shorten it."
                raise mistake_in(f"evaluation.questions.{number}.{end}", reason)
