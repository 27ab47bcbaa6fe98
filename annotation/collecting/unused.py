"""The sources from which a study can be extended."""

from annotation.collecting.waves import opened_waves
from annotation.models import Page, PageSet, Protocol
from generation.models import Source, Text


def unused_sources(protocol: Protocol, page_set: PageSet) -> list[Source]:
    """Those that give one of the set's comparisons a pair. What was dealt into a wave that never opened is unused."""
    names = {comparison.name for comparison in page_set.comparisons}
    waves = [wave for wave, going_on in opened_waves(protocol).items() if names.intersection(going_on)]
    pages = Page.objects.filter(questionnaire__protocol=protocol)
    shown = pages.filter(questionnaire__page_set=page_set, questionnaire__wave__in=waves)
    withdrawn = pages.exclude(withdrawn_by=None)
    with_text = {
        name: set(Text.objects.filter(system=system, run=1).values_list("source", flat=True))
        for name, system in page_set.systems.items()
    }
    paired = set[int]().union(*(with_text[c.reference] & with_text[c.candidate] for c in page_set.comparisons))
    unused = (
        Source.objects.filter(study=page_set.comparisons[0].reference_system.study_id, left_out="", tuning=False)
        .exclude(pk__in=shown.values("source"))
        .exclude(pk__in=withdrawn.values("source"))
        .exclude(text__in=withdrawn.exclude(source_text="").values("source_text"))
    )
    return [source for source in unused if source.pk in paired]
