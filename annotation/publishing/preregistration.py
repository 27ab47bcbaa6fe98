"""The frozen plan as a text to register. Its checksum is that of the file, so anyone can check it.

The text gives the checksum of the pages, and through it fixes every text and its place. It depends on no date, no
display name and none of the platform's settings, which hold the secret codes.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import tomli_w
from django.db.models import Max
from django.utils import timezone

from annotation.design.cleaning import count_left_out, describe_left_out
from annotation.design.draft import Block
from annotation.design.randomisation import Hand, order_of
from annotation.design.systems import describe_system
from annotation.design.treatments import describe_treatment
from annotation.models import Amendment, OfferedPlan, Pair, Protocol, Questionnaire
from annotation.publishing.analysis_plan import describe_analysis, describe_exclusion_rules
from annotation.questions import KINDS
from annotation.questions.question_text import describe_question
from generation.models import Study
from generation.presentation.formats import ExportFile, text_file
from generation.presentation.tables import plural

TEXT_FILE, PAGES_FILE = "preregistration.txt", "preregistered.jsonl"
WITHHELD = {"practice", "gold", "comprehension"}  # annotators may read a registration, and these have right answers

Record = dict[str, Any]


def checksum_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def write_preregistration(protocol: Protocol, blocks: Sequence[Block], hands: Sequence[Sequence[Hand]]) -> str:
    """`protocol` need not be saved."""
    study, spec, digest = protocol.study, protocol.spec, hashlib.sha256()
    for line in _lines(protocol, _drafted_pages(blocks, hands)):
        digest.update(line)
    settings = spec.model_dump(exclude_none=True, exclude={"platform", "consent", "instructions", "wording", *WITHHELD})
    ranked = any(KINDS[q.kind].joint for q in spec.questions) and len({s.name for b in blocks for s in b.systems}) > 2
    comparisons = sum(len(block.samples) for block in blocks)
    sections = {
        f"Preregistration: {study.title}": [
            f"The study {study.name}, in the language {study.language}, seed {study.seed}."
        ],
        "Comparisons": _comparisons(study, blocks),
        "Sample": _sample(protocol, blocks, hands),
        "Questions": [f"{q.name}: {describe_question(q, protocol.words, spec.layout)}" for q in spec.questions],
        "Analysis": describe_analysis(spec, protocol.format, comparisons, ranked=ranked),
        "Exclusions": _exclusions(protocol),
        "Instructions": [protocol.wording["instructions"].strip()],
        "Consent": [protocol.wording["consent"].strip()],
        "Settings": [tomli_w.dumps(settings).strip()],
        "Texts": [
            f"The export's {PAGES_FILE} holds all the wording, the checks, and every page with its texts, their order, "
            "its wave and its raters. Its SHA-256 is",
            digest.hexdigest(),
        ],
    }
    return "\n".join("\n".join([heading, "", *lines, ""]) for heading, lines in sections.items())


def preregistration_files(protocol: Protocol) -> Iterator[ExportFile]:
    """None for a study that was published before plans had a text."""
    if protocol.preregistration:
        yield text_file(TEXT_FILE, protocol.preregistration)
        yield ExportFile(PAGES_FILE, _lines(protocol, _stored_pages(protocol)))


def planned_waves(protocol: Protocol) -> int:
    """Each extension adds a wave after these."""
    extensions = protocol.amendments.filter(subject=Amendment.Subject.EXTENSION).count()
    return protocol.questionnaires.aggregate(last=Max("wave"))["last"] - extensions


def note_offer(study: Study, text: str, *, exported: bool = False) -> None:
    OfferedPlan.objects.update_or_create(
        study=study, exported=exported, defaults={"checksum": checksum_of(text), "at": timezone.now()}
    )


def outdated_offer(study: Study, text: str) -> OfferedPlan | None:
    """The plan that the researcher last downloaded, or else exported, if it is not this one."""
    offer = study.offered_plans.order_by("exported").first()
    return offer if offer and offer.checksum != checksum_of(text) else None


def describe_outdated(offer: OfferedPlan) -> str:
    return (
        f"The plan is no longer the one that was {'exported' if offer.exported else 'downloaded'} as a preregistration "
        f"on {offer.at:%Y-%m-%d}, whose checksum began with {offer.checksum[:12]}."
    )


def _comparisons(study: Study, blocks: Sequence[Block]) -> Iterator[str]:
    if study.generates and not blocks[0].systems:
        yield f"The treatment is {describe_treatment(study)}."
    for sample in (sample for block in blocks for sample in block.samples):
        sides = "the treatment against the baseline"
        if meeting := sample.meeting:
            both = (meeting.candidate, meeting.reference)
            sides = " against ".join(f"{system.name} ({describe_system(system)})" for system in both)
        yield f"{sample.name}: {sides}, on {plural(len(sample.pairs), 'pair')}."


def _sample(protocol: Protocol, blocks: Sequence[Block], hands: Sequence[Sequence[Hand]]) -> Iterator[str]:
    shown = "two texts" if protocol.spec.layout == "pairs" else "all the texts"
    yield f"A page shows {shown} of one source, without the names of their systems."
    dealt = [hand for own in hands for hand in own]
    for wave, raters in dict.fromkeys(sorted((hand.wave, hand.raters) for hand in dealt)):
        own = [hand for hand in dealt if (hand.wave, hand.raters) == (wave, raters)]
        pages = f"{plural(sum(map(len, own)), 'page')} in {plural(len(own), 'questionnaire')}"
        when = f"Wave {wave}: " if protocol.spec.looks > 1 else ""
        yield f"{when}{pages}, with {plural(raters, 'annotator')} each."
    if left_out := describe_left_out(count_left_out(protocol.study)):
        yield left_out


def _exclusions(protocol: Protocol) -> Iterator[str]:
    yield "A rating counts when its annotator has finished the questionnaire and is not excluded."
    if protocol.spec.comprehension:
        yield "Whoever fails the question about the instructions twice does not take part."
    yield from (f"Whoever fails {rule} is excluded." for rule in describe_exclusion_rules(protocol.spec))
    yield "Any exclusion is reported with its reason."


def _lines(protocol: Protocol, pages: Iterator[Record]) -> Iterator[bytes]:
    head = {"wording": protocol.wording} | protocol.spec.model_dump(include=WITHHELD)
    yield json.dumps(head, sort_keys=True).encode() + b"\n"
    yield from (json.dumps(page, sort_keys=True).encode() + b"\n" for page in pages)


def _drafted_pages(blocks: Sequence[Block], hands: Sequence[Sequence[Hand]]) -> Iterator[Record]:
    dealt = ((block, hand) for block, own in zip(blocks, hands, strict=True) for hand in own)
    for number, (block, hand) in enumerate(dealt, 1):
        questionnaire = Questionnaire(number=number, wave=hand.wave)
        pairs = sorted((block.pair(*page, questionnaire) for page in hand), key=lambda pair: pair.number)
        yield from (_record(block.name, pair, hand.raters) for pair in pairs)


def _stored_pages(protocol: Protocol) -> Iterator[Record]:
    pairs = Pair.objects.filter(questionnaire__protocol=protocol, questionnaire__wave__lte=planned_waves(protocol))
    for pair in (
        pairs.select_related("questionnaire__comparison").order_by("questionnaire__number", "number").iterator()
    ):
        yield _record(pair.questionnaire.comparison.name, pair, pair.questionnaire.raters or protocol.spec.raters)


def _record(comparison: str, pair: Pair, raters: int) -> Record:
    place = {"comparison": comparison, "questionnaire": pair.questionnaire.number, "wave": pair.questionnaire.wave}
    texts = {"source": pair.source, "texts": pair.texts, "order": order_of(pair.placing)}
    return place | texts | {"pair": pair.number, "raters": raters}
