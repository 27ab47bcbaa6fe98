"""What the user says about a ratings file: the flags of `analyze`, or the dashboard's form."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from annotation.models import BASELINE
from annotation.spec import Contrasts, Measure
from generation.errors import UserError, suggest
from generation.inputs.files.inputs import InputFile

LABELS = ("comparison", "pair", "annotator", "system", "position", "question", "first", "second")  # of an answer
ROLES = (*LABELS, "answer", "winner")
ACROSS = ("question", "system", "annotator", "pair")
DEFAULT_MARGIN = 0.1
REPEATS = ("first", "last")
RATER_CASES = ("merge", "keep")


@dataclass(frozen=True)
class Recipe:
    baseline: str = BASELINE
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by role; [""] says that there is none
    across: str = "question"  # what the names of several answer columns are
    key: InputFile | None = None
    sheet: str | None = None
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
    margins: Mapping[str, float] = field(default_factory=dict)  # of scales, in points

    def __post_init__(self) -> None:
        if not 0 < self.margin < 1:
            raise UserError("Give --margin as a fraction: 0.1 for ten points.")
        for role in self.columns:
            if role not in ROLES:
                raise UserError(f'Ratings have no column "{role}". {suggest(role, ROLES)}')

    def command(self, file_name: str) -> str:
        flags = [
            *(("column", f"{role}={name}") for role, names in self.columns.items() for name in names),
            ("across", self.across if self.across != "question" else None),
            ("key", self.key.name if self.key else None),
            ("sheet", self.sheet),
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
            *(("points-margin", f"{question}={points:g}") for question, points in self.margins.items()),
        ]
        words = ["ugldstudy", "analyze", file_name]
        for flag, value in flags:
            if value:
                words += [f"--{flag}={value}"] if value.startswith("-") else [f"--{flag}", value]
        return shlex.join(words)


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


def parse_margins(mappings: Sequence[str]) -> dict[str, float]:
    margins = {}
    for mapping in mappings:
        question, _, points = mapping.rpartition("=")
        if not (question and re.fullmatch(r"\d{0,6}\.?\d{1,6}", points.strip()) and float(points)):
            raise UserError(f"--points-margin {mapping} needs a question and its points, as in natural=0.5.")
        margins[question.strip()] = float(points)
    return margins
