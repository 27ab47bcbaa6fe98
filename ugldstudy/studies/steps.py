"""How far a study has come, and what to do next."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F, Func, IntegerField, OuterRef, QuerySet, Subquery

from annotation.analysis.looks import standing_of
from annotation.collecting.seats import still_answering
from annotation.models import Assignment, Protocol, Seat
from generation.models import Condition, Output, Source, Study


@dataclass(frozen=True)
class Step:
    title: str
    route: str
    status: str
    button: str
    done: bool
    progress: tuple[int, int] | None = None


def with_counts(studies: QuerySet[Study]) -> QuerySet[Any]:
    """All in one query, however many studies there are."""

    def total(rows: QuerySet, function: str = "COUNT", column: str = "id") -> Subquery:
        return Subquery(rows.order_by().values(total=Func(F(column), function=function)), output_field=IntegerField())

    study = OuterRef("pk")
    finished = Assignment.objects.counted().filter(annotator__protocol__study=study)
    return studies.select_related("protocol").annotate(
        source_count=total(Source.objects.filter(study=study)),
        runs=total(Condition.objects.filter(model__study=study), "SUM", "runs"),
        written=total(Output.objects.filter(source__study=study)),
        seats=total(Seat.objects.filter(questionnaire__protocol__study=study)),
        finished=total(finished),
        state=F("protocol__state"),
        looks=F("protocol__plan__looks"),
    )


def steps_of(study: Any) -> list[Step]:
    """`study` comes from `with_counts`."""
    published, texts = study.state is not None, study.source_count * (study.runs or 0)
    collected = published and study.finished == study.seats
    if study.state == Protocol.State.CLOSED and not collected:
        collected = not still_answering(study.protocol)
    collect = "Collect ratings"
    if collected and study.state != Protocol.State.CLOSED and (study.looks or 1) > 1:
        standing = standing_of(study.protocol)
        if standing and standing.awaits_next_wave:
            collected, collect = False, "Decide on the next wave"
    steps = [Step("Set up", "settings", "Done", "Change the settings", True)]
    if study.generates:
        status, complete = f"{study.written:,} of {texts:,} texts", study.written >= texts or published
        steps.append(Step("Generate", "generate", status, "Generate the texts", complete, (study.written, texts)))
    seats = f"{study.finished:,} of {study.seats:,} seats finished, {study.state}" if published else "After publication"
    title, button = ("Review", "Review the texts") if study.generates else ("Publish", "Check and publish")
    return [
        *steps,
        Step(title, title.lower(), "Published" if published else "Not published yet", button, published),
        Step(
            "Collect",
            "collect",
            seats,
            collect,
            collected,
            (study.finished, study.seats) if published else None,
        ),
        Step(
            "Results",
            "results",
            "Final" if collected else "Interim" if published else "None yet",
            "See the results",
            False,
        ),
    ]


def next_step(steps: list[Step]) -> Step:
    return next(step for step in steps if not step.done)
