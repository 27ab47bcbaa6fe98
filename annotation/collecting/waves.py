"""What each wave holds: its questionnaires, the contrasts that go on in it, and the texts that its pages show."""

from collections.abc import Collection
from dataclasses import dataclass

from annotation.contrasts import Contrast
from annotation.design.randomisation import Placing
from annotation.models import Comparison, Pair, Protocol, Questionnaire

_COUNTED = ("baseline", "treatment", "together", "withdrawn_by", "questionnaire", "questionnaire__wave")


def comparisons_in(protocol: Protocol) -> list[Comparison]:
    return list(protocol.comparisons.select_related("condition"))


def contrasts_in(protocol: Protocol) -> list[Contrast]:
    return [contrast for comparison in comparisons_in(protocol) for contrast in comparison.contrasts]


def going_on(protocol: Protocol) -> dict[int, list[str]]:
    """For each wave that has been opened, the names of its contrasts."""
    first = [contrast.name for contrast in contrasts_in(protocol)]
    return {1: first} | dict(protocol.waves.values_list("number", "contrasts"))


def waiting_questionnaires(protocol: Protocol, wave: int, contrasts: Collection[str]) -> list[Questionnaire]:
    """Those of a wave that are needed if these contrasts go on."""
    needed = [c for c in comparisons_in(protocol) if any(contrast.name in contrasts for contrast in c.contrasts)]
    questionnaires = protocol.questionnaires.filter(wave=wave, comparison__in=needed).select_related("comparison")
    return [questionnaire for questionnaire in questionnaires if _pages(questionnaire, contrasts)]


def pages_to_show(questionnaire: Questionnaire) -> list[tuple[int, Placing]]:
    """Each pair's id and placing."""
    if questionnaire.wave == 1:
        return _pages(questionnaire, None)
    return _pages(questionnaire, questionnaire.protocol.waves.get(number=questionnaire.wave).contrasts)


def _pages(questionnaire: Questionnaire, contrasts: Collection[str] | None) -> list[tuple[int, Placing]]:
    """Without what was withdrawn, and without the texts that no contrast needs any more."""
    pages: list[tuple[int, Placing]] = []
    for key, baseline_first, order in questionnaire.pairs.filter(withdrawn_by=None).values_list(
        "id", "baseline_first", "order"
    ):
        if order is None:
            pages.append((key, baseline_first))
        elif shown := order if contrasts is None else _needed(order, questionnaire.comparison, contrasts):
            pages.append((key, shown))
    return pages


def _needed(order: list[int], comparison: Comparison, contrasts: Collection[str]) -> list[int]:
    place = comparison.system_names.index
    meetings = [{place(c.reference), place(c.candidate)} for c in comparison.contrasts if c.name in contrasts]
    needed = {system for both in meetings if both <= set(order) for system in both}
    return [system for system in order if system in needed]


@dataclass
class PairCounts:
    """Of one contrast. The first three are of the waves that were opened for it."""

    planned: int = 0
    identical: int = 0
    unfinished: int = 0  # still short of raters
    withdrawn: int = 0
    lacking: int = 0  # sources for which one of its systems has no text
    in_all_waves: int = 0
    last_wave: int = 1


def count_pairs(protocol: Protocol, short_questionnaires: Collection[int] = ()) -> dict[str, PairCounts]:
    """By contrast."""
    opened, counts = going_on(protocol), {}
    for comparison in comparisons_in(protocol):
        pairs = list(Pair.objects.filter(questionnaire__comparison=comparison).values_list(*_COUNTED, named=True))
        for contrast in comparison.contrasts:
            own = counts[contrast.name] = PairCounts()
            places = [comparison.system_names.index(system) for system in (contrast.reference, contrast.candidate)]
            for pair in pairs:
                texts = pair.together or (pair.baseline, pair.treatment)
                reference, candidate = (texts[place] for place in places)
                if reference is None or candidate is None:
                    continue
                own.in_all_waves += 1
                own.last_wave = max(own.last_wave, pair.questionnaire__wave)
                if pair.withdrawn_by:
                    own.withdrawn += 1
                elif contrast.name in opened.get(pair.questionnaire__wave, ()):
                    own.planned += 1
                    own.identical += reference == candidate
                    own.unfinished += pair.questionnaire in short_questionnaires
            own.lacking = max(0, comparison.sources_drawn - own.in_all_waves)
    return counts
