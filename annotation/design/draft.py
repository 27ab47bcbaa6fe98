"""What publishing would freeze: a study's pages, dealt into questionnaires. The same study always gives the same."""

import random
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from annotation.design.comparisons import comparisons_in, page_sets_of, systems_in
from annotation.design.display_names import brief_labels, display_names
from annotation.design.evaluation import evaluation_of, names_systems
from annotation.design.randomisation import deal_pages
from annotation.design.sample import Pool, draw_sources, read_pool
from annotation.design.timing import PageLength, fit_to_texts, measure_pages
from annotation.models import Comparison, Page, PageSet, Pair, Questionnaire
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from generation.models import Study
from generation.presentation.messages import Mention, Message
from generation.presentation.names import Names
from generation.seeds import derive_seed

MAX_SEATS = 100_000


class Dealt(NamedTuple):
    questionnaire: Questionnaire
    pages: list[Page]


@dataclass(frozen=True)
class Draft:
    """Its questionnaires and pages are unsaved."""

    study: Study
    spec: EvaluationSpec
    sets: list[tuple[PageSet, list[Page]]]
    dealt: list[Dealt]
    length: PageLength

    @property
    def page_sets(self) -> list[PageSet]:
        return [page_set for page_set, _ in self.sets]

    @property
    def pages(self) -> list[Page]:
        return [page for _, pages in self.dealt for page in pages]

    @property
    def comparisons(self) -> list[Comparison]:
        return comparisons_in(self.page_sets)

    @property
    def names_systems(self) -> bool:
        return names_systems(self.spec, systems_in(self.page_sets))

    @property
    def size(self) -> int:
        """Of the longest questionnaire."""
        return max(len(pages) for _, pages in self.dealt)

    @property
    def seats(self) -> int:
        """With every wave run to its end."""
        return sum(questionnaire.raters for questionnaire, _ in self.dealt)

    @property
    def fewest_pairs(self) -> int:
        return min(len(pairs) for _, pairs in self.pairs())

    @cached_property
    def names(self) -> Names:
        return display_names(self.study)

    @cached_property
    def labels(self) -> dict[str, str]:
        """By comparison."""
        return brief_labels(self.names, self.comparisons)

    def pairs(self) -> Iterator[tuple[Comparison, list[Pair]]]:
        return ((c, c.pairs(pages)) for page_set, pages in self.sets for c in page_set.comparisons)


def draft_study(study: Study) -> Draft:
    """A rehearsal shows the texts of the study that it copies."""
    original = study.rehearsal_of or study
    page_sets = list(map(_unsaved, page_sets_of(original)))
    return draft_from(study, read_pool(original, evaluation_of(study), systems_in(page_sets)), page_sets)


def draft_from(study: Study, pool: Pool, page_sets: Sequence[PageSet]) -> Draft:
    sets = []
    for page_set, sources in zip(page_sets, draw_sources(pool, page_sets), strict=True):
        page_set.sources_drawn = len(sources)
        sets.append((page_set, pool.lay_out(page_set, dict(enumerate(sources, 1)))))
    return deal_draft(study, pool.spec, sets)


def deal_draft(
    study: Study, spec: EvaluationSpec, sets: list[tuple[PageSet, list[Page]]], *, first_number: int = 1
) -> Draft:
    length = measure_pages(spec, sets)
    spec, dealt = fit_to_texts(spec, length), list[Dealt]()
    for page_set, pages in sets:
        rng = random.Random(derive_seed(study.seed, "questionnaires", page_set.name))
        for wave, raters, own in deal_pages(pages, spec, rng):
            questionnaire = Questionnaire(page_set=page_set, number=first_number + len(dealt), wave=wave, raters=raters)
            for page in own:
                page.questionnaire = questionnaire
            dealt.append(Dealt(questionnaire, own))
    draft = Draft(study, spec, sets, dealt, length)
    if draft.seats > MAX_SEATS:
        problem = f"This design needs {draft.seats:,} seats; the limit is {MAX_SEATS:,}."
        raise UserError(Message(problem, " Lower ", Mention("pairs"), "."))
    return draft


def _unsaved(page_set: PageSet) -> PageSet:
    """A published study can be drafted again, for its rehearsal."""
    fresh = PageSet(name=page_set.name, group=page_set.group, model=page_set.model, task=page_set.task)
    fresh.comparisons = list(map(copy, page_set.comparisons))
    for comparison in fresh.comparisons:
        comparison.pk, comparison.page_set = None, fresh
    return fresh
