"""Drawing the sources that people will see, and putting their texts on pages."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotation.models import Page, PageSet, PageText
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from generation.models import Source, Study, System, SystemKey, Text
from generation.presentation.messages import Mention, Message
from generation.scoring.scores import prompting_of, trim_text
from generation.scoring.trimming import keeps_ending
from generation.seeds import derive_seed

DEFAULT_PAIRS, ECONOMICAL_PAIRS = 50, 640  # at most: for majorities, and for the share of yes answers


class Pool:
    """The texts that pages can be made of: each system's first run. They need not be stored."""

    def __init__(self, study: Study, spec: EvaluationSpec, texts: Iterable[Text]) -> None:
        self.study, self.spec, self._prompting = study, spec, prompting_of(study)
        self._texts: dict[SystemKey, dict[int, Text]] = defaultdict(dict)  # by the source's number
        for text in texts:
            self._texts[text.system.key][text.source.number] = text

    def sources_of(self, system: System) -> list[Source]:
        return [text.source for text in self._texts[system.key].values()]

    def text(self, system: System, source: Source) -> Text | None:
        return self._texts[system.key].get(source.number)

    def shown(self, text: Text, **place: Any) -> PageText:
        """As annotators would see it."""
        trimmed = trim_text(text, self.spec.trim, self._prompting)
        return PageText(text=text, words=trimmed.text, start=trimmed.start, **place)

    def paired(self, page_set: PageSet, source: Source) -> dict[int, Text]:
        """By slot, the source's texts that some comparison can use."""
        texts = [self.text(system, source) for system in page_set.systems.values()]
        usable = [c.slots for c in page_set.comparisons if all(texts[slot] for slot in c.slots)]
        return {slot: text for slot, text in enumerate(texts) if text and any(slot in slots for slots in usable)}

    def lay_out(self, page_set: PageSet, sources: Mapping[int, Source]) -> list[Page]:
        """By their pages' numbers. A source without a pair leaves no page."""
        pages = []
        for number, source in sources.items():
            page = Page(number=number, source=source, source_text=source.text)
            paired = self.paired(page_set, source).items()
            page.texts = {slot: self.shown(text, page=page, slot=slot) for slot, text in paired}
            pages += [page] if page.texts else []
        for comparison in page_set.comparisons:
            generated = [system for _, system in comparison.systems if system.condition]
            if missing := sum(not self.text(system, source) for system in generated for source in sources.values()):
                raise UserError(
                    f"{missing} texts for {comparison.name} are not written yet. "
                    f"Finish generating {self.study.name} first."
                )
            if not comparison.pairs(pages):
                raise UserError(
                    f"{comparison.reference} and {comparison.candidate} have no source in common among those that "
                    "were drawn."
                )
        return pages


def read_pool(study: Study, spec: EvaluationSpec, systems: Sequence[System]) -> Pool:
    return Pool(study, spec, texts_of(systems, first_run_only=True))


def texts_of(systems: Sequence[System], *, first_run_only: bool) -> list[Text]:
    """System by system, each with its source."""
    with_texts = Text.objects.filter(system__in=systems).values("source")
    sources, texts = Source.objects.filter(pk__in=with_texts).in_bulk(), []
    for system in systems:
        own = system.texts.order_by("source", "run")
        for text in own.filter(run=1) if first_run_only else own:
            text.source = sources.get(text.source_id) or text.source  # a worker may have stored it just now
            texts.append(text)
    return texts


def is_cut_off(shown: PageText) -> bool | None:
    """As annotators see it, since trimming may have taken the unfinished sentence away."""
    return shown.text.cut_off and keeps_ending(shown.text.text, shown.words)


def usable_sources(study: Study) -> list[Source]:
    """Those that annotators may be shown."""
    return list(study.sources.filter(left_out="", tuning=False))


def draw_sources(pool: Pool, page_sets: Sequence[PageSet]) -> list[Sequence[Source]]:
    """For each set. All get the same ones, unless the pairs came ready-made."""
    if pool.study.has_sources:
        sources = list(pool.study.sources.all())
        usable = set(usable_sources(pool.study))
        places = draw_shared(pool.study, pool.spec, [source in usable for source in sources])
        return [[sources[place] for place in places]] * len(page_sets)
    drawn: list[Sequence[Source]] = []
    for page_set in page_sets:
        own = pool.sources_of(page_set.comparisons[0].reference_system)
        count = count_pairs(pool.spec, len(own), f'in "{page_set.name}"', len(own))
        drawn.append([own[place] for place in _draw(pool.study, len(own), count)])
    return drawn


def draw_shared(study: Study, spec: EvaluationSpec, usable: Sequence[bool]) -> list[int]:
    """Places among the sources. One that is not usable is replaced, and the rest of the draw stays as it was."""
    what = "sources" if all(usable) else "sources that are neither left out nor used to find settings"
    count = count_pairs(spec, sum(usable), what)
    drawn = _draw(study, len(usable), count_pairs(spec, len(usable), what))
    spare = random.Random(derive_seed(study.seed, "replacements")).sample(range(len(usable)), len(usable))
    return sorted([place for place in dict.fromkeys(drawn + spare) if usable[place]][:count])


def _draw(study: Study, available: int, count: int) -> list[int]:
    return sorted(random.Random(derive_seed(study.seed, "pairs")).sample(range(available), count))


def count_pairs(evaluation: EvaluationSpec, available: int, what: str, default: int | None = None) -> int:
    if evaluation.pairs and evaluation.pairs > available:
        asked = f"The evaluation asks for {evaluation.pairs} pairs in each comparison"
        problem = f"{asked}, but there are only {available} {what}."
        raise UserError(Message(problem, " Lower ", Mention("pairs"), " or add more."))
    usual = ECONOMICAL_PAIRS if evaluation.measure == "share" else DEFAULT_PAIRS
    return evaluation.pairs or min(default or usual, available)
