"""How large a further attempt must be, going by how the study's own ratings vary."""

from dataclasses import replace
from typing import NamedTuple

from annotation.collecting.unused import unused_sources
from annotation.models import Protocol
from annotation.planning.brief import Brief, Pilot, brief_of_spec
from annotation.planning.planner import Outlook, smallest_like
from annotation.stats.power import MAX_PAIRS
from generation.presentation.tables import percent, plural


class Attempt(NamedTuple):
    pairs: int | None  # for 80% power; None if no size has it
    unused: int  # the most that every comparison can get

    @property
    def is_possible(self) -> bool:
        return bool(self.pairs and self.pairs <= self.unused)

    def __str__(self) -> str:
        size = f"{self.pairs:,}" if self.pairs else f"over {MAX_PAIRS:,}"
        need = f"For 80% power, another attempt takes {size} new pairs in each comparison"
        return f"{need}." if self.is_possible else f"{need}, and the study has {plural(self.unused, 'unused source')}."


def size_attempt(protocol: Protocol, pilots: tuple[Pilot, ...]) -> Attempt:
    enough = smallest_like(_brief(protocol, pilots, 1))
    unused = min(len(unused_sources(protocol, page_set)) for page_set in protocol.sets)
    return Attempt(enough.design.pairs if enough else None, unused)


def describe_chances(protocol: Protocol, pilots: tuple[Pilot, ...], pairs: int) -> str:
    chance = percent(Outlook.given(_brief(protocol, pilots, pairs)).as_hoped.holds)
    return f"On their own, {pairs:,} pairs show that a true claim holds {chance}% of the time."


def _brief(protocol: Protocol, pilots: tuple[Pilot, ...], pairs: int) -> Brief:
    return replace(brief_of_spec(protocol.extension_spec, pairs), pilots=pilots)
