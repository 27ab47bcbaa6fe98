"""How far a study has come, which seats it still needs, and what they cost. Reading it never writes."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from annotation.collecting.ratings import short_questionnaires
from annotation.collecting.seats import HAS_PAGES, free_seats, still_answering
from annotation.collecting.waves import tally_pairs, waiting_questionnaires
from annotation.models import Amendment, Assignment, Look, Protocol, Seat
from annotation.planning.cost import Cost, cost_of
from generation.errors import UserError
from generation.models import Study
from generation.presentation.tables import plural
from generation.tasks.progress import text_counts, total


class Stage(Enum):
    WRITING = auto()
    PUBLISHING = auto()
    COLLECTING = auto()
    LOOKING = auto()  # a wave has ended, and its look is not recorded yet
    BETWEEN_WAVES = auto()
    FINISHED = auto()


class Counts(NamedTuple):
    written: int  # generated texts
    to_write: int
    seats: int
    finished: int
    in_use: int
    needed: int  # the seats that still lack a finished holder, and have pages to show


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


@dataclass(frozen=True)
class Growth:
    """What a wave or an extension adds. Its cost's annotators are the places to add on the platform."""

    wave: int
    comparisons: list[str]
    cost: Cost
    vacant: int = 0  # seats that were there before, and have no holder

    def __str__(self) -> str:
        places = plural(self.cost.annotators, "more place")
        return f"{places} for {', '.join(self.comparisons)}: {self.cost.money(self.cost.total)} with fees"

    @property
    def announcement(self) -> str:
        text = f"Opened {self}. If you recruit on Prolific, raise the study's places by {self.cost.annotators:,}."
        if self.vacant:
            text += f" The study also has {plural(self.vacant, 'free seat')} from before, which this does not count."
        return text


class WaveStatus(NamedTuple):
    summary: str
    growth: Growth | None = None  # if the next wave can be opened


def with_counts(studies: QuerySet[Study]) -> QuerySet[Any]:
    """Adds each study's `Counts`, in one query however many studies there are."""
    study = OuterRef("pk")
    held = Assignment.objects.filter(annotator__protocol__study=study, holds_seat=True)
    seats = Seat.objects.filter(questionnaire__protocol__study=study)
    finished = Exists(Assignment.objects.counted().filter(seat=OuterRef("pk")))
    return studies.select_related("protocol").annotate(
        **text_counts(),
        seats=total(seats),
        finished=total(held.exclude(finished_at=None)),
        in_use=total(held.filter(finished_at=None)),
        needed=total(seats.filter(HAS_PAGES, ~finished)),
    )


class Progress:
    """Each figure is read when it is first asked for, so make a new one after any change."""

    def __init__(self, study: Study) -> None:
        """Only the stage and the counts are known of a study that is not published."""
        self.study, self.published = study, hasattr(study, "protocol")

    @property
    def protocol(self) -> Protocol:
        return self.study.protocol

    @property
    def closed(self) -> bool:
        return self.protocol.state == Protocol.State.CLOSED

    @cached_property
    def counts(self) -> Counts:
        """A study from `with_counts` has them already."""
        study = (
            self.study if hasattr(self.study, "needed") else with_counts(Study.with_hidden.all()).get(pk=self.study.pk)
        )
        return Counts(*(getattr(study, name) for name in Counts._fields))

    @cached_property
    def stage(self) -> Stage:
        if not self.published:
            return Stage.WRITING if self.counts.written < self.counts.to_write else Stage.PUBLISHING
        waves = self.deciding_waves
        if waves and not waves.going_on:
            return Stage.FINISHED
        if waves and not waves.finished and self._look_is_due(waves):
            return Stage.LOOKING
        if self.closed:
            return Stage.COLLECTING if self.still_answering else Stage.FINISHED
        if waves:
            return Stage.BETWEEN_WAVES if waves.finished else Stage.COLLECTING
        return Stage.COLLECTING if self.counts.needed else Stage.FINISHED

    @property
    def interim(self) -> bool:
        return self.stage != Stage.FINISHED

    @cached_property
    def still_answering(self) -> bool:
        return still_answering(self.protocol)

    @property
    def seat_summary(self) -> str:
        _, _, seats, finished, in_use, _ = self.counts
        return (
            f"The study is {self.protocol.state}: {finished} of {seats} seats are finished, "
            f"{in_use} in use and {seats - finished - in_use} free."
        )

    @cached_property
    def vacant_seats(self) -> int:
        """Those that a newcomer could take now."""
        return free_seats(self.protocol).count()

    @cached_property
    def waves(self) -> Waves | None:
        protocol = self.protocol
        if protocol.spec.looks == 1:
            return None
        wave, look = protocol.waves.last(), protocol.looks.defer("results").last()
        going_on = [c.name for c in protocol.comparisons if not look or c.name in look.going_on]
        extended = protocol.amendments.filter(subject=Amendment.Subject.EXTENSION).exists()
        return Waves(wave.number if wave else 1, protocol.spec.looks, going_on, look, extended)

    @property
    def deciding_waves(self) -> Waves | None:
        """The waves, as long as their looks give the verdicts."""
        return self.waves if self.waves and not self.waves.extended else None

    def wave_is_complete(self, waves: Waves, short: set[int]) -> bool:
        """Whether none of the `short` questionnaires is of a comparison that goes on."""
        page_sets = {c.page_set for c in self.protocol.comparisons if c.name in waves.going_on}
        return short.isdisjoint(
            self.protocol.questionnaires.filter(page_set__in=page_sets).values_list("id", flat=True)
        )

    def _look_is_due(self, waves: Waves) -> bool:
        """At the end of a wave, or when the study is closed early with pairs that no look has counted."""
        if self.wave_is_complete(waves, short_questionnaires(self.protocol)):
            return True
        if not self.closed or self.still_answering:
            return False
        finished = Assignment.objects.counted().filter(annotator__protocol=self.protocol)
        unrated = self.protocol.questionnaires.exclude(pk__in=finished.values("seat__questionnaire"))
        counts = tally_pairs(self.protocol, set(unrated.values_list("id", flat=True)))
        earlier = waves.last_look.going_on if waves.last_look else {}
        return any(counts[name].planned - counts[name].unfinished > earlier.get(name, 0) for name in waves.going_on)

    @property
    def look_follows(self) -> str:
        return (
            f"While the site runs, that takes a few minutes at most. Or run: ugldstudy collect {self.study.name} look"
        )

    def growth(self, wave: int, comparisons: list[str], seats: int) -> Growth:
        return Growth(wave, comparisons, replace(cost_of(self.protocol), annotators=seats), self.vacant_seats)

    def next_wave(self) -> Growth:
        """What opening it would add, or else why it cannot be opened."""
        if not (waves := self.waves):
            raise UserError("This study was planned as one wave. To add pairs to it, extend it.")
        if waves.extended:
            raise UserError("This study was extended beyond its plan, so it has no planned wave left.")
        if not waves.going_on:
            raise UserError("Every claim holds, fails or has used all its pairs, so there is no wave to open.")
        if self.stage == Stage.LOOKING:
            raise UserError(f"Wave {waves.current} has ended, but its look is not recorded yet. {self.look_follows}")
        if not waves.finished:
            reason = "Its verdicts decide which comparisons go on."
            if self.closed:
                reason = "To go on with it, open the study again."
            raise UserError(f"Wave {waves.current} is not finished yet. {reason}")
        questionnaires = waiting_questionnaires(self.protocol, waves.current + 1, waves.going_on)
        if not questionnaires:
            raise UserError(f"The texts of wave {waves.current + 1} are all withdrawn or missing. Close the study.")
        return self.growth(waves.current + 1, waves.going_on, sum(own.raters for own in questionnaires))

    @property
    def wave_status(self) -> WaveStatus | None:
        """None for a study that is not run in waves, or has been extended beyond them."""
        if not (waves := self.deciding_waves):
            return None
        if not waves.going_on:
            return WaveStatus(f"The study ended with {waves}: every claim holds, fails or has used all its pairs.")
        going_on = ", ".join(waves.going_on)
        if not (waves.finished or self.stage == Stage.LOOKING):
            return WaveStatus(f"This is {waves}, for {going_on}. Its verdicts come when all its seats are finished.")
        try:
            return WaveStatus(f"After {waves}, the claim is still open for {going_on}.", self.next_wave())
        except UserError as error:
            return WaveStatus(str(error))
