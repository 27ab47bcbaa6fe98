"""The random parts of the design: which pairs go together, on which side, and in what order."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from annotation.spec import EvaluationSpec
from annotation.stats.forecast import Design

ItemKind = Literal["pair", "gold", "attention"]
# How a page's texts are placed: for a pair, whether the baseline is first; else which text stands in each position.
Placing = bool | list[int]


class Item(NamedTuple):
    """One page of a person's questionnaire."""

    kind: ItemKind
    key: int  # a pair's id, or a check's place in the plan
    baseline_first: bool  # for a check: whether the good text, or the required "yes", comes first

    @property
    def order(self) -> list[int]:
        return order_of(self.baseline_first)


class TogetherItem(NamedTuple):
    """The same, where texts are shown together. A check's texts are the good one, the bad one, and fillers."""

    kind: ItemKind
    key: int
    order: list[int]

    @property
    def baseline_first(self) -> bool:
        return self.order[0] == 0


AnyItem = Item | TogetherItem


class Hand(list[tuple[int, Placing]]):
    """A questionnaire's pages, each as its index and its placing."""

    def __init__(self, pages: Iterable[tuple[int, Placing]], wave: int, raters: int) -> None:
        super().__init__(pages)
        self.wave, self.raters = wave, raters


def make_item(kind: ItemKind, key: int, placing: Placing) -> AnyItem:
    """It takes an entry of an assignment's `items`."""
    return Item(kind, key, placing) if isinstance(placing, bool) else TogetherItem(kind, key, placing)


def order_of(placing: Placing) -> list[int]:
    """For each position, which of the page's texts stands there."""
    if isinstance(placing, bool):
        return [0, 1] if placing else [1, 0]
    return placing


def deal_waves(sources: Sequence[str], spec: EvaluationSpec, rng: random.Random) -> list[Hand]:
    """Which pages are in which wave and get how many raters is drawn at random. The overlap comes first."""
    indexes = list(range(len(sources)))
    if spec.looks > 1 or spec.overlap:
        rng.shuffle(indexes)
    design = Design(len(sources), spec.raters, spec.questionnaire_size, spec.overlap, spec.looks)
    hands, deck = [], iter(indexes)
    for wave, blocks in enumerate(design.waves, 1):
        for block in blocks:
            part = list(islice(deck, block.pairs))
            for hand in deal_questionnaires([sources[index] for index in part], spec.questionnaire_size, rng):
                hands.append(Hand(((part[i], baseline_first) for i, baseline_first in hand), wave, block.raters))
    return hands


def place_together(hands: Sequence[Hand], present: Sequence[tuple[int, ...]], rng: random.Random) -> list[Hand]:
    """Gives each page an order of the systems that are present on it, so that each is in each position equally."""
    orders = {systems: _balanced_orders(systems, rng) for systems in dict.fromkeys(present)}
    return [Hand(((index, next(orders[present[index]])) for index, _ in h), h.wave, h.raters) for h in hands]


def _balanced_orders(systems: tuple[int, ...], rng: random.Random) -> Iterator[list[int]]:
    """A Latin square and then its mirror image, which keeps the balance when a system drops out after a wave."""
    while True:
        first = rng.sample(systems, len(systems))
        square = [_rotate(first, steps) for steps in range(len(first))]
        yield from square
        yield from (order[::-1] for order in square)


def _rotate(order: list[int], steps: int) -> list[int]:
    steps %= len(order)
    return order[steps:] + order[:steps]


def deal_questionnaires(sources: Sequence[str], size: int, rng: random.Random) -> list[list[tuple[int, bool]]]:
    """Deals pairs, by index, into questionnaires of nearly equal size, each pair with `baseline_first`.

    Pairs with the same source go to different questionnaires. Sides are half and half in each, and odd
    pairs alternate, so that they are half and half overall too.
    """
    by_source = defaultdict(list)
    for index, source in enumerate(sources):
        by_source[source or index].append(index)
    groups = rng.sample(list(by_source.values()), len(by_source))
    count = max(math.ceil(len(sources) / size), *map(len, groups))
    deck = [index for group in groups for index in group]

    questionnaires, side = [], rng.randrange(2)
    for start in range(count):
        hand = deck[start::count]
        sides = [(side + i) % 2 == 0 for i in range(len(hand))]
        side += len(hand)
        questionnaires.append(list(zip(hand, rng.sample(sides, len(sides)), strict=True)))
    return questionnaires


def order_items(
    pairs: Sequence[tuple[int, Placing]], seat: int, spec: EvaluationSpec, rng: random.Random
) -> list[AnyItem]:
    """One person's pages, from each pair's id and placing."""
    turns = seat - 1 if spec.counterbalance else 0
    most_texts = max((len(order_of(placing)) for _, placing in pairs), default=2)

    def turned(placing: Placing) -> Placing:
        return placing != (turns % 2 == 1) if isinstance(placing, bool) else _rotate(placing, turns)

    def check(kind: ItemKind, key: int) -> AnyItem:
        if spec.layout == "pairs":
            return Item(kind, key, rng.random() < 0.5)
        return TogetherItem(kind, key, rng.sample(range(most_texts), most_texts))

    items = [make_item("pair", pair, turned(placing)) for pair, placing in pairs]
    items += [check("gold", key) for key in range(len(spec.gold))]
    rng.shuffle(items)
    for key in range(spec.attention_checks):
        items.insert(rng.randint(1, len(items)), check("attention", key))
    return items
