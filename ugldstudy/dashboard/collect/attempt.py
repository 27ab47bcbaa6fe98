"""The size that the Amend page proposes for a further attempt."""

from annotation.analysis.report import study_report
from annotation.analysis.second_attempt import Attempt, size_attempt
from generation.models import Study
from generation.tasks.kinds import task_kind
from ugldstudy.studies.cache import MAIN, Parts, caching, read_cached


def needed_attempt(study: Study) -> Attempt | None:
    """None while a worker is at it, so that a correction or a withdrawal need not wait."""
    needed = read_cached(work_out_attempt, study).current
    return Attempt(*needed) if needed else None


@task_kind("attempt-size")
@caching
def work_out_attempt(study: Study) -> Parts:
    return {MAIN: size_attempt(study.protocol, study_report(study.protocol))}
