"""Drawing a study's questionnaires and freezing them."""

import math
import random
import secrets
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from statistics import fmean

from django.db import transaction

from annotation.design.draft import Block, lay_out
from annotation.design.randomisation import Hand
from annotation.design.sample import Sample, sample_pairs
from annotation.design.study_wording import study_wording
from annotation.design.treatments import evaluation_of
from annotation.models import Comparison, Pair, Protocol, Questionnaire, Seat
from annotation.planning.cost import Cost, estimate_cost
from annotation.publishing.preregistration import describe_outdated, outdated_offer, write_preregistration
from annotation.spec import EvaluationSpec
from generation.errors import UserError
from generation.formats import FORMAT
from generation.inputs.counting import count_words
from generation.models import Study
from generation.presentation.tables import plural
from generation.seeds import derive_seed
from generation.version import __version__

CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that look alike
MAX_SEATS = 100_000


@dataclass(frozen=True)
class Draft:
    """What publishing would freeze. The same study always gives the same draft."""

    study: Study
    spec: EvaluationSpec
    samples: list[Sample]
    hands: list[list[Hand]]  # for each block, its questionnaires

    @cached_property
    def blocks(self) -> list[Block]:
        return lay_out(self.samples)

    @property
    def size(self) -> int:
        return max(len(hand) for hands in self.hands for hand in hands)

    @cached_property
    def cost(self) -> Cost:
        """With every wave run to its end."""
        words = fmean(count for block in self.blocks for count in self._words_on_pages(block))
        texts = max(len(page.texts) for block in self.blocks for page in block.pages)
        return replace(estimate_cost(self.spec, 1, self.size, words, texts), annotators=self._seats())

    def shows_beginning(self, block: Block) -> bool:
        return self.spec.show_beginning and block.comparison(Protocol()).continues

    def _words_on_pages(self, block: Block) -> list[int]:
        with_source = self.spec.show_source or self.shows_beginning(block)
        shown = ([*filter(None, page.texts), page.source if with_source else ""] for page in block.pages)
        return [sum(map(count_words, texts)) for texts in shown]

    @property
    def first_wave(self) -> Cost:
        return replace(self.cost, annotators=self._seats(last_wave=1))

    def _seats(self, last_wave: float = math.inf) -> int:
        return sum(hand.raters for hands in self.hands for hand in hands if hand.wave <= last_wave)

    @cached_property
    def preregistration(self) -> str:
        return write_preregistration(self.protocol(), self.blocks, self.hands)

    def protocol(self) -> Protocol:
        """Unsaved, with fresh codes."""
        spec = self.spec.model_copy(deep=True)
        spec.pay.minutes = self.cost.minutes
        for name in ("completion_code", "no_consent_code", "return_code"):
            code = getattr(spec.platform, name) or "".join(secrets.choice(CODE_LETTERS) for _ in range(8))
            setattr(spec.platform, name, code)
        study = copy(self.study)  # which would otherwise take itself for published
        return Protocol(
            study=study,
            plan=spec.model_dump(exclude_none=True),
            format=FORMAT,
            wording=study_wording(study, self.spec, self.size, self.cost.minutes),
            language=study.language,
            simulated=study.simulated,
            version=__version__,
        )


def draft_study(study: Study) -> Draft:
    spec = evaluation_of(study)
    return draft_samples(study, spec, sample_pairs(study, spec))


def draft_samples(study: Study, spec: EvaluationSpec, samples: list[Sample]) -> Draft:
    hands = [
        block.deal(spec, random.Random(derive_seed(study.seed, "questionnaires", block.name)))
        for block in lay_out(samples)
    ]
    draft = Draft(study, spec, samples, hands)
    if draft.cost.annotators > MAX_SEATS:
        raise UserError(f"This design needs {draft.cost.annotators:,} seats; the limit is {MAX_SEATS:,}. Lower pairs.")
    return draft


def preregistration_of(study: Study) -> str:
    """As it was published, or else as it would be."""
    if not (protocol := Protocol.objects.filter(study=study).first()):
        return draft_study(study).preregistration
    if not protocol.preregistration:
        raise UserError(f'"{study.name}" was published without a preregistration text, and one cannot be made later.')
    return protocol.preregistration


def publish(study: Study, actor: str, *, plan_changed: bool = False) -> Protocol:
    """Publishing a second time changes nothing. `plan_changed` accepts a plan other than the one downloaded."""
    if published := Protocol.objects.filter(study=study).first():
        return published
    # Drafted before the lock is taken, since reading a large study's texts would keep annotators' saves waiting.
    latest_event = study.events.first()
    draft = draft_study(Study.objects.get(pk=study.pk))
    protocol = draft.protocol()
    protocol.preregistration = "" if study.simulated else draft.preregistration
    if (offer := outdated_offer(study, protocol.preregistration)) and not (offer.exported or plan_changed):
        raise UserError(
            f"Nothing was published. {describe_outdated(offer)} Download and register it again, or confirm the change "
            "(in a command: --plan-changed)."
        )
    with transaction.atomic():
        study = Study.objects.select_for_update().get(pk=study.pk)
        if published := Protocol.objects.filter(study=study).first():
            return published
        if study.spec != draft.study.spec or study.events.first() != latest_event:
            raise UserError("The study was changed just now, so it was not published. Check it and publish again.")
        return _freeze(protocol, draft, actor)


def _freeze(protocol: Protocol, draft: Draft, actor: str) -> Protocol:
    protocol.save()
    comparisons = Comparison.objects.bulk_create(block.comparison(protocol) for block in draft.blocks)
    questionnaires = store_questionnaires(protocol, draft, comparisons)
    add_seats(protocol, [questionnaire for questionnaire in questionnaires if questionnaire.wave == 1])
    pages = sum(len(block.pages) for block in draft.blocks)
    noun = "pairs" if draft.spec.layout == "pairs" else "pages"
    protocol.log(actor, f"Published {pages} {noun} in {plural(len(questionnaires), 'questionnaire')}")
    return protocol


def store_questionnaires(protocol: Protocol, draft: Draft, comparisons: Sequence[Comparison]) -> list[Questionnaire]:
    """With their pairs, and as yet without seats. `comparisons` has one for each of the draft's blocks."""
    numbers = count(protocol.questionnaires.count() + 1)
    dealt = [
        (block, hand, Questionnaire(protocol=protocol, comparison=comparison, number=next(numbers), wave=hand.wave))
        for block, comparison, hands in zip(draft.blocks, comparisons, draft.hands, strict=True)
        for hand in hands
    ]
    for _, hand, questionnaire in dealt:
        questionnaire.raters = hand.raters if hand.raters != protocol.spec.raters else None
    questionnaires = Questionnaire.objects.bulk_create(questionnaire for *_, questionnaire in dealt)
    Pair.objects.bulk_create(
        block.pair(index, placing, questionnaire) for block, hand, questionnaire in dealt for index, placing in hand
    )
    return questionnaires


def add_seats(protocol: Protocol, questionnaires: Iterable[Questionnaire]) -> int:
    seats = [
        Seat(questionnaire=questionnaire, number=seat + 1)
        for questionnaire in questionnaires
        for seat in range(questionnaire.raters or protocol.spec.raters)
    ]
    return len(Seat.objects.bulk_create(seats))


def protocol_of(study: Study) -> Protocol:
    try:
        return study.protocol
    except Protocol.DoesNotExist:
        raise UserError(f'"{study.name}" is not published yet. Publish it first.') from None


def set_state(protocol: Protocol, state: Protocol.State, actor: str) -> None:
    """Pausing and closing stop newcomers only: whoever has started may finish and be paid."""
    stored = Protocol.objects.filter(pk=protocol.pk)
    if state == Protocol.State.PAUSED:
        stored = stored.exclude(state=Protocol.State.CLOSED)
    if not stored.update(state=state):
        raise UserError("The study is closed, so there is nothing to pause. To take more people, reopen it.")
    protocol.state = state
    protocol.log(actor, f"Set the study to {state.value}")
