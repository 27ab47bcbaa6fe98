"""Signs that an annotator deserves a look. Flags inform; they never exclude."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from statistics import fmean, median

from annotation.models import Protocol, Response

FAST_SHARE = 1 / 3  # of everyone's median time on a page
FAST_SECONDS = 2  # for when everyone hurries
FAST_AFTER_PAGES = 3
FLAG_AFTER_ANSWERS = 10
DISAGREEMENT_SHARE = 0.4


def fast(protocol: Protocol, page_seconds: Mapping[int, list[float]]) -> set[int]:
    pages = Response.objects.filter(assignment__annotator__protocol=protocol, page__isnull=False)
    everyone = list(pages.values_list("seconds", flat=True))
    too_fast = max(FAST_SHARE * median(everyone or [0]), 0 if protocol.simulated else FAST_SECONDS)
    return {
        person for person, times in page_seconds.items() if len(times) >= FAST_AFTER_PAGES and median(times) < too_fast
    }


def one_button(pressed: Mapping[int, list[str]]) -> set[int]:
    return {
        person for person, buttons in pressed.items() if len(buttons) >= FLAG_AFTER_ANSWERS and len(set(buttons)) == 1
    }


def disagreeing(votes: Mapping[Hashable, dict[int, float]], half_range: float) -> set[int]:
    """Those who are often more than `half_range` from the others' mean. `votes` has each text's scores by person."""
    dissent = defaultdict(list)
    for scores in votes.values():
        total, others = sum(scores.values()), len(scores) - 1
        if others < 2:
            continue  # of two who differ, neither is the odd one out
        for person, own in scores.items():
            dissent[person].append(abs(own - (total - own) / others) > half_range)
    return {
        person
        for person, differs in dissent.items()
        if len(differs) >= FLAG_AFTER_ANSWERS and fmean(differs) > DISAGREEMENT_SHARE
    }
