"""Whether work is small enough for a request to do it while someone waits.

The unit is the time that an export takes for one short row. Other work counts as so many rows.
"""

from django.db.models import QuerySet, Sum
from django.db.models.functions import Length

from annotation.design.comparisons import comparisons_in, page_sets_of
from annotation.design.evaluation import stored_evaluation
from annotation.design.sample import count_pairs
from annotation.models import Comparison, PageText, Response, is_published
from annotation.spec import MAX_TOGETHER, EvaluationSpec
from generation.errors import UserError
from generation.models import Source, Study, Task, Text
from generation.tasks.worker import run_here

SMALL_ROWS = 6_000  # a second or two; the paper's human study has some 4,500
CHARACTERS_A_ROW = 500  # to count their words, flag them and check their language
ROWS_A_RESULT = 40  # one comparison on one question, with its intervals and its lines in every table


def is_small(rows: int) -> bool:
    return rows <= SMALL_ROWS


def run_if_small(task: Task, rows: int) -> None:
    """Otherwise the task stays queued for a worker."""
    if is_small(rows):
        run_here(task)


def count_rows(study: Study) -> int:
    """The work of going through a study. Counting stops past the limit, so that it is quick at any size."""
    original, spec = study.rehearsal_of or study, stored_evaluation(study)
    rows = _text_rows(Source.objects.filter(study=original)) + _text_rows(Text.objects.filter(system__study=original))
    if not is_small(rows):
        return rows
    comparisons, pages = _published_design(study) if is_published(study) else _planned_design(original, spec)
    responses = _count(Response.objects.filter(assignment__annotator__protocol__study=study))
    texts_a_page = min(comparisons + 1, MAX_TOGETHER) if spec.layout == "together" else 2
    return rows + pages + len(spec.questions) * (comparisons * ROWS_A_RESULT + responses * texts_a_page // 2)


def _count(rows: QuerySet) -> int:
    return rows[: 2 * SMALL_ROWS + 2].count()


def _text_rows(texts: QuerySet) -> int:
    lengths = texts.order_by().annotate(characters=Length("text"))[: SMALL_ROWS + 1]
    return _count(texts) + (lengths.aggregate(total=Sum("characters"))["total"] or 0) // CHARACTERS_A_ROW


def _published_design(study: Study) -> tuple[int, int]:
    """Its comparisons, and its pages in pairs of texts."""
    shown = PageText.objects.filter(page__questionnaire__protocol__study=study)
    return Comparison.objects.filter(page_set__protocol__study=study).count(), _count(shown) // 2


def _planned_design(study: Study, spec: EvaluationSpec) -> tuple[int, int]:
    """The same before there are pages. Many systems make many pages of few texts."""
    try:
        comparisons, sources = len(comparisons_in(page_sets_of(study))), study.sources.count()
        return comparisons, comparisons * count_pairs(spec, sources, "sources") if study.has_sources else sources
    except UserError:
        return 0, 0  # whatever needs the design will stop at the same mistake
