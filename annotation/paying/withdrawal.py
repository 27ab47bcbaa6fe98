"""Withdrawing from a study, which leaves only what it takes to pay the person."""

from django.db import transaction

from annotation.collecting.claims import settle
from annotation.collecting.seats import lock_seats
from annotation.models import Annotator, Participant
from annotation.paying.prolific.participants import APPROVED, shape_of_id
from annotation.paying.work import work_done


@transaction.atomic
def withdraw_annotator(annotator: Annotator) -> None:
    """Deletes the person's answers, and all else but what their consent text said would be kept."""
    protocol = annotator.protocol
    lock_seats(protocol)
    found = [(person, work) for person, work in work_done(protocol).items() if person.pk == annotator.pk]
    if not found:
        return  # a second tap
    [(person, work)] = found
    assignments = list(person.assignments.select_related("seat"))
    kept = {field.name: getattr(person, field.name) for field in Participant._meta.fields}
    if protocol.spec.keep_id_on_withdrawal:
        kept["refusal_grounds"] = work.refusal_grounds
    else:
        kept |= {"platform_id": "", "session_id": "", "browser": "", "platform_status": ""}
        kept["id_erased"] = person.id_erased or bool(person.platform_id)
        kept["erased_shape"] = shape_of_id(person)
        kept["reward_paid"] = person.reward_paid or person.platform_status == APPROVED
    tokens = " ".join(assignment.token for assignment in assignments)
    protocol.withdrawals.create(tokens=tokens, finished=work.finished, **kept)
    excluded = f"Excluded {person.pseudonym}"  # why is about them, and no part of what we said we would keep
    protocol.study.events.filter(text__startswith=f"{excluded}: ").update(text=excluded)
    protocol.log("annotator", f"{person.pseudonym} withdrew, and their answers were deleted")
    person.delete()
    for assignment in assignments:
        settle(protocol, assignment.seat)
