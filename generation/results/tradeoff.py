"""What each system gains in vocabulary and loses in meaning, and which settings are worth paying for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from generation.models import Study
from generation.presentation.names import Names
from generation.presentation.tables import number, percent
from generation.results.coverage import Shift, bootstrap_mean, shift_between
from generation.scoring.flags import LABELS, LARGELY_FLAGGED
from generation.scoring.scores import DRIFTED_BELOW, NamedSystem, Scored, prompting_of, stays_flagged
from generation.spec import Trim
from generation.steering import Direction

DRIFTING_LOSS = 0.05  # of meaning, on average
SLIGHT_SHARE = 0.05  # of the words that steering could change


@dataclass(frozen=True, eq=False)
class Point:
    """One system. Each figure is a mean over sources, and each shift is from the baseline."""

    author: NamedSystem
    texts: list[Scored]
    vocabulary: Shift | None  # fair coverage, or word frequency in a study without a lexicon
    meaning: Shift | None
    vocabulary_shift: Shift | None
    meaning_shift: Shift | None
    flagged: float  # the share of its texts, once they are trimmed

    @property
    def drifted(self) -> float | None:
        return None if self.author.system.continues else share_drifted(text.score.meaning for text in self.texts)

    @property
    def flags(self) -> Counter[str]:
        return Counter(flag for text in self.texts for flag in text.flags)

    def mean(self, name: str) -> float | None:
        values = [value for text in self.texts if (value := getattr(text.score, name)) is not None]
        return fmean(values) if values else None


@dataclass(frozen=True)
class Panel:
    """Systems that can be compared: those of one model, task and decoding, with any that were made elsewhere."""

    title: str
    points: list[Point]
    direction: Direction
    has_lexicon: bool

    @property
    def vocabulary_name(self) -> str:
        return "Fair coverage" if self.has_lexicon else "Word frequency"

    @property
    def meaning_name(self) -> str:
        return "Relatedness" if self.points[0].author.system.continues else "Meaning"

    @property
    def placed(self) -> list[Point]:
        """Those that have both figures."""
        return [point for point in self.points if point.vocabulary and point.meaning]

    @property
    def steered(self) -> list[Point]:
        return [point for point in self.points if point.author.role == "steered"]

    @property
    def worth_rating(self) -> list[Point]:
        return [p for p in self.steered if p.meaning and self.is_a_candidate(p) and not self.beaten_by(p)]

    @property
    def baseline(self) -> Point | None:
        return next((point for point in self.points if point.author.role == "baseline"), None)

    def reservation(self, point: Point) -> str:
        """What speaks against a setting although no other beats it."""
        if drifts(point.meaning_shift) and not point.author.system.continues:
            return "drifts"
        coverage = self.baseline.vocabulary.mean if self.baseline and self.baseline.vocabulary else None
        return "may do little" if is_slight(point.vocabulary_shift, coverage, self.direction) else ""

    def has_effect(self, point: Point) -> bool:
        return is_effect(point.vocabulary_shift, self.direction)

    def spoiled_by(self, point: Point) -> Point | None:
        """Itself or the baseline, if its texts are largely flagged. The flaws may then be what moved coverage."""
        return next((own for own in (point, self.baseline) if own and own.flagged >= LARGELY_FLAGGED), None)

    def is_a_candidate(self, point: Point) -> bool:
        return self.has_effect(point) and not self.spoiled_by(point)

    def beaten_by(self, point: Point, role: str = "steered") -> Point | None:
        """One with an effect that is at least as good on both counts, and better on one."""
        if not (ours := self._merits(point)):
            return None
        for rival in self.points:
            theirs = self._merits(rival) if rival.author.role == role and self.is_a_candidate(rival) else None
            if theirs and theirs != ours and theirs[0] >= ours[0] and theirs[1] >= ours[1]:
                return rival
        return None

    def _merits(self, point: Point) -> tuple[float, float] | None:
        if not (point.vocabulary and point.meaning):
            return None
        return point.vocabulary.mean if self.direction == "towards" else -point.vocabulary.mean, point.meaning.mean


def is_effect(shift: Shift | None, direction: Direction) -> bool:
    """Whether its whole interval lies on the wanted side of zero."""
    if shift is None or shift.low is None or shift.high is None:
        return False
    return shift.low > 0 if direction == "towards" else shift.high < 0


def share_drifted(meanings: Iterable[float | None]) -> float | None:
    known = [meaning < DRIFTED_BELOW for meaning in meanings if meaning is not None]
    return fmean(known) if known else None


def is_slight(shift: Shift | None, baseline_coverage: float | None, direction: Direction) -> bool:
    """Whether an effect is there, but its interval comes so near to zero that readers might never meet it."""
    if not (shift and is_effect(shift, direction)) or baseline_coverage is None:
        return False
    room = 1 - baseline_coverage if direction == "towards" else baseline_coverage
    return min(abs(shift.low or 0), abs(shift.high or 0)) < SLIGHT_SHARE * room


def drifts(meaning_shift: Shift | None) -> bool:
    """Whether a system loses meaning beyond doubt, and enough of it to matter."""
    return meaning_shift is not None and is_effect(meaning_shift, "against") and meaning_shift.mean <= -DRIFTING_LOSS


def trade_off(study: Study, scored: Iterable[Scored], trim: Collection[Trim]) -> list[Panel]:
    prompting = prompting_of(study)
    by_author: dict[NamedSystem, list[Scored]] = defaultdict(list)
    for entry in scored:
        by_author[entry.author].append(entry)

    def vocabulary(entry: Scored) -> float | None:
        return entry.text.fair_coverage if study.has_lexicon else entry.score.word_frequency

    def is_flagged(entry: Scored) -> bool:
        source, continues = entry.text.source.text, entry.author.system.continues
        return bool(entry.flags) and (
            not trim or stays_flagged(source, entry.text, trim, prompting, continues=continues)
        )

    def point(author: NamedSystem, baseline: NamedSystem | None) -> Point:
        ours, theirs = by_author[author], by_author[baseline] if baseline and baseline != author else []
        words, meanings = _by_source(ours, vocabulary), _by_source(ours, _meaning)
        return Point(
            author,
            ours,
            vocabulary=bootstrap_mean(list(words.values())),
            meaning=bootstrap_mean(list(meanings.values())),
            vocabulary_shift=shift_between(words, _by_source(theirs, vocabulary)),
            meaning_shift=shift_between(meanings, _by_source(theirs, _meaning)),
            flagged=fmean(map(is_flagged, ours)),
        )

    panels = []
    for group in list(dict.fromkeys(author.group for author in by_author if author.group)) or [""]:
        authors = [author for author in by_author if author.group == group]
        authors += [a for a in by_author if group and not a.group and a.system.continues == authors[0].system.continues]
        baseline = next((author for author in authors if author.role == "baseline"), None)
        if authors:
            points = [point(author, baseline) for author in authors]
            panels.append(Panel(_title(study, authors[0]), points, study.direction, study.has_lexicon))
    return panels


def _title(study: Study, author: NamedSystem) -> str:
    names = Names(study.display_names)
    if condition := author.system.condition:
        return f"{names.home(condition.model.name, condition.task)}, {condition.decoding}"
    return names.of("comparison", author.group)


def _meaning(text: Scored) -> float | None:
    return text.score.meaning


def _by_source(texts: list[Scored], measure: Callable[[Scored], float | None]) -> dict[int, float]:
    values = defaultdict(list)
    for entry in texts:
        if (value := measure(entry)) is not None:
            values[entry.text.source.number].append(value)
    return {source: fmean(runs) for source, runs in sorted(values.items())}


def recommendation(panel: Panel) -> str:
    if not panel.steered:
        return ""
    if panel.baseline and panel.spoiled_by(panel.baseline):
        return f"No setting can be recommended, because even without steering {_describe_flags(panel.baseline)}"
    if not any(map(panel.has_effect, panel.steered)):
        return (
            "No setting is worth paying for yet: none moves fair coverage the wanted way by more than chance would. "
            "Find settings that do, or use more sources."
        )
    if not any(map(panel.is_a_candidate, panel.steered)):
        best = min(filter(panel.has_effect, panel.steered), key=lambda point: point.flagged)
        return f"No setting can be recommended. Even with {best.author.label}, {_describe_flags(best)}"
    if not panel.worth_rating:
        return f"Coverage moves, but without the scoring model its price in {panel.meaning_name.lower()} is not known."
    gentlest_first = sorted(panel.worth_rating, key=lambda point: point.meaning.mean if point.meaning else 0)[::-1]
    sound = [point.author.label for point in gentlest_first if not panel.reservation(point)]
    doubtful = [f"{p.author.label} {reservation}" for p in gentlest_first if (reservation := panel.reservation(p))]
    both = f"both fair coverage and {panel.meaning_name.lower()}"
    if not sound:
        return f"The best settings have a catch: {'; '.join(doubtful)}."
    worth = f"Worth paying for: {', '.join(sound)}. No other setting is better on {both}."
    return f"{worth} Also unbeaten, but with a catch: {'; '.join(doubtful)}." if doubtful else worth


def _describe_flags(point: Point) -> str:
    commonest = LABELS[point.flags.most_common(1)[0][0]]
    return (
        f"{percent(point.flagged)}% of the texts are flagged, most often as “{commonest}”. "
        "Read them, and mend the prompt, the model or the length limit."
    )


def cautions(panel: Panel) -> Iterator[str]:
    for point in panel.steered:
        if panel.baseline and point.meaning_shift and panel.reservation(point) == "drifts":
            drift = describe_drift(point.meaning_shift, point.drifted, panel.baseline.drifted, "the baseline")
            yield f"{point.author.label}: {drift}"
        if point in panel.worth_rating and (control := panel.beaten_by(point, "control")):
            yield f"{point.author.label}: the control {control.author.label} does better on both."


def describe_drift(shift: Shift, share: float | None, reference_share: float | None, reference: str) -> str:
    return (
        f"the automatic meaning score falls by {number(-shift.mean)}, and {percent(share)}% of the texts have drifted "
        f"far from their source, against {percent(reference_share)}% for {reference}."
    )
