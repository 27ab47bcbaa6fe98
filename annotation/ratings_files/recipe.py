"""What the user says about a ratings file: the flags of `analyze`, or the dashboard's form."""

import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from annotation.models import BASELINE
from annotation.spec import Contrasts, Good, Measure
from annotation.stats.means import Bounds
from annotation.stats.verdicts import Goal
from generation.errors import UserError, suggest
from generation.inputs.files.inputs import InputFile

# Of an answer.
LABELS = ("comparison", "pair", "annotator", "system", "position", "question", "first", "second", "cluster")
SPAN_ROLES = ("text", "marked", "start", "end")
ROLES = (*LABELS, "answer", "winner", "time", *SPAN_ROLES)
ACROSS = ("question", "system", "annotator", "pair")
DEFAULT_MARGIN = 0.1
REPEATS = ("first", "last", "sum")
RATER_CASES = ("merge", "keep")
EVERY_QUESTION = ""
NUMBER = r"[-+]?\d{0,9}\.?\d{1,9}"


@dataclass(frozen=True)
class Recipe:
    baseline: str = BASELINE
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by role; [""] says that there is none
    across: str = "question"  # what the names of several answer columns are
    key: InputFile | None = None
    sheet: str | None = None
    encoding: str | None = None
    keep: Mapping[str, Sequence[str]] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)  # the file's word for an answer, and ours
    scales: Collection[str] = ()
    missing: Collection[str] = ()
    real: Collection[str] = ()
    repeats: str | None = None
    rater_case: str | None = None
    # How the ratings are then judged.
    contrasts: Contrasts = "reference"
    measure: Measure = "majority"
    margin: float = DEFAULT_MARGIN
    # These are by question.
    margins: Mapping[str, float] = field(default_factory=dict)  # in its own units
    good: Mapping[str, Good] = field(default_factory=dict)
    goals: Mapping[str, Goal] = field(default_factory=dict)
    ranges: Mapping[str, Bounds] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.margin < 1:
            raise UserError("Give --margin as a fraction: 0.1 for ten points.")
        for role in self.columns:
            if role not in ROLES:
                raise UserError(f'Ratings have no column "{role}". {suggest(role, ROLES)}')

    def command(self, paths: Sequence[str]) -> str:
        flags = [
            *(("column", f"{role}={name}") for role, names in self.columns.items() for name in names),
            ("across", self.across if self.across != "question" else None),
            ("key", self.key.name if self.key else None),
            ("sheet", self.sheet),
            ("encoding", self.encoding),
            *(("keep", f"{column}={','.join(values)}") for column, values in self.keep.items()),
            *(("value", f"{theirs}={ours}") for theirs, ours in self.values.items()),
            *(("scale", question) for question in self.scales),
            *(("missing", code) for code in self.missing),
            *(("real", number) for number in self.real),
            ("repeats", self.repeats),
            ("rater-case", self.rater_case),
            ("baseline", self.baseline if self.baseline != BASELINE else None),
            ("contrasts", "all" if self.contrasts == "all" else None),
            *(("contrast", ",".join(both)) for both in self.contrasts if not isinstance(both, str)),
            ("measure", self.measure if self.measure != "majority" else None),
            ("margin", str(self.margin) if self.margin != DEFAULT_MARGIN else None),
            *(("points-margin", _for(question, f"{points:g}")) for question, points in self.margins.items()),
            *(("good", _for(question, good)) for question, good in self.good.items()),
            *(("goal", _for(question, goal)) for question, goal in self.goals.items()),
            *(("range", _for(question, f"{low:g}:{high:g}")) for question, (low, high) in self.ranges.items()),
        ]
        words = ["ugldstudy", "analyze", *paths]
        for flag, value in flags:
            if value:
                words += [f"--{flag}={value}"] if value.startswith("-") else [f"--{flag}", value]
        return shlex.join(words)


def _for(question: str, value: str) -> str:
    return value if question == EVERY_QUESTION else f"{question}={value}"


def parse_columns(mappings: Sequence[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for mapping in mappings:
        if "=" not in mapping:
            raise UserError(f"--column {mapping} needs our name and yours, as in --column pair=item_id.")
        ours, _, yours = mapping.partition("=")
        columns.setdefault(ours.strip().lower(), []).append(yours.strip())
    return columns


def parse_values(mappings: Sequence[str]) -> dict[str, str]:
    if wrong := [mapping for mapping in mappings if "=" not in mapping]:
        raise UserError(f"--value {wrong[0]} needs the file's word and what it means, as in --value good=4.")
    return {theirs.strip(): ours.strip() for theirs, _, ours in (mapping.rpartition("=") for mapping in mappings)}


def parse_contrasts(listed: Sequence[str]) -> list[list[str]]:
    contrasts = [[system.strip() for system in both.split(",")] for both in dict.fromkeys(listed)]
    for both in contrasts:
        if len(both) != 2 or both[0] == both[1]:
            raise UserError(f"--contrast {','.join(both)} needs two systems, the reference first: human,strong.")
    return contrasts


def parse_judging(listed: Callable[[str], Sequence[str]]) -> dict[str, Any]:
    """A recipe's settings by question. `listed` gives what was typed for each: QUESTION=VALUE, or a value for all."""

    def parse(name: str, flag: str, read: Callable[[str], Any], need: str) -> dict[str, Any]:
        found = {}
        for mapping in listed(name):
            question, _, value = mapping.rpartition("=")
            if not (parsed := read(value.strip().lower().replace("−", "-"))):
                raise UserError(f"--{flag} {mapping} needs {need}.")
            found[question.strip()] = parsed
        return found

    return {
        "margins": parse("margins", "points-margin", _margin, "a question and its points, as in natural=0.5"),
        "good": parse("good", "good", _one_of(Good), "high, low, yes or no, as in --good errors=low"),
        "goals": parse("goals", "goal", _one_of(Goal), "better, no_worse or describe, as in --goal simple=better"),
        "ranges": parse("ranges", "range", _range, "the lowest and the highest answer, as in --range natural=0:4"),
    }


def _one_of(choices: object) -> Callable[[str], str | None]:
    return lambda text: word if (word := re.sub("[- ]", "_", text)) in get_args(choices) else None


def _margin(text: str) -> float | None:
    return float(text) if re.fullmatch(NUMBER, text) and float(text) > 0 else None


def _range(text: str) -> Bounds | None:
    ends = re.fullmatch(rf"({NUMBER}) *: *({NUMBER})", text)
    return (float(ends[1]), float(ends[2])) if ends and float(ends[1]) < float(ends[2]) else None
