"""The study file's settings for generation. A stored study holds every one, so a new default cannot change it."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from generation.errors import suggest
from generation.steering import STRENGTHS, VARIANTS, Direction, Steering

WritingTask = Literal["paraphrase", "continue"]
Decoding = Literal["greedy", "nucleus"]
Trim = Literal["preamble", "quotes", "echo", "unfinished"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=60)]
MAX_SOURCE_LENGTH = 5_000


def _distinct(values: list) -> list:
    return list(dict.fromkeys(values))


Distinct = AfterValidator(_distinct)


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
                raise ValueError(f'"{key}" is not a setting. {suggest(key, known)}')
        return data

    def require_one_of(self, *names: str) -> None:
        if sum(getattr(self, name) is not None for name in names) != 1:
            raise ValueError(f"give exactly one of {', '.join(names)}")


class SourcesSpec(Section):
    file: str | None = None
    texts: list[str] | None = None
    column: str | int | None = None
    header: bool | None = None
    sheet: str | None = None
    split: Literal["lines", "sentences"] = "lines"
    min_words: int = Field(1, ge=1)
    max_words: int | None = Field(None, ge=1)
    sample: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.require_one_of("file", "texts")
        return self


class SystemSpec(Section):
    """Texts made elsewhere, one for each row of the sources."""

    name: Name
    file: str | None = None
    texts: list[str] | None = None
    column: str | int | None = None
    header: bool | None = None
    sheet: str | None = None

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
    keep: dict[str, list[str]] = {}
    exclude: list[str] = []
    exclude_frequent: int = Field(0, ge=0, le=100_000)
    inflect: bool = False
    forms: str | dict[str, list[str]] | None = None
    tokens: Literal["pieces", "first", "whole"] = "pieces"

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.require_one_of("file", "words", "frequent", "expert")
        if (self.expert is None) != (self.lay is None):
            raise ValueError("a contrastive lexicon needs both expert and lay")
        if self.keep and self.file is None:
            raise ValueError("keep filters the columns of a file, and no file is given")
        if self.size != 1000 and self.expert is None:
            raise ValueError("size counts the terms of expert and lay; for the commonest words, set frequent")
        return self


class ModelSpec(Section):
    name: Name
    id: str = Field(min_length=1, max_length=500)
    revision: str | None = Field(None, max_length=100)
    tau: Literal["auto"] | Annotated[float, Field(ge=0, le=100)] = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"


class StrengthSpec(Section):
    alpha: float | None = None
    lambda_: float | None = Field(None, alias="lambda")
    s: float = 0.3
    tau: float | None = Field(None, ge=0, le=100)  # in place of the model's


class ScoringSpec(Section):
    model: str | None = Field(None, max_length=500)  # the site's when not given; "" does without
    revision: str | None = Field(None, max_length=100)


class GenerationSpec(Section):
    direction: Direction = "towards"
    tasks: Annotated[list[WritingTask], Distinct] = Field(["paraphrase"], min_length=1)
    decoding: Annotated[list[Decoding], Distinct] = Field(["nucleus"], min_length=1)
    variants: Annotated[list[str], Distinct] = []
    strengths: Annotated[list[Name], Distinct] = Field(["soft", "strong"], min_length=1, max_length=50)
    custom_strengths: dict[Name, StrengthSpec] = {}
    controls: Annotated[list[Literal["ungated", "prompt"]], Distinct] = []
    runs: int = Field(1, ge=1, le=1000)
    max_new_tokens: int = Field(128, ge=1, le=4096)
    top_p: float = Field(0.9, ge=0.05, le=1)
    temperature: float = Field(1.0, ge=0.01, le=10)
    top_k: int = Field(16, ge=1)
    tau_share: float = Field(1 / 3, gt=0, lt=1)
    paired_sampling: bool = False
    prompts: dict[WritingTask, str] = {}
    control_instruction: str | None = None
    system_prompt: str | None = None

    def strength_parameters(self, strength: str) -> tuple[float, float]:
        """alpha_max or lambda_max, and s."""
        if custom := self.custom_strengths.get(strength):
            intensity = custom.alpha if self.direction == "towards" else custom.lambda_
            if intensity is None or None not in (custom.alpha, custom.lambda_):
                key = "alpha" if self.direction == "towards" else "lambda"
                raise ValueError(f'the strength "{strength}" steers {self.direction} with {key} alone')
            return intensity, custom.s
        if strength not in STRENGTHS[self.direction]:
            known = [*STRENGTHS[self.direction], *self.custom_strengths]
            raise ValueError(f'there is no strength "{strength}". {suggest(strength, known)}')
        return STRENGTHS[self.direction][strength]

    def own_tau(self, strength: str) -> float | None:
        return self.custom_strengths[strength].tau if strength in self.custom_strengths else None

    @model_validator(mode="after")
    def _check(self) -> Self:
        allowed = VARIANTS[self.direction]
        self.variants = self.variants or [allowed[-1]]
        for variant in self.variants:
            if variant not in allowed:
                raise ValueError(f'steering {self.direction} has no variant "{variant}". {suggest(variant, allowed)}')
        if taken := [name for name in self.custom_strengths if name in STRENGTHS[self.direction]]:
            raise ValueError(f'"{taken[0]}" is one of the paper\'s strengths; give yours another name')
        self.strengths = _distinct([*self.strengths, *self.custom_strengths])
        for strength in self.strengths:
            intensity, s = self.strength_parameters(strength)
            Steering(allowed[0], intensity, 0, s)
        for task, prompt in self.prompts.items():
            if "{source}" not in prompt:
                raise ValueError(f"the {task} prompt must contain {{source}}")
        return self
