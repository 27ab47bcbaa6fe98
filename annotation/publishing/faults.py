"""What stops publishing: texts that would show annotators their system, or that stand under the wrong source."""

from collections.abc import Callable, Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple

from annotation.design.draft import Draft
from annotation.models import Comparison, Pair
from generation.inputs.belonging import belonging_of
from generation.scoring import formatting
from generation.scoring.debris import without_quotes
from generation.spec import Trim

FEWEST_SHOWING, EXAMPLES = 3, 2
PLAIN_KINSHIP = 5


class Fault(NamedTuple):
    problem: str  # a sentence, which the methods text repeats
    examples: list[str]
    trim: Trim | None = None  # which mends it; if none does, the file must be

    @property
    def remedy(self) -> str:
        if self.trim:
            return f'Add "{self.trim}" to trim under [evaluation], and run create --update.'
        return "Mend that system's file, or give both files a column of ids, and run create --update."

    def __str__(self) -> str:
        return "\n".join([self.problem, *(f"  {example}" for example in self.examples), self.remedy])


class Habit(NamedTuple):
    described: str
    shows_in: Callable[[str, str], bool]  # a source's text
    share: float  # of texts, from which on it is more than an ordinary difference between systems


def _changed_by(reformat: Callable[[str], str]) -> Callable[[str, str], bool]:
    return lambda _, text: reformat(text) != text


HABITS: dict[Trim, Habit] = {
    "capitals": Habit("are all in lower case", lambda _, text: text.islower(), 0.5),
    "spacing": Habit("have spaces before punctuation", _changed_by(formatting.without_spacing), 0.3),
    "entities": Habit("hold HTML entities", _changed_by(formatting.without_entities), 0.05),
    "markdown": Habit("hold Markdown", _changed_by(formatting.without_markdown), 0.25),
    "quotes": Habit("stand in quotation marks", lambda source, text: without_quotes(source, text) != text, 0.4),
    "curly_quotes": Habit("have curly quotation marks", _changed_by(formatting.with_straight_quotes), 0.5),
}


def find_faults(draft: Draft) -> list[Fault]:
    """A system that is in several comparisons has each fault once."""
    found: dict[tuple[object, ...], Fault] = {}
    for comparison, pairs in draft.pairs():
        for side in (0, 1):
            for fault in (*_telling_habits(draft, comparison, pairs, side), *_strays(draft, comparison, pairs, side)):
                found.setdefault((comparison.systems[side][1].key, fault.trim), fault)
    return list(found.values())


def _telling_habits(draft: Draft, comparison: Comparison, pairs: Sequence[Pair], side: int) -> Iterator[Fault]:
    """Between texts that were generated alike, any such difference is the steering's doing, and is to be rated."""
    if all(system.condition for _, system in comparison.systems):
        return
    for trim, habit in HABITS.items():
        ours, theirs = (
            [pair.texts[own].words for pair in pairs if habit.shows_in(pair.page.source_text, pair.texts[own].words)]
            for own in (side, 1 - side)
        )
        if len(ours) >= max(FEWEST_SHOWING, habit.share * len(pairs), 5 * len(theirs)):
            problem = (
                f"{len(ours):,} of {len(pairs):,} texts of {_name(draft, comparison, side)} {habit.described}, against "
                f"{len(theirs):,} of {_name(draft, comparison, 1 - side)}, so annotators can tell the two apart."
            )
            yield Fault(problem, list(map(_quoted, ours[:EXAMPLES])), trim)


def _strays(draft: Draft, comparison: Comparison, pairs: Sequence[Pair], side: int) -> Iterator[Fault]:
    """Translations are like no source either, so that is a fault only beside texts that are like theirs."""
    system, other = (comparison.systems[own][1] for own in (side, 1 - side))
    if system.condition or system.is_source:
        return
    sources = [pair.page.source_text for pair in pairs]
    if draft.study.has_sources:  # a text's own source may not have been drawn
        sources += draft.study.sources.exclude(text="").values_list("text", flat=True)
    texts, others = ({place: pair.texts[own].words for place, pair in enumerate(pairs)} for own in (side, 1 - side))
    found, name = belonging_of(sources, texts), _name(draft, comparison, side)

    def example(place: int) -> str:
        return f"{_quoted(texts[place])} stands under {_quoted(sources[place])}"

    if found.is_misplaced:
        share = f"{len(found.strays):,} of {found.compared:,}"
        problem = f"{share} texts of {name} are far more like another source than their own."
        yield Fault(problem, list(map(example, list(found.strays)[:EXAMPLES])))
    elif found.is_unrelated and not other.is_source and belonging_of(sources, others).kinship > PLAIN_KINSHIP:
        unlike = f"unlike those of {_name(draft, comparison, 1 - side)}"
        problem = f"The texts of {name} have nothing in common with their sources, {unlike}."
        yield Fault(problem, list(map(example, range(EXAMPLES))))


def _name(draft: Draft, comparison: Comparison, side: int) -> str:
    name, system = comparison.systems[side]
    return f"the {name} of {system.group}" if system.group else draft.names.of("system", name)


def _quoted(text: str) -> str:
    return f"“{shorten(text, 110, placeholder=' …') if ' ' in text[:100] else text[:100]}”"
