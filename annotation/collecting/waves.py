"""What each wave holds: its questionnaires, the comparisons that go on in it, and the texts that its pages show."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from django.db.models import F

from annotation.design.pages import pages_of
from annotation.design.randomisation import Order
from annotation.models import Comparison, PageText, Pair, Protocol, Questionnaire, page_name


def opened_waves(protocol: Protocol) -> dict[int, list[str]]:
    """For each wave that has been opened, the names of its comparisons."""
    first = [comparison.name for comparison in protocol.comparisons]
    return {1: first} | dict(protocol.waves.values_list("number", "comparisons"))


def waiting_questionnaires(protocol: Protocol, wave: int, comparisons: Collection[str]) -> list[Questionnaire]:
    """Those of a wave that are needed if these comparisons go on."""
    return [
        questionnaire
        for page_set in protocol.sets
        for questionnaire in page_set.questionnaires.filter(wave=wave)
        if _pages(questionnaire, comparisons)
    ]


def pages_to_show(questionnaire: Questionnaire) -> list[tuple[int, Order]]:
    """Each page's id and order."""
    if questionnaire.wave == 1:
        return _pages(questionnaire, None)
    return _pages(questionnaire, questionnaire.protocol.waves.get(number=questionnaire.wave).comparisons)


def _pages(questionnaire: Questionnaire, going_on: Collection[str] | None) -> list[tuple[int, Order]]:
    """Without what was withdrawn, and without the texts that no comparison needs any more."""
    pages = list(questionnaire.pages.filter(withdrawn_by=None).values_list("id", "order"))
    if going_on is None:
        return pages
    wanted = [set(comparison.slots) for comparison in questionnaire.page_set.comparisons if comparison.name in going_on]

    def needed(order: Order) -> Order:
        return [slot for slot in order if any(slot in both and both <= set(order) for both in wanted)]

    return [(key, shown) for key, order in pages if (shown := needed(order))]


def opened_pairs(protocol: Protocol, *, with_raw_texts: bool = False) -> Iterator[tuple[Comparison, Pair]]:
    """Page by page, the pairs of the waves that were opened for their comparison. Withdrawn ones are among them."""
    opened = opened_waves(protocol)
    for page_set, pages in pages_of(protocol, with_raw_texts=with_raw_texts).items():
        for page in pages:
            for comparison in page_set.comparisons:
                if comparison.name in opened.get(page.questionnaire.wave, ()):
                    yield from ((comparison, pair) for pair in comparison.pairs([page]))


def identical_pairs(protocol: Protocol) -> dict[str, set[str]]:
    """By comparison, the names of the pages on which its two texts are the same."""
    twins = PageText.objects.filter(
        page__questionnaire__protocol=protocol, page__pagetext__words=F("words"), page__pagetext__slot__gt=F("slot")
    )
    pages = defaultdict(set)
    for *key, number in twins.values_list(
        "page__questionnaire__page_set", "slot", "page__pagetext__slot", "page__number"
    ):
        pages[tuple(key)].add(page_name(number))
    return {c.name: pages[c.page_set_id, *sorted(c.slots)] for c in protocol.comparisons}


@dataclass
class PairCounts:
    """Of one comparison. The first three are of the waves that were opened for it."""

    planned: int = 0
    identical: int = 0
    unfinished: int = 0  # still short of raters
    withdrawn: int = 0
    lacking: int = 0  # sources for which one of its systems has no text
    in_all_waves: int = 0
    last_wave: int = 1


def tally_pairs(protocol: Protocol, short_questionnaires: Collection[int] = ()) -> dict[str, PairCounts]:
    """By comparison."""
    opened, counts = opened_waves(protocol), {}
    for page_set, pages in pages_of(protocol).items():
        for comparison in page_set.comparisons:
            own = counts[comparison.name] = PairCounts()
            for pair in comparison.pairs(pages):
                questionnaire = pair.page.questionnaire
                own.in_all_waves += 1
                own.last_wave = max(own.last_wave, questionnaire.wave)
                if pair.page.withdrawn_by_id:
                    own.withdrawn += 1
                elif comparison.name in opened.get(questionnaire.wave, ()):
                    own.planned += 1
                    own.identical += pair.identical
                    own.unfinished += questionnaire.pk in short_questionnaires
            own.lacking = max(0, page_set.sources_drawn - own.in_all_waves)
    return counts
