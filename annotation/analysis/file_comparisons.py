"""The comparisons of ratings that come with no plan."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from annotation.collecting.ratings import Rating
from annotation.design.comparisons import match_up, name_comparisons
from annotation.models import VERSUS, Comparison, PageSet
from annotation.questions import KINDS
from annotation.result import DecisionRule
from annotation.spec import Contrasts
from generation.errors import UserError, suggest


def find_comparisons(ratings: Iterable[Rating], baseline: str, wanted: Contrasts = "reference") -> list[Comparison]:
    """None at all for one system alone."""
    groups = systems_by_comparison(ratings)
    known = list(dict.fromkeys(system for systems in groups.values() for system in systems))
    if len(known) < 2:
        return []
    for system in [] if isinstance(wanted, str) else [system for both in wanted for system in both]:
        if system not in known:
            raise UserError(f'The ratings have no system "{system}". {suggest(system, known)}')
    met = {name: _match_ups(name, systems, baseline, wanted, known) for name, systems in groups.items()}
    named = name_comparisons(met, "Check the system column.")
    for name, own in named.items():
        for comparison in own:
            comparison.page_set = PageSet(name=name)
    return [comparison for own in named.values() for comparison in own]


def find_groups(ratings: Sequence[Rating], rules: Mapping[str, DecisionRule]) -> dict[str, str]:
    """For each value of the comparison column, the group within which one name means one system.

    Two comparisons' "baseline" may well be two models, unless the comparisons are plainly match-ups among one field.
    A file has nothing but names to tell this by.
    """
    systems = systems_by_comparison(ratings)
    all_votes = all(KINDS[rule.kind].joint for rule in rules.values())
    match_ups = all_votes and len({frozenset(own) for own in systems.values()}) == len(systems)
    return {
        name: named[0] if (named := _named_match_up(name, own)) else "" if match_ups else name
        for name, own in systems.items()
    }


def systems_by_comparison(ratings: Iterable[Rating]) -> dict[str, list[str]]:
    """In the order of the pair that has most of them, since an export lists a page's systems as they were planned."""
    pairs: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for rating in ratings:
        pairs[rating.comparison][rating.pair][rating.system] = None
    return {
        name: list(dict.fromkeys(system for pair in sorted(own.values(), key=len, reverse=True) for system in pair))
        for name, own in pairs.items()
    }


def _named_match_up(comparison: str, systems: Sequence[str]) -> tuple[str, str, str] | None:
    """The group, the reference and the candidate, if the comparison is named as a study names a comparison."""
    for reference, candidate in (systems, systems[::-1]) if len(systems) == 2 else ():
        for name in (f"{candidate}{VERSUS}{reference}", candidate):
            if comparison == name or comparison.endswith(f": {name}"):
                return comparison.removesuffix(name).removesuffix(": "), reference, candidate
    return None


def _match_ups(
    name: str, systems: list[str], baseline: str, wanted: Contrasts, known: list[str]
) -> list[tuple[str, str]]:
    if not isinstance(wanted, str):
        return match_up(systems, wanted)
    named = _named_match_up(name, systems)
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
    return match_up(sorted(systems, key=lambda system: system != baseline), wanted)
