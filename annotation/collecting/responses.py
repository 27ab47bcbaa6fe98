"""A person's way through a study, and what each step stores."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation.collecting.attention import paid_attention
from annotation.collecting.exclusion import apply_exclusion_rules
from annotation.collecting.page_forms import Answers, tells_apart
from annotation.collecting.queries import store_response
from annotation.collecting.seats import free_unfinished_seat, lock_seats, reseat
from annotation.design.randomisation import Item
from annotation.models import Annotator, Assignment, Protocol, Response
from annotation.spec import EvaluationSpec

MAX_COMMENT_LENGTH = 5_000
MAX_NOTE_LENGTH = 1_000


def intro_pages(spec: EvaluationSpec) -> list[str]:
    pages = ["instructions"] + ["practice" for _ in spec.practice]
    if spec.comprehension:
        pages.append("comprehension")
    return pages


def stay_active(annotator: Annotator) -> None:
    """Only for a step that is stored, and can be taken once: or a seat could be kept for ever by reloading."""
    annotator.assignments.filter(finished_at__isnull=True).update(active_at=timezone.now())


@transaction.atomic
def pass_intro_page(annotator: Annotator, number: int) -> None:
    if Annotator.objects.filter(pk=annotator.pk, intro_pages_done=number - 1).update(intro_pages_done=number):
        stay_active(annotator)


@transaction.atomic
def fail_comprehension(annotator: Annotator, attempt: int) -> None:
    """The form says which attempt it was, so that sending it twice costs only one."""
    lock_seats(annotator.protocol)  # before any row, as everywhere, since the seat may be freed
    before = Annotator.objects.filter(pk=annotator.pk, comprehension_failures=attempt - 1)
    if before.update(comprehension_failures=attempt):
        stay_active(annotator)
    annotator.refresh_from_db(fields=["comprehension_failures"])
    if annotator.screened_out:
        free_unfinished_seat(annotator)


def save_page(assignment: Assignment, number: int, answers: Answers, note: str = "") -> bool:
    """Store or correct a page; the last one finishes the questionnaire. False if it was finished already."""
    protocol, item, now = assignment.annotator.protocol, Item(*assignment.items[number - 1]), timezone.now()
    response = Response(
        assignment_id=assignment.pk,
        number=number,
        page_id=item.key if item.kind == "rated" else None,
        order=item.order,
        answers=answers,
        note=note,
        passed=check_passed(protocol, item, answers),
        seconds=(now - assignment.active_at).total_seconds(),
        answered_at=now,
    )
    last = number == len(assignment.items)
    with transaction.atomic():
        if last:
            lock_seats(protocol)  # the exclusion rules may free the seat
        stored = store_response(response, finishes=last)
        if stored and last:
            apply_exclusion_rules(assignment)
            reseat(assignment)
            protocol.trace(f"{assignment.annotator.pseudonym} answered the last page")
    if number == 1 and not assignment.holds_seat:
        reseat(assignment)
    return stored


def check_passed(protocol: Protocol, item: Item, answers: Answers) -> bool | None:
    """None for a page that is no check."""
    if item.kind == "rated":
        return None
    if item.kind == "attention":
        return paid_attention(protocol, answers, item.order)
    pair = protocol.gold[item.key]
    question = next(question for question in protocol.spec.questions if question.name == pair.question)
    return tells_apart(question, answers, item.order, pair.gap)


def read_note(protocol: Protocol, form: Mapping[str, object]) -> str:
    return _typed(protocol, str(form.get("note", "")), MAX_NOTE_LENGTH) if protocol.spec.ask_note else ""


def save_comment(annotator: Annotator, comment: str) -> None:
    text = _typed(annotator.protocol, comment, MAX_COMMENT_LENGTH)
    # An empty form sent again, from a tab left open, must not wipe what was written.
    Annotator.objects.filter(pk=annotator.pk).update(comment=text or F("comment"), comment_done=True)


def _typed(protocol: Protocol, text: str, limit: int) -> str:
    return protocol.without_ids(text.replace("\r\n", "\n").replace("\0", "").strip()[:limit])
