"""Whether a study is small enough for a request to export or delete it while someone waits."""

from annotation.models import ImportedPair, Pair, Response
from generation.models import Output, Source, Study

SMALL_ROWS = 6_000  # the paper's human study has some 3,700


def is_small(study: Study) -> bool:
    tables = [
        Source.objects.filter(study=study),
        Output.objects.filter(source__study=study),
        ImportedPair.objects.filter(study=study),
        Pair.objects.filter(questionnaire__protocol__study=study),
        Response.objects.filter(assignment__annotator__protocol__study=study),
    ]
    return sum(rows[: SMALL_ROWS + 1].count() for rows in tables) <= SMALL_ROWS
