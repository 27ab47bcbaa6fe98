"""A study's steps as the Overview and the lists of studies show them."""

from dataclasses import dataclass

from annotation.collecting.progress import Progress, Stage
from generation.models import Study


@dataclass(frozen=True)
class Step:
    title: str
    route: str
    status: str
    button: str
    done: bool
    progress: tuple[int, int] | None = None


def steps_of(study: Study) -> list[Step]:
    progress = Progress(study)
    counts, published = progress.counts, progress.published
    steps = [Step("Set up", "settings", "Done", "Change the settings", True)]
    if study.generates:
        status, done = f"{counts.written:,} of {counts.to_write:,} texts", progress.stage != Stage.WRITING
        steps.append(
            Step("Generate", "generate", status, "Generate the texts", done, (counts.written, counts.to_write))
        )
    title, button = ("Review", "Review the texts") if study.generates else ("Publish", "Check and publish")
    steps.append(Step(title, title.lower(), "Published" if published else "Not published yet", button, published))
    results = "None yet" if not published else "Interim" if progress.interim else "Final"
    return [*steps, _collect(progress), Step("Results", "results", results, "See the results", False)]


def _collect(progress: Progress) -> Step:
    buttons = {Stage.LOOKING: "Wait for the look", Stage.BETWEEN_WAVES: "Decide on the next wave"}
    button, finished, seats = (
        buttons.get(progress.stage, "Collect ratings"),
        progress.counts.finished,
        progress.counts.seats,
    )
    if not progress.published:
        return Step("Collect", "collect", "After publication", button, False)
    status = f"{finished:,} of {seats:,} seats finished, {progress.protocol.state}"
    return Step("Collect", "collect", status, button, not progress.interim, (finished, seats))


def next_step(steps: list[Step]) -> Step:
    return next(step for step in steps if not step.done)
