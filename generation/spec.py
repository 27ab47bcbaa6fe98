"""The study file's settings for generation. A stored study holds every one, so a new default cannot change it."""

import unicodedata
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from generation.errors import suggest
from generation.presentation.messages import Mention, Message
from generation.steering import MAX_LAMBDA, MIN_S, STRENGTHS, VARIANTS, Direction, Policy

WritingTask = Literal["paraphrase", "continue"]
Decoding = Literal["greedy", "nucleus"]
Trim = Literal[
    "preamble", "quotes", "echo", "cut_off", "unfinished", "entities", "markdown", "spacing", "curly_quotes", "capitals"
]
USUAL_TRIM: tuple[Trim, ...] = ("preamble", "quotes", "echo", "cut_off")  # in a study that generates texts
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=60)]
MAX_TEXT_LENGTH = 20_000  # of a source too
MAX_NEW_TOKENS = 4096
MAX_STRENGTHS, MAX_EDITIONS = 50, 20
MAX_TAU = 100  # nats, far above any model's entropy
MAX_PROTECTED, MAX_WORD_LENGTH = 5_000, 100
MAX_LEFT_OUT_REASON = 200


def _distinct(values: list) -> list:
    return list(dict.fromkeys(values))


def _as_a_set(words: list[str]) -> list[str]:
    """So that another order is no change."""
    return sorted({unicodedata.normalize("NFC", word.strip()) for word in words} - {""})


Distinct = AfterValidator(_distinct)
Protected = Annotated[
    list[Annotated[str, Field(max_length=MAX_WORD_LENGTH)]], Field(max_length=MAX_PROTECTED), AfterValidator(_as_a_set)
]


def broken_rule(reason: str, *keys: str) -> ValueError:
    """For a validator to raise. `keys` are a `UserError`'s settings, but start at the table that is being checked."""
    return PydanticCustomError("broken_rule", "{reason}", {"reason": reason, "keys": keys})


def first_repeat(values: Iterable[object]) -> int | None:
    """The place, from 1, of the first value that equals an earlier one."""
    listed = list(values)
    return next((place + 1 for place, value in enumerate(listed) if value in listed[:place]), None)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known:
                raise broken_rule(f'"{key}" is not a setting. {suggest(key, known)}', key)
        return data

    def require_one_of(self, *names: str) -> None:
        if sum(getattr(self, name) is not None for name in names) != 1:
            raise broken_rule(f"Give exactly one of {', '.join(names)}.", *names)


class SourcesSpec(Section):
    file: str | None = None
    texts: list[str] | None = None
    column: str | int | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    id: str | int | None = None
    split: Literal["lines", "sentences"] = "lines"
    min_words: int = Field(1, ge=1)
    max_words: int | None = Field(None, ge=1)
    sample: int | None = Field(None, ge=1)
    # Sources that annotators never see, by their text: each with its reason, and those that settings were found on.
    left_out: dict[str, Annotated[str, Field(min_length=1, max_length=MAX_LEFT_OUT_REASON)]] = {}
    tuning: list[str] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.require_one_of("file", "texts")
        return self


class SystemSpec(Section):
    """Texts made elsewhere, one for each of the sources."""

    name: Name
    file: str | None = None
    texts: list[str] | None = None
    column: str | int | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    id: str | int | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.require_one_of("file", "texts")
        return self


class LexiconSpec(Section):
    file: str | None = None
    words: list[str] | None = None
    frequent: int | None = Field(None, ge=1, le=100_000)
    expert: str | None = None
    lay: str | None = None
    size: int = Field(1000, ge=1, le=100_000)
    column: str | int | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    keep: dict[str, list[str]] = {}
    exclude: list[str] = []
    exclude_frequent: int = Field(0, ge=0, le=100_000)
    inflect: bool = False
    forms: str | dict[str, list[str]] | None = None
    tokens: Policy = "pieces"

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.require_one_of("file", "words", "frequent", "expert")
        if (self.expert is None) != (self.lay is None):
            raise broken_rule("A contrastive lexicon needs both expert and lay.", "lay", "expert")
        if self.keep and self.file is None:
            raise broken_rule("Keep filters the columns of a file, and no file is given.", "keep")
        if self.size != 1000 and self.expert is None:
            reason = "Size counts the terms of expert and lay; for the commonest words, set "
            raise broken_rule(Message(reason, Mention("frequent"), "."), "size")
        return self


class ModelSpec(Section):
    name: Name
    id: str = Field(min_length=1, max_length=500)
    revision: str | None = Field(None, max_length=100)
    tau: Literal["auto"] | Annotated[float, Field(ge=0, le=MAX_TAU)] = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"


class StrengthSpec(Section):
    alpha: float | None = Field(None, ge=0, le=1)
    lambda_: float | None = Field(None, alias="lambda", ge=0, le=MAX_LAMBDA)
    s: float = Field(0.3, ge=MIN_S)
    tau: float | None = Field(None, ge=0, le=MAX_TAU)  # in place of the model's


class EditionSpec(Section):
    """Which tokens steering acts on. Every steered condition is written once in each edition."""

    tokens: Policy
    protect: Protected = []


class ScoringSpec(Section):
    model: str | None = Field(None, max_length=500)  # the site's when not given; "" does without
    revision: str | None = Field(None, max_length=100)


class GenerationSpec(Section):
    direction: Direction = "towards"
    tasks: Annotated[list[WritingTask], Distinct] = Field(["paraphrase"], min_length=1)
    decoding: Annotated[list[Decoding], Distinct] = Field(["nucleus"], min_length=1)
    variants: Annotated[list[str], Distinct] = []
    strengths: Annotated[list[Name], Distinct] = Field(["soft", "strong"], min_length=1, max_length=MAX_STRENGTHS)
    custom_strengths: dict[Name, StrengthSpec] = {}
    controls: Annotated[list[Literal["ungated", "prompt"]], Distinct] = []
    protect: Protected = []
    editions: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9]{1,12}$")], EditionSpec] = Field(
        {}, max_length=MAX_EDITIONS
    )
    runs: int = Field(1, ge=1, le=1000)
    max_new_tokens: int = Field(128, ge=1, le=MAX_NEW_TOKENS)
    top_p: float = Field(0.9, ge=0.05, le=1)
    temperature: float = Field(1.0, ge=0.01, le=10)
    top_k: int = Field(16, ge=1)
    tau_share: float = Field(1 / 3, gt=0, lt=1)
    tau_max: float = Field(0.8, ge=0, le=MAX_TAU)  # the paper's highest: small models measure 2.4, and never move
    paired_sampling: bool = False
    prompts: dict[WritingTask, str] = {}
    base_prompts: dict[WritingTask, str] = {}  # for a model without a chat template
    control_instruction: str | None = None
    system_prompt: str | None = None

    def strength_parameters(self, strength: str) -> tuple[float, float]:
        """alpha_max or lambda_max, and s."""
        if custom := self.custom_strengths.get(strength):
            return custom.alpha or custom.lambda_ or 0.0, custom.s  # it has only the one that suits the direction
        return STRENGTHS[self.direction][strength]

    def own_tau(self, strength: str) -> float | None:
        return self.custom_strengths[strength].tau if strength in self.custom_strengths else None

    @model_validator(mode="after")
    def _check(self) -> Self:
        allowed = VARIANTS[self.direction]
        self.variants = self.variants or [allowed[-1]]
        for variant in self.variants:
            if variant not in allowed:
                reason = f'Steering {self.direction} has no variant "{variant}". {suggest(variant, allowed)}'
                raise broken_rule(reason, "variants", "direction")
        for name, custom in self.custom_strengths.items():
            self._check_custom_strength(name, custom)
        self.strengths = _distinct([*self.strengths, *self.custom_strengths])
        known = [*STRENGTHS[self.direction], *self.custom_strengths]
        for strength in self.strengths:
            if strength not in known:
                raise broken_rule(f'There is no strength "{strength}". {suggest(strength, known)}', "strengths")
        for key in ("prompts", "base_prompts"):
            for task, prompt in getattr(self, key).items():
                if "{source}" not in prompt:
                    raise broken_rule(f"The {task} prompt must contain {{source}}.", f"{key}.{task}")
        if "ungated" in self.editions:
            raise broken_rule('"ungated" is the name of a control; give the edition another.', "editions")
        return self

    def _check_custom_strength(self, name: str, custom: StrengthSpec) -> None:
        table = f"custom_strengths.{name}"
        if name in STRENGTHS[self.direction]:
            raise broken_rule(f'"{name}" is one of the paper\'s strengths; give yours another name.', table)
        needed, other = ("alpha", "lambda") if self.direction == "towards" else ("lambda", "alpha")
        given = custom.model_dump(exclude_none=True)
        if other in given or needed not in given:
            reason = f'The strength "{name}" steers {self.direction} with {needed} alone.'
            raise broken_rule(reason, f"{table}.{other if other in given else needed}", "direction")
