"""Freezing a draft."""

import math
import secrets
from copy import copy

from django.db import transaction

from annotation.design.draft import Draft, draft_study
from annotation.design.gold import make_gold
from annotation.design.study_wording import study_wording
from annotation.models import Assignment, Comparison, Page, PageSet, PageText, Protocol, Questionnaire
from annotation.planning.cost import cost_of_draft
from annotation.publishing.dealing import add_seats, name_the_panel
from annotation.publishing.faults import find_faults
from annotation.publishing.preregistration import checksum_of, describe_outdated, outdated_offer, write_preregistration
from annotation.spec import EvaluationSpec, good_answer
from generation.errors import UserError
from generation.models import Study
from generation.presentation.messages import FileOnly, Message
from generation.presentation.tables import plural
from generation.version import __version__

CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that look alike


class FaultyTexts(UserError):
    def __init__(self, problems: list[str]) -> None:
        remedy = "Mend that, or publish with --anyway, which the methods text will record."
        super().__init__(f"Nothing was published. {' '.join(problems)} {remedy}")


def new_protocol(draft: Draft) -> Protocol:
    """Unsaved, with fresh codes and the text of its plan."""
    spec = draft.spec.model_copy(deep=True)
    spec.pay.minutes = minutes = cost_of_draft(draft).minutes
    for name in ("completion_code", "no_consent_code", "return_code"):
        code = getattr(spec.platform, name) or "".join(secrets.choice(CODE_LETTERS) for _ in range(8))
        setattr(spec.platform, name, code)
    study = copy(draft.study)  # which would otherwise take itself for published
    sittings = math.ceil(draft.seats / len(spec.panel)) if spec.panel else 1
    wording = study_wording(study, draft.spec, draft.size * sittings, minutes * sittings)
    protocol = Protocol(
        study=study,
        plan=spec.model_dump(),
        wording=wording,
        automatic_gold=[pair.model_dump() for pair in make_gold(draft, wording)],
        language=study.language,
        simulated=study.simulated,
        version=__version__,
    )
    protocol.preregistration = "" if study.simulated else write_preregistration(protocol, draft)
    return protocol


def missing_direction(spec: EvaluationSpec) -> str:
    """Empty unless a question that gets a verdict does not say which answer is good."""
    if not (question := next((question for question in spec.questions if question.lacks_direction), None)):
        return ""
    high, low = (good_answer(question.kind, good) for good in ("high", "low"))
    return Message(
        f'The question "{question.name}" does not say which answer is good, and its verdict depends on that.',
        FileOnly(f' Give it good = "{high}" or good = "{low}", and run create --update.'),
    )


def preregistration_of(study: Study) -> str:
    """As it was published, or else as it would be."""
    if not (protocol := Protocol.objects.filter(study=study).first()):
        return new_protocol(draft_study(study)).preregistration
    if not protocol.preregistration:
        raise UserError(f'"{study.name}" was published without a preregistration text, and one cannot be made later.')
    return protocol.preregistration


def publish(
    study: Study, actor: str, *, plan_changed: bool = False, anyway: bool = False, shown: str | None = None
) -> Protocol:
    """Publishing a second time changes nothing.

    `plan_changed` accepts a plan other than the one downloaded, and `anyway` the faults in its texts.
    `shown` is the checksum of the plan that a page showed.
    """
    if published := Protocol.objects.filter(study=study).first():
        return published
    # Drafted before the lock is taken, since reading a large study's texts would keep annotators' saves waiting.
    latest_event = study.events.first()
    draft = draft_study(Study.objects.get(pk=study.pk))
    if problem := missing_direction(draft.spec):
        raise UserError(Message("Nothing was published. ", problem))
    protocol = new_protocol(draft)
    protocol.despite = [fault.problem for fault in find_faults(draft)]
    if protocol.despite and not (anyway or study.simulated):
        raise FaultyTexts(protocol.despite)
    if shown not in (None, checksum_of(protocol.preregistration)):
        raise UserError(
            "Nothing was published: the plan or the texts changed after this page was opened. Check it again."
        )
    if (offer := outdated_offer(study, protocol.preregistration)) and not (offer.exported or plan_changed):
        raise UserError(
            f"Nothing was published. {describe_outdated(offer)} Download and register it again, or confirm the change "
            "(in a command: --plan-changed)."
        )
    with transaction.atomic():
        study = study.locked()
        if published := Protocol.objects.filter(study=study).first():
            return published
        if study.spec != draft.study.spec or study.events.first() != latest_event:
            raise UserError("The study was changed just now, so it was not published. Check it and publish again.")
        return _freeze(protocol, draft, actor)


def _freeze(protocol: Protocol, draft: Draft, actor: str) -> Protocol:
    protocol.save()
    for page_set in draft.page_sets:
        page_set.protocol = protocol
    PageSet.objects.bulk_create(draft.page_sets)
    Comparison.objects.bulk_create(draft.comparisons)
    questionnaires = store_questionnaires(protocol, draft)
    name_the_panel(protocol)
    add_seats(protocol, [questionnaire for questionnaire in questionnaires if questionnaire.wave == 1])
    noun = "pairs" if draft.spec.layout == "pairs" else "pages"
    protocol.log(actor, f"Published {len(draft.pages)} {noun} in {plural(len(questionnaires), 'questionnaire')}")
    return protocol


def store_questionnaires(protocol: Protocol, draft: Draft) -> list[Questionnaire]:
    """With their pages, and as yet without seats."""
    for questionnaire, _ in draft.dealt:
        questionnaire.protocol = protocol
    questionnaires = Questionnaire.objects.bulk_create(questionnaire for questionnaire, _ in draft.dealt)
    pages = Page.objects.bulk_create(draft.pages)
    PageText.objects.bulk_create(text for page in pages for text in page.texts.values())
    return questionnaires


def protocol_of(study: Study) -> Protocol:
    try:
        return study.protocol
    except Protocol.DoesNotExist:
        raise UserError(f'"{study.name}" is not published yet. Publish it first.') from None


@transaction.atomic
def set_state(protocol: Protocol, state: Protocol.State, actor: str) -> None:
    """Pausing and closing stop newcomers only: whoever has started may finish and be paid."""
    stored = Protocol.objects.filter(pk=protocol.pk)
    was_closed = stored.select_for_update(no_key=True).values_list("state", flat=True).get() == Protocol.State.CLOSED
    if was_closed and state == Protocol.State.PAUSED:
        raise UserError("The study is closed, so there is nothing to pause. To take more people, reopen it.")
    if was_closed and state == Protocol.State.OPEN:
        rated = Assignment.objects.counted().filter(annotator__protocol=protocol).values("seat__questionnaire")
        protocol.questionnaires.filter(pk__in=rated).update(counts_short=True)
    stored.update(state=state)
    protocol.state = state
    protocol.log(actor, f"Set the study to {state.value}")
