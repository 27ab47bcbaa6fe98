"""What each wave holds: its questionnaires, the comparisons that go on in it, and the texts that its pages show."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from django.db.models import F, Min

from annotation.design.pages import pages_of
from annotation.design.randomisation import Order
from annotation.models import Amendment, Comparison, Look, Page, PageText, Pair, Protocol, Questionnaire, page_name


@dataclass(frozen=True)
class Waves:
    """Of a study that runs in waves."""

    current: int  # the latest to be opened
    planned: int
    going_on: list[str]  # the comparisons whose claim is open, and that have a look to come
    last_look: Look | None
    extended: bool  # beyond the plan, after which the looks no longer decide

    @property
    def looked(self) -> bool:
        """At the current wave."""
        return bool(self.last_look and self.last_look.wave == self.current)

    @property
    def finished(self) -> bool:
        """The current wave, with its look."""
        return bool(self.last_look and self.looked and self.last_look.complete)

    def __str__(self) -> str:
        return f"wave {self.current} of {self.planned}"


def waves_of(protocol: Protocol) -> Waves | None:
    if protocol.spec.looks == 1:
        return None
    wave, look = protocol.waves.last(), protocol.looks.defer("results", "counted").last()
    names = Comparison.objects.filter(page_set__protocol=protocol).values_list("name", flat=True)
    going_on = [name for name in names if not look or name in look.going_on]
    subjects = set(protocol.amendments.values_list("subject", flat=True))
    waves = Waves(
        wave.number if wave else 1, protocol.spec.looks, going_on, look, Amendment.Subject.EXTENSION in subjects
    )
    if waves.finished and Amendment.Subject.WITHDRAWAL in subjects:
        with_pairs = {name for _, names in _later_pages(protocol, waves) for name in names}
        return replace(waves, going_on=[name for name in going_on if name in with_pairs])
    return waves


def next_questionnaires(protocol: Protocol, waves: Waves) -> list[Questionnaire]:
    """Those of the next wave that has a pair left for a comparison that goes on."""
    needed = protocol.questionnaires.filter(pk__in={key for key, _ in _later_pages(protocol, waves)})
    wave = needed.aggregate(first=Min("wave"))["first"]
    return list(needed.filter(wave=wave))


def _later_pages(protocol: Protocol, waves: Waves) -> Iterator[tuple[int, list[str]]]:
    """For each page that is still worth rating, its questionnaire's id and the comparisons that need it."""
    later = Page.objects.filter(questionnaire__wave__gt=waves.current, withdrawn_by=None)
    for page_set in protocol.sets:
        if going_on := [comparison for comparison in page_set.comparisons if comparison.name in waves.going_on]:
            for key, order in later.filter(questionnaire__page_set=page_set).values_list("questionnaire", "order"):
                if names := [comparison.name for comparison in going_on if set(comparison.slots) <= set(order)]:
                    yield key, names


def opened_waves(protocol: Protocol) -> dict[int, list[str]]:
    """For each wave that has been opened, the names of its comparisons."""
    first = [comparison.name for comparison in protocol.comparisons]
    return {1: first} | dict(protocol.waves.values_list("number", "comparisons"))


def pages_to_show(questionnaire: Questionnaire) -> list[tuple[int, Order]]:
    """Each page's id and order, without what was withdrawn, and without the texts that no comparison needs any more."""
    pages = list(questionnaire.pages.filter(withdrawn_by=None).values_list("id", "order"))
    if questionnaire.wave == 1:
        return pages
    going_on = questionnaire.protocol.waves.get(number=questionnaire.wave).comparisons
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
