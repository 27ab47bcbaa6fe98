"""The frozen plan as a text to register. Its checksum is that of the file, so anyone can check it.

The text gives the checksum of the pages, and through it fixes every text and its place. It depends on no date, no
display name and none of the platform's settings, which hold the secret codes.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import tomli_w
from django.db.models import Max, Q
from django.utils import timezone

from annotation.design.cleaning import count_left_out, describe_left_out
from annotation.design.draft import Draft
from annotation.design.pages import pages_of
from annotation.design.systems import describe_system
from annotation.design.treatments import describe_treatment
from annotation.models import Amendment, OfferedPlan, Page, Protocol
from annotation.publishing.analysis_plan import describe_analysis, describe_checks, describe_panel
from annotation.questions import KINDS
from annotation.questions.question_text import describe_question
from generation.models import Study
from generation.presentation.formats import ExportFile, text_file
from generation.presentation.tables import plural

TEXT_FILE, PAGES_FILE = "preregistration.txt", "preregistered.jsonl"
WITHHELD = {"practice", "gold", "comprehension"}  # annotators may read a registration, and these have right answers


def checksum_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def write_preregistration(protocol: Protocol, draft: Draft) -> str:
    """`protocol` need not be saved."""
    study, spec, digest = protocol.study, protocol.spec, hashlib.sha256()
    for line in _lines(protocol, draft.pages):
        digest.update(line)
    settings = spec.model_dump(
        exclude_none=True, exclude={"platform", "panel", "consent", "instructions", "wording", *WITHHELD}
    )
    systems = {name for page_set in draft.page_sets for name in page_set.systems}
    ranked = any(KINDS[q.kind].joint for q in spec.questions) and draft.names_systems and len(systems) > 2
    sections = {
        f"Preregistration: {study.title}": [
            f"The study {study.name}, in the language {study.language}, seed {study.seed}."
        ],
        "Comparisons": _comparisons(draft),
        "Sample": _sample(protocol, draft),
        "Questions": [f"{q.name}: {describe_question(q, protocol.words, spec.layout)}" for q in spec.questions],
        "Analysis": describe_analysis(spec, len(draft.comparisons), ranked=ranked),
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
        planned = pages_of(protocol, Q(questionnaire__wave__lte=planned_waves(protocol)))
        yield ExportFile(PAGES_FILE, _lines(protocol, chain(*planned.values())))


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


def _comparisons(draft: Draft) -> Iterator[str]:
    named = draft.names_systems
    if draft.study.generates and not named:
        yield f"The treatment is {describe_treatment(draft.study)}."
    for comparison, pairs in draft.pairs():
        both = (f"{name} ({describe_system(system)})" for name, system in reversed(comparison.systems))
        sides = " against ".join(both) if named else "the treatment against the baseline"
        yield f"{comparison.name}: {sides}, on {plural(len(pairs), 'pair')}."


def _sample(protocol: Protocol, draft: Draft) -> Iterator[str]:
    shown = "two texts" if protocol.spec.layout == "pairs" else "all the texts"
    yield f"A page shows {shown} of one source, without the names of their systems."
    for wave, raters in sorted({(questionnaire.wave, questionnaire.raters) for questionnaire, _ in draft.dealt}):
        own = [pages for q, pages in draft.dealt if (q.wave, q.raters) == (wave, raters)]
        pages = f"{plural(sum(map(len, own)), 'page')} in {plural(len(own), 'questionnaire')}"
        when = f"Wave {wave}: " if protocol.spec.looks > 1 else ""
        yield f"{when}{pages}, with {plural(raters, 'annotator')} each."
    yield from describe_panel(protocol.spec)
    if left_out := describe_left_out(count_left_out(protocol.study)):
        yield left_out


def _exclusions(protocol: Protocol) -> Iterator[str]:
    yield "A rating counts when its annotator has finished the questionnaire and is not excluded."
    if protocol.spec.comprehension:
        yield "Whoever fails the question about the instructions twice does not take part."
    yield from describe_checks(protocol.spec)
    yield "Any exclusion is reported with its reason."


def _lines(protocol: Protocol, pages: Iterable[Page]) -> Iterator[bytes]:
    head = {"wording": protocol.wording} | protocol.spec.model_dump(include=WITHHELD)
    if protocol.automatic_gold:
        head["gold"] = protocol.automatic_gold
    in_order = sorted(pages, key=lambda page: (page.questionnaire.number, page.number))
    for record in chain([head], map(_record, in_order)):
        yield json.dumps(record, sort_keys=True).encode() + b"\n"


def _record(page: Page) -> dict[str, Any]:
    questionnaire = page.questionnaire
    slots = range(len(questionnaire.page_set.systems))
    return {
        "comparison": questionnaire.page_set.name,
        "questionnaire": questionnaire.number,
        "wave": questionnaire.wave,
        "raters": questionnaire.raters,
        "pair": page.number,
        "source": page.source_text,
        "texts": [page.texts[slot].words if slot in page.texts else None for slot in slots],
        "order": page.order,
    }
