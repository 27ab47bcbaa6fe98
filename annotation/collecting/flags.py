"""Signs that an annotator deserves a look. Flags inform; they never exclude."""

from collections.abc import Mapping
from statistics import median

from annotation.models import Protocol, Response

FAST_SHARE = 1 / 3  # of everyone's median time on a page
FAST_SECONDS = 2  # for when everyone hurries
FAST_AFTER_PAGES = 3
FLAG_AFTER_ANSWERS = 10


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
