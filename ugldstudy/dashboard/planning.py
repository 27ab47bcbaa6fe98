"""What a study's ratings tell the pages that plan with them: Power, and Amend for a further attempt."""

from typing import NamedTuple

from pydantic import TypeAdapter

from annotation.analysis.pilot import pilots_of
from annotation.analysis.second_attempt import Attempt, size_attempt
from annotation.planning.brief import Pilot
from generation.models import Study
from generation.tasks.kinds import task_kind
from ugldstudy.studies.cache import MAIN, Parts, caching, read_cached


class Lessons(NamedTuple):
    pilots: tuple[Pilot, ...]
    attempt: Attempt


STORED = TypeAdapter(Lessons)


def lessons_of(study: Study) -> Lessons | None:
    """None while a worker is at it, so that the rest of a page need not wait."""
    stored = read_cached(work_out_lessons, study).current
    return STORED.validate_python(stored) if stored else None


@task_kind("planning")
@caching
def work_out_lessons(study: Study) -> Parts:
    pilots = pilots_of(study.protocol)
    return {MAIN: STORED.dump_python(Lessons(pilots, size_attempt(study.protocol, pilots)), mode="json")}
