"""Changing an answer just after the last page, which would otherwise be the one page with no way back."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.collecting.exclusion import apply_exclusion_rules, broken_rule, restore
from annotation.collecting.page_forms import Answers
from annotation.collecting.responses import check_passed
from annotation.collecting.seats import lock_seats
from annotation.design.randomisation import Item
from annotation.models import Assignment, Protocol

# Short, because a finished questionnaire already counts in the results.
TIME_TO_CORRECT = timedelta(minutes=10)


def may_correct(assignment: Assignment) -> bool:
    """For a finished questionnaire. Sending the comment page, which follows a person's first, hands it in for good."""
    if not assignment.finished_at or timezone.now() - assignment.finished_at > TIME_TO_CORRECT:
        return False
    annotator = assignment.annotator
    if annotator.protocol.looks.filter(at__gte=assignment.finished_at).exists():  # a recorded verdict rests on it
        return False
    return not annotator.comment_done or annotator.assignments.filter(pk__lt=assignment.pk).exists()


@transaction.atomic
def correct_page(assignment: Assignment, number: int, answers: Answers, note: str) -> bool:
    """Whether these answers are now the stored ones."""
    protocol, now = assignment.annotator.protocol, timezone.now()
    lock_seats(protocol)
    current = Assignment.objects.select_related("annotator__protocol").filter(pk=assignment.pk).first()
    if current is None:  # withdrawn in another tab
        return False
    response = current.responses.get(number=number)
    if (response.answers, response.note) == (answers, note):
        return True
    if not may_correct(current):
        return False
    passed = check_passed(protocol, Item(*current.items[number - 1]), answers)
    broken = broken_rule(current)
    current.responses.filter(number=number).update(answers=answers, note=note, passed=passed, answered_at=now)
    Assignment.objects.filter(pk=current.pk).update(active_at=now)
    if broken_rule(current) != broken:
        if broken and current.annotator.exclusion == broken:
            restore(current.annotator, "rule")
        apply_exclusion_rules(current)
    return True


def handing_in(protocol: Protocol) -> bool:
    """Whether someone who counts is still on the comment page, from which they may go back to their answers."""
    recent = Assignment.objects.counted().filter(finished_at__gt=timezone.now() - TIME_TO_CORRECT)
    return (
        protocol.spec.ask_comment
        and recent.filter(annotator__protocol=protocol, annotator__comment_done=False).exists()
    )
