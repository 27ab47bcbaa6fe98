"""The contrasts and the yardsticks of ratings that come with no plan."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from annotation.collecting.ratings import Rating, score
from annotation.contrasts import VERSUS, Contrast, Wanted, meetings, name_contrasts
from annotation.result import Yardstick
from annotation.spec import Kind, Measure
from annotation.stats.means import YES_NO
from generation.errors import UserError, suggest

MAX_CONTRASTS = 1_000
USUAL_TOPS = (5, 7, 10, 100)


def find_contrasts(ratings: Iterable[Rating], baseline: str, wanted: Wanted = "reference") -> list[Contrast]:
    """None at all for one system alone."""
    groups = systems_by_comparison(ratings)
    known = list(dict.fromkeys(system for systems in groups.values() for system in systems))
    if len(known) < 2:
        return []
    for system in [] if isinstance(wanted, str) else [system for both in wanted for system in both]:
        if system not in known:
            raise UserError(f'The ratings have no system "{system}". {suggest(system, known)}')
    met = {name: _meetings(name, systems, baseline, wanted, known) for name, systems in groups.items()}
    if (count := sum(map(len, met.values()))) > MAX_CONTRASTS:
        raise UserError(f"That makes {count:,} comparisons; the limit is {MAX_CONTRASTS:,}. Check the system column.")
    return name_contrasts(met)


def systems_by_comparison(ratings: Iterable[Rating]) -> dict[str, list[str]]:
    """In the order of the pair that has most of them, since an export lists a page's systems as they were planned."""
    pairs: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for rating in ratings:
        pairs[rating.comparison][rating.pair][rating.system] = None
    return {
        name: list(dict.fromkeys(system for pair in sorted(own.values(), key=len, reverse=True) for system in pair))
        for name, own in pairs.items()
    }


def named_meeting(comparison: str, systems: Sequence[str]) -> tuple[str, str, str] | None:
    """The group, the reference and the candidate, if the comparison is named as a study names a contrast."""
    for reference, candidate in (systems, systems[::-1]) if len(systems) == 2 else ():
        for name in (f"{candidate}{VERSUS}{reference}", candidate):
            if comparison == name or comparison.endswith(f": {name}"):
                return comparison.removesuffix(name).removesuffix(": "), reference, candidate
    return None


def find_yardsticks(
    ratings: Iterable[Rating],
    kinds: Mapping[str, Kind],
    margin: float,
    measure: Measure = "majority",
    margins: Mapping[str, float] = {},
) -> dict[str, Yardstick]:
    """A scale is taken to run from 0 or 1 to the nearest usual top. `margins` are in points, by question."""
    if unknown := [question for question in margins if question not in kinds]:
        raise UserError(f'The ratings have no question "{unknown[0]}". {suggest(unknown[0], kinds)}')
    answers = defaultdict(set)
    for rating in ratings:
        answers[rating.question].add(rating.answer)
    yardsticks = {}
    for question, kind in kinds.items():
        low, high = YES_NO if kind == "yes_no" else _range([score(answer) for answer in answers[question]])
        points = margins.get(question) or round(margin * (high - low), 9)
        yardsticks[question] = Yardstick(kind, (low, high), points, measure if kind == "yes_no" else "share")
    return yardsticks


def _range(scores: list[float]) -> tuple[float, float]:
    least, greatest = min(scores, default=1), max(scores, default=1)
    if least < 0:
        return least, max(greatest, -least)
    top = next((top for top in USUAL_TOPS if greatest <= top), greatest)
    return 0 if least < 1 or top > 10 else 1, top


def _meetings(name: str, systems: list[str], baseline: str, wanted: Wanted, known: list[str]) -> list[tuple[str, str]]:
    if not isinstance(wanted, str):
        return meetings(systems, wanted)
    named = named_meeting(name, systems)
    if named and (VERSUS in name or baseline not in systems):
        return [named[1:]]
    if wanted == "reference" and baseline not in known:
        raise UserError(
            f'The ratings have no system "{baseline}". Set --baseline to one of: {", ".join(known)[:300]}. '
            "To compare all with all, add --contrasts all."
        )
    if len(systems) < 2 or (wanted == "reference" and baseline not in systems):
        raise UserError(
            f"{name or 'The file'} has ratings of {', '.join(systems)} only. "
            f"A comparison needs {baseline} and another system."
        )
    return meetings(sorted(systems, key=lambda system: system != baseline), wanted)
