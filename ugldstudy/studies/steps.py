"""A study's steps as the Overview and the lists of studies show them."""

from dataclasses import dataclass

from annotation.collecting.progress import Progress, Stage, stage_before_publication
from generation.models import Study
from generation.tasks.progress import count_written


@dataclass(frozen=True)
class Step:
    title: str
    route: str
    status: str
    button: str
    done: bool
    progress: tuple[int, int] | None = None


def steps_of(study: Study) -> list[Step]:
    progress = Progress(study.protocol) if hasattr(study, "protocol") else None
    stage = progress.stage if progress else stage_before_publication(study)
    steps = [Step("Set up", "settings", "Done", "Change the settings", True)]
    if study.generates:
        written, texts = count_written(study)
        status = f"{written:,} of {texts:,} texts"
        steps.append(
            Step("Generate", "generate", status, "Generate the texts", stage != Stage.WRITING, (written, texts))
        )
    title, button = ("Review", "Review the texts") if study.generates else ("Publish", "Check and publish")
    steps.append(Step(title, title.lower(), "Published" if progress else "Not published yet", button, bool(progress)))
    results = "None yet" if not progress else "Interim" if progress.interim else "Final"
    return [*steps, _collect(progress), Step("Results", "results", results, "See the results", False)]


def _collect(progress: Progress | None) -> Step:
    if not progress:
        return Step("Collect", "collect", "After publication", "Collect ratings", False)
    total, finished, _ = progress.seats
    status = f"{finished:,} of {total:,} seats finished, {progress.protocol.state}"
    button = "Decide on the next wave" if progress.stage == Stage.BETWEEN_WAVES else "Collect ratings"
    return Step("Collect", "collect", status, button, not progress.interim, (finished, total))


def next_step(steps: list[Step]) -> Step:
    return next(step for step in steps if not step.done)
