"""Deleting a study: it vanishes in one short transaction, and its rows go afterwards."""

from django.db import transaction
from django.db.models import CharField, Q, Value
from django.db.models.functions import Cast, Concat

from annotation.models import Assignment, Panelist, Protocol, new_token
from generation.bulk import delete_in_turns
from generation.models import Study, System, Task


def delete_study(study: Study) -> None:
    hide_study(study)
    delete_in_turns(Study.with_hidden.filter(pk=study.pk))


@transaction.atomic
def hide_study(study: Study) -> None:
    """For good, and with its rehearsal. Its name is free at once, its addresses lead nowhere, and its work stops."""
    keys = list(Study.objects.filter(Q(pk=study.pk) | Q(rehearsal_of=study)).values_list("pk", flat=True))
    Study.objects.filter(pk=study.pk).update(rehearsal_of=None)
    for key in keys:
        Study.objects.filter(pk=key).update(hidden=True, name=stand_in())
    # No address can hold a tilde. An annotator's pages read their assignment alone, so hiding the study is not enough.
    unreachable = Concat(Value("~"), Cast("pk", CharField()))
    Assignment.objects.filter(annotator__protocol__study__in=keys).update(token=unreachable)
    Panelist.objects.filter(protocol__study__in=keys).update(token=unreachable)
    Protocol.objects.filter(study__in=keys).update(prolific_id="")  # so that another study can have the link
    Task.objects.filter(study__in=keys).cancel()


def stand_in() -> str:
    """A name or a token that is nobody's."""
    return "~" + new_token()[1:]


def delete_system(system: System) -> None:
    """Of a study that is not published."""
    if rehearsal := Study.objects.filter(rehearsal_of=system.study_id).first():  # its pages may show these texts
        delete_study(rehearsal)
    delete_in_turns(System.objects.filter(pk=system.pk))  # with what is left of a rehearsal that is being deleted
