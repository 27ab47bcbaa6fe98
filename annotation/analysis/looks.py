"""The looks of a study that runs in waves.

A look is taken when its verdicts are first asked for, and then recorded. So nothing that is decided after seeing them,
such as an exclusion, can rewrite it.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from django.db import IntegrityError, transaction

from annotation.analysis.comparisons import analyse_contrasts, group_texts
from annotation.collecting.ratings import Rating, collect_ratings, short_questionnaires
from annotation.collecting.seats import still_answering
from annotation.collecting.waves import contrasts_in, count_pairs, going_on
from annotation.models import Amendment, Assignment, Protocol, pseudonym
from annotation.questions import yardsticks_of
from annotation.result import Result
from annotation.stats.looks import critical_values, level_of


@dataclass(frozen=True)
class TakenLook:
    number: int
    wave: int
    complete: bool  # False if the study was closed before the wave was finished
    at: datetime
    results: list[Result]
    counted: list[list]  # each as a pseudonym and a questionnaire's number


@dataclass(frozen=True)
class Standing:
    wave: int  # the latest to be opened
    looks: list[TakenLook]
    going: list[str]  # the contrasts that have neither a verdict nor their last look
    extended: bool  # beyond the plan, after which the looks no longer decide

    @property
    def looked(self) -> bool:
        """At the latest wave."""
        return bool(self.looks) and self.looks[-1].wave == self.wave

    @property
    def wave_finished(self) -> bool:
        return self.looked and self.looks[-1].complete

    @property
    def awaits_next_wave(self) -> bool:
        return self.wave_finished and bool(self.going) and not self.extended

    @property
    def latest(self) -> dict[tuple[str, str], Result]:
        """What was last recorded, by contrast and question."""
        return {(result.name, result.question): result for look in self.looks for result in look.results}


def standing_of(protocol: Protocol) -> Standing | None:
    """None for a study that is not run in waves. It takes the look that is due, if one is."""
    if protocol.spec.looks == 1:
        return None
    standing = _read_standing(protocol)
    if _look_is_due(protocol, standing):
        _take_look(protocol, standing)
        return _read_standing(protocol)
    return standing


def without_verdict(result: Result) -> Result:
    return replace(_without_fixed_size_tests(result), verdict=None, mean_verdict=None)


def _read_standing(protocol: Protocol) -> Standing:
    looks = [
        TakenLook(
            look.number, look.wave, look.complete, look.at, list(map(Result.from_dict, look.results)), look.counted
        )
        for look in protocol.looks.all()
    ]
    deciding = [r for look in looks for r in look.results if r.question == protocol.spec.questions[0].name]
    stopped = {result.name for result in deciding if result.last_look or result.conclusion in ("preserved", "worse")}
    wave, contrasts = max(going_on(protocol).items())
    extended = protocol.amendments.filter(subject=Amendment.Subject.EXTENSION).exists()
    return Standing(wave, looks, [name for name in contrasts if name not in stopped], extended)


def _look_is_due(protocol: Protocol, standing: Standing) -> bool:
    if standing.extended or not standing.going or standing.wave_finished:
        return False
    if _is_complete(protocol, standing, short_questionnaires(protocol)):
        return True
    if protocol.state != Protocol.State.CLOSED or still_answering(protocol):
        return False
    known = {tuple(entry) for entry in standing.looks[-1].counted} if standing.looks else set()
    return not known.issuperset(_counted(protocol))


def _is_complete(protocol: Protocol, standing: Standing, short: set[int]) -> bool:
    comparisons = {contrast.comparison for contrast in contrasts_in(protocol) if contrast.name in standing.going}
    waiting = protocol.questionnaires.filter(comparison__name__in=comparisons).values_list("id", flat=True)
    return short.isdisjoint(waiting)


def _counted(protocol: Protocol) -> list[tuple[str, int]]:
    finished = Assignment.objects.counted().filter(annotator__protocol=protocol)
    return [
        (pseudonym(n), number) for n, number in finished.values_list("annotator__number", "seat__questionnaire__number")
    ]


def _take_look(protocol: Protocol, standing: Standing) -> None:
    counted, collected = _counted(protocol), collect_ratings(protocol)
    complete = _is_complete(protocol, standing, collected.short_questionnaires)
    if counted != _counted(protocol) or not (complete or protocol.state == Protocol.State.CLOSED):
        return  # someone finished or was excluded meanwhile
    results = list(_results(protocol, standing, collected.counted, complete))
    if not results:
        return
    number = len(standing.looks) + 1
    try:
        with transaction.atomic():
            stored = [asdict(replace(result, look=number)) for result in results]
            protocol.looks.create(number=number, wave=standing.wave, complete=complete, results=stored, counted=counted)
            protocol.log("ugldstudy", f"Recorded look {number}, at wave {standing.wave}")
    except IntegrityError:
        pass  # another request has just taken it


def _results(protocol: Protocol, standing: Standing, ratings: list[Rating], complete: bool) -> Iterator[Result]:
    counts, groups, deciding = count_pairs(protocol), group_texts(ratings), protocol.spec.questions[0].name
    for contrast in (contrast for contrast in contrasts_in(protocol) if contrast.name in standing.going):
        pages = groups[contrast.comparison, deciding].values()
        done = sum(contrast.reference in texts and contrast.candidate in texts for texts in pages)
        earlier = [
            result.n_pairs
            for look in standing.looks
            for result in look.results
            if (result.name, result.question) == (contrast.name, deciding)
        ]
        if not complete and done <= max(earlier, default=0):
            continue
        planned, last = (
            counts[contrast.name].in_all_waves,
            complete and standing.wave >= counts[contrast.name].last_wave,
        )
        critical = critical_values([*earlier, done], planned, last)[-1]
        own = [rating for rating in ratings if rating.comparison == contrast.comparison]
        for result in analyse_contrasts(
            own, [contrast], yardsticks_of(protocol.spec, protocol.format), {contrast.name: level_of(critical)}
        ):
            yield replace(
                _without_fixed_size_tests(result), critical_value=critical, planned_pairs=planned, last_look=last
            )


def _without_fixed_size_tests(result: Result) -> Result:
    """These p-values would contradict a verdict that allows for the looks."""
    return replace(
        result,
        p_noninferiority=None,
        p_noninferiority_holm=None,
        preserved_after_holm=None,
        mean_p_noninferiority=None,
        mean_preserved_after_holm=None,
    )
