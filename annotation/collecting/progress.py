"""How far a study has come, which seats it still needs, and what they cost. Reading it never writes."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from annotation.collecting.ratings import short_questionnaires
from annotation.collecting.seats import (
    HAS_PAGES,
    IS_HELD,
    count_vacancies,
    needed_seats,
    offered_seats,
    still_answering,
)
from annotation.collecting.waves import Waves, next_questionnaires, tally_pairs, waves_of
from annotation.design.display_names import comparison_labels
from annotation.models import Assignment, Protocol, Seat
from annotation.planning.cost import Cost, cost_of
from generation.errors import UserError
from generation.models import Study
from generation.presentation.tables import plural
from generation.tasks.progress import text_counts, total

PAUSED = "The study is paused, so nobody could take a new seat. Resume it under Collect first."
IS_FINISHED = Exists(Assignment.objects.counted().filter(seat=OuterRef("pk")))  # of a seat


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
    finished: int  # seats
    in_use: int
    free: int  # of those that are on offer
    needed: int  # the seats on offer that still lack a finished holder

    @property
    def seats(self) -> int:
        return self.finished + self.in_use + self.free


@dataclass(frozen=True)
class Growth:
    """What a wave or an extension adds. Its cost's annotators are the places that it takes to finish it."""

    wave: int
    comparisons: list[str]
    cost: Cost
    vacant: int = 0  # of those places, the ones for seats that were there before
    is_linked: bool = False  # to a study on Prolific, which the site's token reaches

    @property
    def quote(self) -> str:
        """What a form sends back, so that nothing opens at another price than the one that was shown."""
        return f"{self.wave}:{self.cost.annotators}"

    def __str__(self) -> str:
        if self.cost.panel:
            work = f"{plural(self.cost.annotators, 'more questionnaire')} for {', '.join(self.comparisons)}"
            return f"{work}: {self.cost.effort()}"
        places = plural(self.cost.annotators, "more place")
        earlier = f" ({self.vacant:,} of them for earlier seats)" if self.vacant else ""
        return f"{places} for {', '.join(self.comparisons)}{earlier}: {self.cost.money(self.cost.total)} with fees"

    @property
    def announcement(self) -> str:
        if self.cost.panel:
            return f"Opened {self}. Tell the panel, whose links lead to the new work."
        if self.is_linked:
            return f"Opened {self}. Nobody is recruited for them until you add the places on Prolific, under Collect."
        places = f"{self.cost.annotators:,}{', less any that are still open there' if self.vacant else ''}"
        return f"Opened {self}. If you recruit on Prolific, raise the study's places by {places}."


class WaveStatus(NamedTuple):
    summary: str
    growth: Growth | None = None  # if the next wave can be opened


def with_counts(studies: QuerySet[Study]) -> QuerySet[Any]:
    """Adds each study's `Counts`, in one query however many studies there are. Those in waves need a few more."""
    study = OuterRef("pk")
    held = Assignment.objects.filter(annotator__protocol__study=study, holds_seat=True)
    seats = Seat.objects.filter(HAS_PAGES, questionnaire__protocol__study=study)
    return studies.select_related("protocol").annotate(
        **text_counts(),
        finished=total(held.exclude(finished_at=None)),
        in_use=total(held.filter(finished_at=None)),
        free=total(seats.filter(~IS_HELD)),
        needed=total(seats.filter(~IS_FINISHED)),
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
        counts = Counts(*(getattr(study, name) for name in Counts._fields))
        if not (self.published and self.waves):
            return counts
        return counts._replace(
            free=self.offered_seats.filter(~IS_HELD).count(), needed=self.offered_seats.filter(~IS_FINISHED).count()
        )

    @cached_property
    def offered_seats(self) -> QuerySet[Seat]:
        return offered_seats(self.protocol, self.waves)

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
        counts = self.counts
        return (
            f"The study is {self.protocol.state}: {counts.finished} of {counts.seats} seats are finished, "
            f"{counts.in_use} in use and {counts.free} free."
        )

    @cached_property
    def waves(self) -> Waves | None:
        return waves_of(self.protocol)

    @property
    def deciding_waves(self) -> Waves | None:
        """The waves, as long as their looks give the verdicts."""
        return self.waves if self.waves and not self.waves.extended else None

    def completed(self, short: set[int]) -> set[str]:
        """The comparisons that have none of the `short` questionnaires."""
        lacking = set(self.protocol.questionnaires.filter(pk__in=short).values_list("page_set", flat=True))
        return {comparison.name for comparison in self.protocol.comparisons if comparison.page_set_id not in lacking}

    def _look_is_due(self, waves: Waves) -> bool:
        """At the end of a wave, or when the study is closed early with pairs that no look has counted."""
        if self.completed(short_questionnaires(self.protocol)).issuperset(waves.going_on):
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
        """By so many new seats, beside the earlier ones that are still needed."""
        vacant = count_vacancies(self.protocol, needed_seats(self.protocol, self.waves))
        cost = replace(cost_of(self.protocol), annotators=seats + vacant)
        is_linked = bool(self.protocol.prolific_id and settings.PROLIFIC_TOKEN)
        return Growth(wave, self._labelled(comparisons), cost, vacant, is_linked)

    def _labelled(self, comparisons: list[str]) -> list[str]:
        labels = comparison_labels(self.protocol)
        return [labels.get(name, name) for name in comparisons]

    @property
    def why_no_extension(self) -> str:
        """Empty if the study can be extended now."""
        if self.deciding_waves and self.deciding_waves.going_on:
            return "This study still has planned waves. Finish those first; they keep its error rates as stated."
        return PAUSED if self.protocol.state == Protocol.State.PAUSED else ""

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
        if self.protocol.state == Protocol.State.PAUSED:
            raise UserError(f"Wave {waves.current} is finished. {PAUSED}")
        questionnaires = next_questionnaires(self.protocol, waves)
        return self.growth(questionnaires[0].wave, waves.going_on, sum(own.raters for own in questionnaires))

    @property
    def wave_status(self) -> WaveStatus | None:
        """None for a study that is not run in waves, or has been extended beyond them."""
        if not (waves := self.deciding_waves):
            return None
        if not waves.going_on:
            return WaveStatus(f"The study ended with {waves}: every claim holds, fails or has used all its pairs.")
        going_on = ", ".join(self._labelled(waves.going_on))
        if not (waves.finished or self.stage == Stage.LOOKING):
            return WaveStatus(f"This is {waves}, for {going_on}. Its verdicts come when all its seats are finished.")
        try:
            return WaveStatus(f"After {waves}, the claim is still open for {going_on}.", self.next_wave())
        except UserError as error:
            return WaveStatus(str(error))
