"""The random parts of the design: which pages go together, where each text stands, and in what order they come."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from annotation.models import Page
from annotation.spec import EvaluationSpec
from annotation.stats.forecast import Design

ItemKind = Literal["rated", "gold", "attention"]
Order = list[int]  # for each position, the slot of the text that stands there


class Item(NamedTuple):
    """One page of a person's questionnaire. A check's slots hold the good text, the bad one, and fillers."""

    kind: ItemKind
    key: int  # a page's id, or a check's place in the plan
    order: Order


def deal_pages(pages: Sequence[Page], spec: EvaluationSpec, rng: random.Random) -> list[tuple[int, int, list[Page]]]:
    """Gives each page its order, and returns each questionnaire's wave, raters and pages. The overlap comes first."""
    deck = list(pages)
    if spec.looks > 1 or spec.overlap:
        rng.shuffle(deck)
    design = Design(len(pages), spec.raters, spec.most_pages, spec.overlap, spec.looks)
    dealt, undealt = [], iter(deck)
    for wave, blocks in enumerate(design.waves, 1):
        for block in blocks:
            part = list(islice(undealt, block.pairs))
            for hand in deal_questionnaires([page.source_text for page in part], spec.most_pages, rng):
                for index, order in hand:
                    part[index].order = order
                dealt.append((wave, block.raters, [part[index] for index, _ in hand]))
    if spec.layout == "together":  # each system that is on a page comes to stand in each position equally
        orders = {slots: _balanced_orders(slots, rng) for slots in {tuple(page.texts) for page in pages}}
        for page in (page for *_, own in dealt for page in own):
            page.order = next(orders[tuple(page.texts)])
    return dealt


def _balanced_orders(systems: tuple[int, ...], rng: random.Random) -> Iterator[Order]:
    """A Latin square and then its mirror image, which keeps the balance when a system drops out after a wave."""
    while True:
        first = rng.sample(systems, len(systems))
        square = [_rotate(first, steps) for steps in range(len(first))]
        yield from square
        yield from (order[::-1] for order in square)


def _rotate(order: Order, steps: int) -> Order:
    steps %= len(order)
    return order[steps:] + order[:steps]


def deal_questionnaires(sources: Sequence[str], size: int, rng: random.Random) -> list[list[tuple[int, Order]]]:
    """Deals pages, by index, into questionnaires of nearly equal size, each page with the order of a pair.

    Pages with the same source go to different questionnaires. Sides are half and half in each, and odd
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
        sides = [_rotate([0, 1], side + i) for i in range(len(hand))]
        side += len(hand)
        questionnaires.append(list(zip(hand, rng.sample(sides, len(sides)), strict=True)))
    return questionnaires


def order_items(
    pages: Sequence[tuple[int, Order]], gold: Sequence[int], seat: int, spec: EvaluationSpec, rng: random.Random
) -> list[Item]:
    """One person's pages, from each one's id and order, and the places of their gold pairs."""
    turns = seat - 1 if spec.counterbalance else 0
    most_texts = max((len(order) for _, order in pages), default=2)

    def check(kind: ItemKind, key: int) -> Item:
        if spec.layout == "pairs":
            return Item(kind, key, [0, 1] if rng.random() < 0.5 else [1, 0])
        return Item(kind, key, rng.sample(range(most_texts), most_texts))

    items = [Item("rated", key, _rotate(order, turns)) for key, order in pages]
    items += [check("gold", key) for key in gold]
    rng.shuffle(items)
    for key in range(spec.attention_checks):
        items.insert(rng.randint(1, len(items)), check("attention", key))
    return items


def spread_sources(items: Sequence[Item], sources: Mapping[int, str], seen: Sequence[str]) -> list[Item]:
    """Puts last the pages whose sources this person has `seen` last, so that a source's pages lie far apart."""
    last = {source: place for place, source in enumerate(seen) if source}
    return sorted(items, key=lambda item: last.get(sources[item.key], -1))
