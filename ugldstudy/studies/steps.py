"""A study's five stages, as every page of it and the lists of studies show them."""

from dataclasses import dataclass

from annotation.collecting.progress import Progress, Stage
from generation.models import Study
from generation.presentation.tables import plural


@dataclass(frozen=True)
class Step:
    title: str
    route: str
    status: str
    button: str  # that leads there, while it is the next
    done: bool
    progress: tuple[int, int] | None = None


def steps_of(study: Study) -> list[Step]:
    progress = Progress(study)
    published = (
        f"{progress.protocol.published_at.day} {progress.protocol.published_at:%B %Y}" if progress.published else ""
    )
    results = "None yet" if not published else "Interim" if progress.interim else "Final"
    return [
        Step("Set up", "overview", plural(len(study.spec["evaluation"]["questions"]), "question"), "", True),
        _texts(progress),
        Step("Publish", "publish", published or "Not published yet", "Check and publish", progress.published),
        _collect(progress),
        Step("Results", "results", results, "See the results", False),
    ]


def _texts(progress: Progress) -> Step:
    """Generated texts are reviewed until the study is published."""
    if not progress.study.generates:
        return Step("Texts", "review", "Made elsewhere", "", True)
    counts = progress.counts.written, progress.counts.to_write
    status = "{:,} of {:,} texts".format(*counts)
    if progress.stage == Stage.WRITING:
        return Step("Texts", "generate", status, "Generate the texts", False, counts)
    return Step("Texts", "review", status, "Review the texts", progress.published, counts)


def _collect(progress: Progress) -> Step:
    buttons = {Stage.LOOKING: "Wait for the look", Stage.BETWEEN_WAVES: "Decide on the next wave"}
    button = buttons.get(progress.stage, "Collect ratings")
    if not progress.published:
        return Step("Collect", "collect", "After publication", button, False)
    finished, seats = progress.counts.finished, progress.counts.seats
    status = f"{finished:,} of {seats:,} seats finished, {progress.protocol.state}"
    return Step("Collect", "collect", status, button, not progress.interim, (finished, seats))


def next_step(steps: list[Step]) -> Step:
    return next(step for step in steps if not step.done)
