"""The study file's settings for the human evaluation. Publishing freezes them."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self, cast

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from annotation.stats.forecast import OVERLAP_RATERS
from annotation.stats.verdicts import Goal
from annotation.wording import catalogue
from generation.errors import suggest
from generation.presentation.messages import Mention, Message
from generation.spec import (
    MAX_TEXT_LENGTH,
    Decoding,
    Distinct,
    Name,
    Section,
    Trim,
    WritingTask,
    broken_rule,
    first_repeat,
)

Kind = Literal["yes_no", "scale", "slider", "preference", "marks"]
Measure = Literal["majority", "share"]
Good = Literal["high", "low", "yes", "no"]  # a preference is high if the text that is chosen is the better one
SOURCE = "source"  # the built-in system
AUTOMATIC_GOLD = 4  # pairs in each questionnaire
MAX_TOGETHER, MAX_LOOKS = 5, 10
USUAL_PAGES, USUAL_MINUTES = 25, 30  # at most, in a questionnaire
USUAL_RATERS, MAX_PANEL, MAX_NAME_LENGTH = 5, 200, 80
COMPANY_FEE, ACADEMIC_FEE = 0.428, 0.333  # Prolific's
MAX_QUESTIONS, MAX_PRACTICE, MAX_GOLD = 10, 20, 50
Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH)]
BothNames = Annotated[list[str], Field(min_length=2, max_length=2)]  # the reference and the candidate
Code = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{4,40}$")]
Parameter = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{1,40}$")]

# Their texts are in the wording, in each language. Yes or a high answer is the good one, and no mark.
BUILT_IN_QUESTIONS: dict[str, Kind] = {
    "grammatical": "yes_no",
    "meaning": "yes_no",
    "natural": "scale",
    "simple": "scale",
    "preferred": "preference",
    "errors": "marks",
}
AIM_AT_BETTER = ("simple", "preferred")
Contrasts = Literal["reference", "all"] | Sequence[Sequence[str]]
PROLIFIC_RETURN_URL = "https://app.prolific.com/submissions/complete?cc={code}"


def tidy_name(name: str) -> str:
    """Of someone on a panel."""
    if not 0 < len(name := " ".join(name.split())) <= MAX_NAME_LENGTH or not name.isprintable():
        raise broken_rule(f"A name needs 1 to {MAX_NAME_LENGTH} visible characters.")
    return name


class PairSpec(Section):
    baseline: Text
    treatment: Text
    comparison: str = Field("", max_length=200)
    source: str = Field("", max_length=MAX_TEXT_LENGTH)
    id: str = Field("", max_length=200)


PairPart = Literal["baseline", "treatment", "comparison", "source", "id"]


class PairsSpec(Section):
    file: str | None = None
    files: dict[PairPart, str] | None = None  # matched line by line
    rows: list[PairSpec] | None = Field(None, min_length=1)
    columns: dict[PairPart, str | int] = {}
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.require_one_of("file", "files", "rows")
        if self.files is not None and not {"baseline", "treatment"} <= self.files.keys():
            raise broken_rule('Files needs both texts, as in { baseline = "old.txt", treatment = "new.txt" }.', "files")
        return self


def good_answer(kind: Kind, good: Good) -> Good:
    """In the words of that kind of question."""
    words: tuple[Good, Good] = ("yes", "no") if kind in ("yes_no", "marks") else ("high", "low")
    return words[sign_of(good) < 0]


def usual_good(kind: Kind) -> Good:
    """Of a built-in question."""
    return good_answer(kind, "low" if kind == "marks" else "high")


def sign_of(good: Good | None) -> int:
    """What turns a score so that higher is better."""
    return -1 if good in ("low", "no") else 1


def usual_goal(name: str, kind: Kind) -> Goal:
    return "better" if name in AIM_AT_BETTER or kind == "preference" else "no_worse"


class Question(Section):
    name: Name
    kind: Kind = "yes_no"
    text: Text | None = None
    points: int = Field(5, ge=2, le=9)
    low: str = ""
    high: str = ""
    tie: bool = False
    margin: float | None = Field(None, gt=0, le=100)  # in its own units; the study's margin of its range if not given
    goal: Goal = cast(Goal, None)  # its default depends on the question, and is filled in below
    good: Good | None = None

    @property
    def has_goal(self) -> bool:
        return self.goal != "describe"

    @property
    def lacks_direction(self) -> bool:
        """Which keeps its study from being published."""
        return self.has_goal and not self.good

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = set(self.model_fields_set)
        if self.text is None and self.name in BUILT_IN_QUESTIONS and "kind" not in given:
            self.kind = BUILT_IN_QUESTIONS[self.name]
            self.tie = self.tie if "tie" in given else self.kind == "preference"
        asked_as = "scale" if self.kind == "slider" else self.kind  # a built-in scale may be a slider instead
        if self.text is None and BUILT_IN_QUESTIONS.get(self.name) != asked_as:
            raise broken_rule(f'The question "{self.name}" needs a text; {{n}} in it stands for 1 or 2.', "text")
        usual = usual_good(self.kind)
        if self.text is None and sign_of(self.good or usual) != sign_of(usual):
            raise broken_rule(f'The good answer to "{self.name}" is {usual}.', "good")
        if self.good or self.text is None or self.kind == "marks":
            self.good = good_answer(self.kind, self.good or usual)
        self.goal = self.goal or usual_goal(self.name, self.kind)
        self.model_fields_set.intersection_update(given)  # what was filled in here is a default like any other
        self._check_margin()
        return self

    def _check_margin(self) -> None:
        if self.margin and self.kind in ("yes_no", "preference", "marks") and self.margin >= 1:
            raise broken_rule("Give this question's margin as a fraction: 0.05 for five points.", "margin", "kind")
        if self.margin and self.kind == "scale" and self.margin >= self.points - 1:
            reason = f"The margin must be less than the scale's range of {self.points - 1} points."
            raise broken_rule(reason, "margin", "points", "kind")


class KnownPair(Section):
    """A pair with a right answer to the first question: practice, or gold hidden among the rest."""

    good: Text
    bad: Text
    source: str = ""
    explanation: str = ""
    others: list[Text] = Field([], max_length=MAX_TOGETHER - 2)  # not judged; they fill a page of texts shown together


class GoldPair(KnownPair):
    """A gold pair as a published study holds it."""

    question: str  # by which it is judged
    gap: float = 0  # on a scale, the good text must lead by more than this share of the range
    made_from: list[str] = []  # sources of the study


class Comprehension(Section):
    question: Text
    options: Annotated[list[Text], Distinct] = Field(min_length=2, max_length=9)
    answer: Text

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.answer not in self.options:
            raise broken_rule("Answer must be one of the options, letter for letter.", "answer", "options")
        return self


class ComparisonSpec(Section):
    model: str
    task: WritingTask
    decoding: Decoding
    variant: str
    strength: str = ""


class Pay(Section):
    hourly: float = Field(9.0, ge=0, le=1000)
    currency: Literal["GBP", "USD"] = "GBP"
    minutes: float | None = Field(None, gt=0, le=600)  # estimated from the texts when not given
    fee: float = Field(COMPANY_FEE, ge=0, le=2)
    vat: float = Field(0.2, ge=0, le=1)


class Platform(Section):
    id_parameter: Parameter = "PROLIFIC_PID"
    session_parameter: Parameter = "SESSION_ID"
    return_url: str = Field(PROLIFIC_RETURN_URL, pattern=r"^(https?://\S+)?$")
    completion_code: Code | None = None
    no_consent_code: Code | None = None
    return_code: Code | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        codes = self.model_dump(include={"completion_code", "no_consent_code", "return_code"}, exclude_none=True)
        if first_repeat(codes.values()):
            raise broken_rule("The three codes must differ.", *codes)
        return self


class EvaluationSpec(Section):
    # Which conditions meet their baseline: one for each model, task and strength, or a list.
    decoding: Decoding | None = None
    variant: str | None = None
    strengths: Annotated[list[str], Distinct] | None = Field(None, min_length=1)
    comparisons: list[ComparisonSpec] | None = Field(None, min_length=1)

    # Or any systems, by name. The first is the reference.
    systems: Annotated[list[str], Distinct] | None = Field(None, min_length=2, max_length=100)
    contrasts: Literal["reference", "all"] | Annotated[list[BothNames], Field(min_length=1)] = "reference"
    layout: Literal["pairs", "together"] = "pairs"

    pairs: int | None = Field(None, ge=1)
    # Drafting fits the size, and `long_texts`, to the texts: see design/timing.py.
    questionnaire_size: int | None = Field(None, ge=1, le=500)
    questionnaire_minutes: float | None = Field(None, ge=5, le=600)
    raters: int = Field(USUAL_RATERS, ge=1, le=100)
    panel: list[Annotated[str, AfterValidator(tidy_name)]] = Field([], max_length=MAX_PANEL)  # in place of a crowd
    overlap: int = Field(0, ge=0)
    looks: int = Field(1, ge=1, le=MAX_LOOKS)
    measure: Measure = "majority"
    margin: float = Field(0.10, gt=0, lt=1)
    trim: Annotated[list[Trim], Distinct] = []
    counterbalance: bool = False
    seat_timeout_minutes: float = Field(30, gt=0, le=100_000)
    questionnaires_per_annotator: int = Field(1, ge=1, le=100)

    questions: list[Question] = Field([Question(name="grammatical")], min_length=1, max_length=MAX_QUESTIONS)
    show_source: bool = False
    show_beginning: bool = True  # above continuations
    long_texts: bool | None = None
    consent: Text | None = None
    keep_id_on_withdrawal: bool = True
    instructions: Text | None = None
    contact: str = Field("", max_length=300)
    ask_comment: bool = True
    ask_note: bool = False
    wording: dict[str, Text] = {}

    practice: list[KnownPair] = Field([], max_length=MAX_PRACTICE)
    comprehension: Comprehension | None = None
    attention_checks: int = Field(0, ge=0, le=10)
    attention_question: Literal["yes_no"] | None = None  # in place of the study's own questions
    gold: list[KnownPair] | None = Field(None, max_length=MAX_GOLD)  # automatic if not given
    allowed_attention_failures: int | None = Field(None, ge=0)
    allowed_gold_failures: int | None = Field(None, ge=0)

    pay: Pay = Pay()
    platform: Platform = Platform()

    @property
    def names_systems(self) -> bool:
        return bool(self.systems) or self.contrasts != "reference" or self.layout != "pairs"

    @property
    def most_pages(self) -> int:
        """In a questionnaire."""
        return self.questionnaire_size or USUAL_PAGES

    @property
    def anonymous_panel(self) -> list[str]:
        return [f"rater-{number}" for number in range(1, len(self.panel) + 1)]

    @field_validator("contrasts", mode="wrap")
    @classmethod
    def _check_contrasts(cls, given: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> object:
        try:
            contrasts = validate(given)
        except ValidationError:
            raise broken_rule('Give "reference", "all", or a list such as [["human", "strong"]].') from None
        if isinstance(contrasts, str):
            return contrasts
        if len({frozenset(both) for both in contrasts if both[0] != both[1]}) < len(contrasts):
            raise broken_rule("Each comparison needs two different systems, which meet only once.")
        named, systems = {name for both in contrasts for name in both}, info.data.get("systems")
        if systems and (odd := sorted(named.symmetric_difference(systems))):
            raise broken_rule(f'"{odd[0]}" must be both among the systems and in a comparison, or in neither.')
        return contrasts

    @property
    def attention_allowance(self) -> int:
        """By default one slip is forgiven, unless there is only one check."""
        if self.allowed_attention_failures is None:
            return int(self.attention_checks > 1)
        return self.allowed_attention_failures

    @property
    def gold_pages(self) -> int:
        """In each questionnaire. An automatic pair needs a question that has a good answer."""
        if self.gold is None:
            return AUTOMATIC_GOLD if any(question.has_goal or question.good for question in self.questions) else 0
        return len(self.gold)

    @property
    def gold_allowance(self) -> int:
        """Where nothing is set, one automatic pair may be failed, and all of the researcher's own."""
        if self.allowed_gold_failures is None:
            return 1 if self.gold is None else len(self.gold)
        return self.allowed_gold_failures

    @property
    def checks_attention(self) -> bool:
        """Whether someone who does not read can be excluded by rule."""
        return self.gold_allowance < self.gold_pages or self.attention_allowance < self.attention_checks

    @property
    def rates_sources(self) -> bool:
        listed = [] if isinstance(self.contrasts, str) else self.contrasts
        return any(SOURCE in names for names in (self.systems or [], *listed))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if number := first_repeat(question.name.casefold() for question in self.questions):
            raise broken_rule("Two questions have the same name.", f"questions.{number}.name")
        if self.comparisons and (self.decoding or self.variant or self.strengths):
            reason = "Give either comparisons, or decoding, variant and strengths."
            raise broken_rule(reason, "decoding", "variant", "strengths", "comparisons")
        self._check_show_source()
        for number, question in enumerate(self.questions, 1):
            if self.layout == "together" and question.kind == "preference":
                reason = "A preference is a choice between two texts, so it needs the layout in pairs."
                raise broken_rule(reason, f"questions.{number}.kind", "layout")
        if self.looks > 1 and not any(question.has_goal for question in self.questions):
            reason = "Waves stop on the claim, so at least one question needs a goal."
            raise broken_rule(reason, "looks", "questions.1.goal")
        if self.overlap and self.raters >= 3:
            reason = "The overlap gives some pairs three raters, so the others need one or two."
            raise broken_rule(reason, "overlap", "raters")
        self._check_panel()
        return self

    def _check_panel(self) -> None:
        if not (size := len(self.panel)):
            if not self.pay.hourly:
                raise broken_rule("A crowd must be paid, so give more than 0.", "pay.hourly", "panel")
            return
        if number := first_repeat(name.casefold() for name in self.panel):
            raise broken_rule(f'"{self.panel[number - 1]}" is on the panel twice. Tell the two apart.', "panel")
        if self.raters > size:
            problem = f"A panel of {size} cannot give each pair {self.raters} different raters. Set "
            reason = Message(problem, Mention("raters"), f" to {size} or fewer, or name {self.raters - size} more.")
            raise broken_rule(reason, "raters", "panel")
        if self.overlap and size < OVERLAP_RATERS:
            problem = f"A panel of {size} cannot give any pair three raters. Name {OVERLAP_RATERS - size} more, or set "
            raise broken_rule(Message(problem, Mention("overlap"), " to 0."), "overlap", "panel")

    def _check_show_source(self) -> None:
        meaning = [f"questions.{n}.kind" for n, q in enumerate(self.questions, 1) if q.name == "meaning" and not q.text]
        setting = Mention("show_source")
        if meaning and not self.show_source:
            reason = Message('The question "meaning" compares with the source, so it needs ', setting, ".")
            raise broken_rule(reason, "show_source", *meaning)
        for name, pairs in (("gold", self.gold or []), ("practice", self.practice)):
            for number, pair in enumerate(pairs, 1):
                if self.show_source and not pair.source:
                    reason = Message(
                        "With ", setting, ", each gold and practice pair needs a source (its original) too."
                    )
                    raise broken_rule(reason, f"{name}.{number}.source", "show_source", *meaning)

    @model_validator(mode="after")
    def _check_wording(self) -> Self:
        english = catalogue("en")
        for key, text in self.wording.items():
            if key not in english:
                raise broken_rule(f'Wording has no entry "{key}". {suggest(key, english)}', f"wording.{key}")
            if key == "attention_question" and "{answer}" not in text:
                raise broken_rule("Wording.attention_question must name the required {answer}.", f"wording.{key}")
        return self
