"""What a cell's answer means, and what kind of question a column of them answers."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from annotation.ratings_files.recipe import Recipe
from annotation.spec import Kind
from generation.errors import UserError
from generation.inputs.files.cells import value_key
from generation.presentation.formats import unguard

MISSING = {"", "null", "na", "n/a", "#n/a", "nan", "{}"}  # the last is Mechanical Turk's
WORDS = (
    dict.fromkeys(("yes", "y", "sì", "si", "sí", "si'", "true", "vero"), "yes")
    | dict.fromkeys(("no", "n", "false", "falso"), "no")
    | {word: word for word in ("better", "worse", "tie")}
)
NUMBER = re.compile(r"[-+]?(\d{1,9}([.,]\d*)?|\.\d+)(e[-+]?\d{1,2})?")
# Survey tools export a point with its label: "4 - Very fluent", "Very fluent (4)".
LABELLED_POINT = re.compile(r"(-?\d+) ?[-–:=.()] ?[^\W\d]\D*|[^\W\d]\D*\((-?\d+)\)")
SLIDER = set(map(str, range(101)))
EXPECTED = {"yes_no": "yes or no (sì/no, true/false, 1/0)", "preference": "better, worse or tie", "scale": "a number"}


def plain(cell: str) -> str:
    """In lower case, and a number in one spelling: "3,50" is 3.5."""
    text = " ".join(value_key(unguard(cell)).replace("−", "-").split())
    if not NUMBER.fullmatch(text) or re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):  # 1,250 may be either
        return text
    number = float(text.replace(",", "."))
    return str(int(number)) if number.is_integer() else str(number)


class Vocabulary:
    """Turns the file's words for answers into ours. A missing answer is None."""

    def __init__(self, recipe: Recipe) -> None:
        self.labelled = ""  # an example of a point that came with its label
        self.values = {plain(theirs): plain(ours) for theirs, ours in recipe.values.items()}
        self.missing = MISSING | set(map(plain, recipe.missing))

    def translate(self, cell: str) -> str | None:
        text = plain(cell)
        if text in self.missing:
            return None
        if text in self.values:
            return self.values[text] or None
        if point := LABELLED_POINT.fullmatch(text):
            self.labelled = self.labelled or cell
            return self.translate(point[1] or point[2])
        return text


def is_point(answer: str) -> bool:
    return bool(NUMBER.fullmatch(answer)) and "," not in answer and abs(float(answer)) < 1e9


def find_kind(
    name: str, question: str, answers: Sequence[tuple[int, str]], is_scale: bool, real: Collection[str]
) -> Kind:
    """The kind that most answers fit. Every other answer is then an error, never a guess."""
    counts = Counter(answer for _, answer in answers)
    points = set(filter(is_point, counts))
    fits: dict[Kind, set[str]] = {"yes_no": {"yes", "no", "1", "0"}, "preference": {"better", "worse", "tie"}}
    if is_scale:
        fits = {"scale": points}
    elif len(points - {"0", "1", "2"}) > ("0" in points):  # 0/1/2 may be yes, no and a slip; 1/2 may be yes and no
        fits["scale"] = points
    kind = max(fits, key=lambda kind: sum(counts[answer] for answer in fits[kind]))
    if strays := [answer for answer in counts if answer not in fits[kind]]:
        number = next(number for number, answer in answers if answer == strays[0])
        raise UserError(f"{name}, row {number}: {_explain(question, kind, strays, counts)}")
    if kind == "scale":
        _refuse_codes(name, question, answers, counts, real)
        if "0" in points and points <= SLIDER and max(map(int, points)) > 11:
            return "slider"
    return kind


def _explain(question: str, kind: Kind, strays: list[str], counts: Mapping[str, int]) -> str:
    stray = strays[0][:40]
    others = ", ".join(f'"{other[:20]}"' for other in strays[1:6])
    remedies = f'Correct it, declare it with --missing "{stray}", or say what it means with --value "{stray}=…".'
    if is_point(stray):
        remedies += f' If these are points on a scale, add --scale "{question}".'
    if not stray.isascii():
        remedies += " If its letters came out wrong, add --encoding cp1252, or the file's own."
    fault = f'the answer "{stray}" is not {EXPECTED[kind]}'
    return f"{fault}, nor is {others}. {remedies}" if others else f"{fault}. {remedies}"


def _refuse_codes(
    name: str, question: str, answers: Sequence[tuple[int, str]], counts: Mapping[str, int], real: Collection[str]
) -> None:
    apart = lying_apart({float(answer): count for answer, count in counts.items()})
    confirmed = set(map(plain, real))
    if codes := [answer for answer in counts if float(answer) in apart and answer not in confirmed]:
        code, rest = codes[0], [float(answer) for answer in counts if float(answer) not in apart]
        number = next(number for number, answer in answers if answer == code)
        raise UserError(
            f"{name}, row {number}: {code} lies apart from the other answers to {question}, which run from "
            f"{min(rest):g} to {max(rest):g}. If it stands for a missing answer, add --missing {code}. "
            f"If it is a real answer, add --real {code}."
        )


def lying_apart(counts: Mapping[float, int]) -> set[float]:
    """Values such as -1, 9 and 999 beside a scale from 1 to 5."""
    values = sorted(counts)
    high = _above_the_scale(values, counts)
    return high | _below_the_scale([value for value in values if value not in high])


def _above_the_scale(values: list[float], counts: Mapping[float, int]) -> set[float]:
    """Scales end by 7, 10 or 100. Codes are a few whole numbers far beyond such an end."""
    total = sum(counts.values())
    for end, far in ((7, 9), (10, 20), (100, 200)):
        beyond = [value for value in values if value > end]
        scale = values[: len(values) - len(beyond)]
        if not scale or not 0 < len(beyond) <= 3 or beyond[0] < far or not all(v.is_integer() for v in beyond):
            continue
        is_rare = 2 * sum(counts[value] for value in beyond) < total and len(scale) > 1
        if end == 7:  # a short file from a nine-point scale may well lack its 8
            is_code = beyond[0] == 9 and 10 not in beyond and is_rare and (scale[-1] <= 5 or total >= 100)
        else:
            is_code = is_rare or all(re.fullmatch(r"9+\d", f"{value:.0f}") for value in beyond)
        if is_code:
            return set(beyond)
    # A scale with no top, as in magnitude estimation, can still hold a slip of the finger.
    for count in range(1, min(4, len(values))):
        if values[-count] >= 5 * values[-count - 1] > 500:
            return set(values[-count:])
    return set()


def _below_the_scale(values: list[float]) -> set[float]:
    """A scale with a negative half reaches about as far down as up."""
    for count in range(1, min(4, len(values))):
        codes, scale = values[:count], values[count:]
        if codes[-1] >= 0 or not codes[-1].is_integer():
            break
        depth = -codes[-1]
        if scale[0] < 0:
            is_apart = depth >= max(9, 3 * max(map(abs, scale))) and scale[-1] > 0
        else:
            is_apart = depth >= 7 or scale[-1] > -2 * codes[0] or not {0, depth} & set(scale)
        if is_apart:
            return set(codes)
    return set()
