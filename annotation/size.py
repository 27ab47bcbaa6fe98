"""Whether work is small enough for a request to do it while someone waits. It is measured in rows."""

from annotation.models import Page, Response
from generation.models import Source, Study, Task, Text
from generation.tasks.worker import run_here

SMALL_ROWS = 6_000  # a second or two; the paper's human study has some 3,700


def is_small(rows: int) -> bool:
    return rows <= SMALL_ROWS


def run_if_small(task: Task, rows: int) -> None:
    """Otherwise the task stays queued for a worker."""
    if is_small(rows):
        run_here(task)


def count_rows(study: Study) -> int:
    """Counting stops past the limit, so that it is quick for a study of any size."""
    tables = [
        Source.objects.filter(study=study),
        Text.objects.filter(system__study=study),
        Page.objects.filter(questionnaire__protocol__study=study),
        Response.objects.filter(assignment__annotator__protocol__study=study),
    ]
    return sum(rows[: SMALL_ROWS + 1].count() for rows in tables)
