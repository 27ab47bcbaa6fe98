"""The pre-flight check's look at the texts themselves, as annotators would see them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from annotation.design.draft import Draft
from annotation.design.effects import Effect, effects_of
from annotation.design.sample import is_cut_off
from annotation.models import PageText
from generation.inputs.word_count import count_words
from generation.models import Score
from generation.presentation.messages import FileOnly, Message
from generation.presentation.tables import Table
from generation.results.coverage import bootstrap_mean
from generation.results.tradeoff import describe_drift, drifts, share_drifted
from generation.scoring.flags import CUT_OFF, FLAGS, LABELS, find_flags
from generation.scoring.scores import prompting_of, scoring_model, stored_scores, with_cut_off

CUT_OFF_SHARE, LENGTH_RATIO = 0.1, 1.25
FEWEST_TEXTS = 3  # a smaller difference is no pattern
TELLING_SHARE = 0.2  # of pairs, in which a flag gives one system away


class _Side(NamedTuple):
    """One system's texts in one comparison."""

    name: str
    texts: tuple[str, ...]
    flags: list[list[str]]
    meanings: list[float | None]  # none at all for continuations, which have no meaning to keep

    @property
    def words(self) -> float:
        return fmean(map(count_words, self.texts))

    @property
    def flagged(self) -> int:
        return sum(map(bool, self.flags))

    @property
    def counts(self) -> Counter[str]:
        return Counter(flag for flags in self.flags for flag in flags)


class TextChecks:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.study = draft, draft.study

    def table(self) -> Table:
        flags = [flag for flag in FLAGS if any(side.counts[flag] for both in self._sides.values() for side in both)]
        header = ["Comparison", "System", "Texts", "Flagged", *(LABELS[flag].capitalize() for flag in flags)]
        table = Table("Automatic flags by system", header, labels=2)
        for name, both in self._sides.items():
            for side in both:
                counts = (len(side.flags), side.flagged, *(side.counts[flag] for flag in flags))
                table.add(self.draft.labels[name], side.name.removeprefix("the "), *(f"{count:,}" for count in counts))
        trimmed = "after trimming" if self.draft.spec.trim else "without trimming"
        table.notes = [f"Of the texts that annotators will see, {trimmed}. Only the flags that occur have a column."]
        return table

    def warnings(self) -> Iterator[tuple[str, str, str]]:
        """Each with its topic and its comparison. A system in several is warned of where a fault first shows."""
        effects = effects_of(self.study)
        found: dict[tuple[str, tuple[str, ...]], tuple[str, str]] = {}
        for name, (reference, candidate) in self._sides.items():
            label = self.draft.labels[name]
            for effect in effects.get(name, []):
                if effect.candidate and (warning := _weak_effect(effect)):
                    found.setdefault(("effect", candidate.texts), (label, warning))
            if warning := self._drift(reference, candidate):
                found.setdefault(("meaning", candidate.texts), (label, warning))
            for side, other in ((candidate, reference), (reference, candidate)):
                if warning := self._debris(side, other) or _cut_off(side):
                    found.setdefault(("debris", side.texts), (label, warning))
                if side.words > LENGTH_RATIO * other.words:
                    lengths = f"texts average {reference.words:.0f} and {candidate.words:.0f} words"
                    found.setdefault(
                        ("length", side.texts), (label, f"{lengths}, so length may tell raters which is which.")
                    )
        yield from ((topic, *own) for (topic, _), own in found.items())
        unscored = any(None in side.meanings for name in effects for side in self._sides.get(name, ()))
        if unscored and scoring_model(self.study):
            problem = "The texts are not scored, so nobody has checked whether steering keeps their meaning."
            yield "meaning", "", Message(problem, FileOnly(f" Run: ugldstudy score {self.study.name}"))

    def _drift(self, reference: _Side, candidate: _Side) -> str:
        """Annotators who see the source can judge that themselves."""
        both = zip(reference.meanings, candidate.meanings, strict=False)
        shift = bootstrap_mean([ours - theirs for theirs, ours in both if theirs is not None and ours is not None])
        if self.draft.spec.show_source or not (shift and drifts(shift)):
            return ""
        drift = describe_drift(
            shift, share_drifted(candidate.meanings), share_drifted(reference.meanings), reference.name
        )
        return f"{drift} A question about grammar cannot see that: ask about meaning too, or rate another system."

    def _debris(self, side: _Side, other: _Side) -> str:
        """Raters mark a flagged text down, so a gap of half the margin can turn a verdict."""
        pairs, gap, excess = len(side.texts), side.flagged - other.flagged, side.counts - other.counts
        flag, most = excess.most_common(1)[0] if excess else ("", 0)
        risks = []
        if gap >= max(FEWEST_TEXTS, pairs * self.draft.spec.margin / 2):
            risks.append("decide the result")
        if most >= max(FEWEST_TEXTS, TELLING_SHARE * pairs):
            risks.append("tell raters which is which")
        if not risks:
            return ""
        return (
            f"{side.flagged} of {pairs} texts of {side.name} have an automatic flag, against {other.flagged} of "
            f"{other.name}; for “{LABELS[flag]}” it is {side.counts[flag]} against {other.counts[flag]}. "
            f"That may {', and '.join(risks)}. Read them under Review, and try trimming."
        )

    @cached_property
    def _sides(self) -> dict[str, list[_Side]]:
        scores, named, sides = stored_scores(self.study), self.draft.names_systems, {}
        for comparison, pairs in self.draft.pairs():
            shown = [self.draft.names.of("system", name) for name, _ in comparison.systems]
            names = shown if named else ["the baseline", "the treatment"]
            texts = zip(*(pair.texts for pair in pairs), strict=True)
            sides[comparison.name] = [self._side(name, own, scores) for name, own in zip(names, texts, strict=True)]
        return sides

    def _side(self, name: str, texts: Sequence[PageText], scores: Mapping[tuple[int, str], Score]) -> _Side:
        """Flags do not wait for scoring."""
        side, prompting = _Side(name, tuple(shown.words for shown in texts), [], []), prompting_of(self.study)
        for shown in texts:
            source, continues = shown.page.source_text, shown.text.system.continues
            score = scores.get((shown.text_id, shown.words))
            flags = score.flags if score else find_flags(source, shown.words, prompting, continues=continues)
            side.flags.append(with_cut_off(flags, source, shown.words, is_cut_off(shown)))
            if not continues:
                side.meanings.append(score.meaning if score else None)
        return side


def _weak_effect(effect: Effect) -> str:
    if not effect.clear:
        return f"{effect}. Showing that it does no harm would be no finding; find settings first."
    return f"{effect}, which may be next to nothing. Find settings that do more." if effect.slight else ""


def _cut_off(side: _Side) -> str:
    if (count := side.counts[CUT_OFF]) > CUT_OFF_SHARE * len(side.texts):
        return f"{count} of {len(side.texts)} texts of {side.name} were cut off, and may look wrong."
    return ""
