"""Who may see and change a study."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from annotation.models import log_event
from generation.errors import UserError
from generation.models import Study
from ugldstudy.models import Member

Role = Member.Role


def visible_studies(user: User) -> QuerySet[Study]:
    studies = Study.objects.filter(rehearsal_of=None)
    return studies if user.is_superuser else studies.filter(members__user=user)


def role_of(user: User, study: Study) -> int:
    """Zero for an outsider. A rehearsal has the people of the study that it copies."""
    if user.is_superuser:
        return Role.OWNER
    members = Member.objects.filter(study=study.rehearsal_of_id or study.pk, user=user)
    return members.values_list("role", flat=True).first() or 0


@transaction.atomic
def set_role(study: Study, user: User, role: int, by: str) -> None:
    """Naming a new owner makes the old one an editor. Role 0 removes access."""
    if role != Role.OWNER and study.members.filter(user=user, role=Role.OWNER).exists():
        raise UserError("A study needs its owner. Make someone else the owner first.")
    study.members.filter(user=user).delete()
    if role == Role.OWNER:
        study.members.filter(role=Role.OWNER).update(role=Role.EDITOR)
    if role:
        study.members.create(user=user, role=role)
    text = f"Made {user.username} {Role(role).label.lower()}" if role else f"Removed {user.username}"
    log_event(study, by, text)


def owned_by(user: User) -> QuerySet[Study]:
    return Study.objects.filter(members__user=user, members__role=Role.OWNER).order_by("name")


@transaction.atomic
def hand_over(owner: User, heir: User, by: str) -> None:
    for study in owned_by(owner):
        set_role(study, heir, Role.OWNER, by)
