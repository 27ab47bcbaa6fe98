"""Giving questionnaires their seats and, where there is a panel, each seat its person."""

import random
from collections import Counter
from collections.abc import Iterable

from django.db.models import Count, Q

from annotation.models import Panelist, Protocol, Questionnaire, Seat
from generation.seeds import derive_seed


def name_the_panel(protocol: Protocol) -> None:
    """The pseudonyms are shuffled, so that the order of the names does not give them away."""
    names = protocol.spec.panel
    numbers = random.Random(derive_seed(protocol.study.seed, "panel")).sample(range(1, len(names) + 1), len(names))
    Panelist.objects.bulk_create(
        Panelist(protocol=protocol, number=number, name=name) for number, name in zip(numbers, names, strict=True)
    )
    protocol.arrivals = len(names)
    protocol.save(update_fields=["arrivals"])


def add_seats(protocol: Protocol, questionnaires: Iterable[Questionnaire]) -> None:
    dealer, seats = Dealer(protocol), []
    for questionnaire in questionnaires:
        people = dealer.deal(questionnaire, questionnaire.raters) if dealer.panel else [None] * questionnaire.raters
        seats += [Seat(questionnaire=questionnaire, number=n, panelist=own) for n, own in enumerate(people, 1)]
    Seat.objects.bulk_create(seats)


def unable_to_rate(protocol: Protocol) -> set[int]:
    """The numbers of those who are excluded or screened out, or who withdrew."""
    stopped = protocol.annotators.filter(~Q(exclusion="") | Q(comprehension_failures__gte=2))
    return {*stopped.values_list("number", flat=True), *protocol.withdrawals.values_list("number", flat=True)}


class Dealer:
    """Each seat goes to whoever has least of its comparison, and then least in all."""

    def __init__(self, protocol: Protocol) -> None:
        self.panel = list(protocol.panelists.filter(has_left=False))
        self.unable = unable_to_rate(protocol) if self.panel else set()
        self._in_set, self._in_all = Counter[tuple[int, int]](), Counter[int]()
        dealt = Seat.objects.filter(panelist__protocol=protocol).values_list("panelist", "questionnaire__page_set")
        for person, page_set, count in dealt.annotate(Count("id")).order_by():
            self._count(person, page_set, count)
        self._rng = random.Random(derive_seed(protocol.study.seed, "dealing", self._in_all.total()))

    def deal(self, questionnaire: Questionnaire, count: int, among: Iterable[Panelist] | None = None) -> list[Panelist]:
        """Someone who cannot rate is dealt work only if it cannot be done without them. It can be handed over."""
        page_set, lots = questionnaire.page_set_id, {person.pk: self._rng.random() for person in self.panel}

        def load(person: Panelist) -> tuple[bool, int, int, float]:
            key = person.pk
            return person.number in self.unable, self._in_set[key, page_set], self._in_all[key], lots[key]

        chosen = sorted(self.panel if among is None else among, key=load)[:count]
        for person in chosen:
            self._count(person.pk, page_set, 1)
        return self._rng.sample(chosen, len(chosen))  # a seat's number decides its sides, if they are counterbalanced

    def _count(self, person: int, page_set: int, seats: int) -> None:
        self._in_set[person, page_set] += seats
        self._in_all[person] += seats
