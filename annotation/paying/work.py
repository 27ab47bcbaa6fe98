"""What each annotator has done to earn pay, and when Prolific's rules allow it to be refused."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean, median, stdev

from annotation.collecting.claims import STRANGER
from annotation.models import Annotator, Assignment, Protocol, Response

SHORT_STUDY_MINUTES = 5


@dataclass
class Work:
    finished: int = 0  # questionnaires
    minutes: float | None = None  # from consent to the end of the first one, which is what a platform times
    under_way: bool = False
    refusal_grounds: str = ""


def work_done(protocol: Protocol) -> dict[Annotator, Work]:
    work: dict[Annotator, Work] = {}
    idle_since = protocol.idle_cutoff()
    assignments = Assignment.objects.filter(annotator__protocol=protocol).select_related("annotator")
    for assignment in assignments.defer("items", "annotator__consent_text"):
        own = work.setdefault(assignment.annotator, Work())
        if not assignment.finished_at:
            own.under_way = assignment.active_at > idle_since
            continue
        own.finished += 1
        # A panelist may take days over one questionnaire.
        if own.minutes is None and assignment.annotator.exclusion != STRANGER and not protocol.spec.panel:
            own.minutes = (assignment.finished_at - assignment.started_at).total_seconds() / 60
    _find_refusal_grounds(protocol, work)
    return work


def _find_refusal_grounds(protocol: Protocol, work: dict[Annotator, Work]) -> None:
    """Gold pairs, page times and flags are never grounds."""
    failed = Response.objects.filter(assignment__annotator__protocol=protocol, passed=False)
    failed_attention = Counter(
        person
        for person, items, page in failed.values_list("assignment__annotator", "assignment__items", "number")
        if items[page - 1][0] == "attention"
    )
    times = [own.minutes for own in work.values() if own.minutes is not None]
    too_fast = fmean(times) - 3 * stdev(times) if len(times) > 1 else 0
    # One failed check is enough only in a short study. Both the estimate and the real time must say so.
    short = max(protocol.spec.pay.minutes or 0, median(times or [0])) < SHORT_STUDY_MINUTES
    for annotator, own in work.items():
        if failed_attention[annotator.pk] >= (1 if short else 2):
            own.refusal_grounds = "failed attention checks"
        elif own.minutes is not None and own.minutes < too_fast:
            own.refusal_grounds = "three standard deviations faster than the mean"
