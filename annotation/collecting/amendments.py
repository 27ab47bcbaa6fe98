"""Changes to a published study. Each is added to what was published, with its date and its reason."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from textwrap import shorten
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.collecting.ratings import short_questionnaires, waiting_questionnaires
from annotation.collecting.responses import intro_pages
from annotation.collecting.seats import lock_seats
from annotation.models import Amendment, Annotator, Assignment, Page, PageText, Protocol, Seat
from annotation.wording import catalogue, fill
from generation.errors import UserError, suggest
from generation.presentation.tables import plural
from generation.spec import MAX_TEXT_LENGTH

MAX_REASON_LENGTH, MAX_CHANGES_TOLD = 500, 5


@dataclass(frozen=True)
class Amended:
    """An amendment as the report lists it."""

    number: int
    subject: str
    at: datetime
    change: str
    reason: str
    results_visible: bool

    def __str__(self) -> str:
        return f"On {self.at:%Y-%m-%d}, {self.change} (reason: {self.reason.rstrip('.')})."


class WithdrawalPreview(NamedTuple):
    source: str
    texts: list[str]
    pages: int

    def __str__(self) -> str:
        return f"These texts would go from {plural(self.pages, 'page')}, with their ratings. That cannot be undone."


@transaction.atomic
def correct_wording(protocol: Protocol, subject: str, text: str, reason: str, actor: str) -> Amendment:
    """`subject` is the instructions, the consent or the contact, which is given without the words around it."""
    lock_seats(protocol)
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if not 0 < len(text) <= MAX_TEXT_LENGTH:
        raise UserError(f"Give the whole corrected text, of at most {MAX_TEXT_LENGTH:,} characters.")
    if subject == Amendment.Subject.CONTACT:
        text = fill(_contact_line(protocol), contact=text)
    if subject == Amendment.Subject.CONSENT and protocol.spec.keep_id_on_withdrawal:
        kept = protocol.words["withdrawal_keeps"]  # which stays true, so it must stay said
        text = text if kept in text else f"{text}\n\n{kept}"
    if text == Protocol.objects.get(pk=protocol.pk).words[subject].strip():
        raise UserError(f"That is the {subject} text as it stands, so nothing was changed.")
    return record_amendment(protocol, subject, text, reason, actor)


@transaction.atomic
def withdraw_texts(protocol: Protocol, page: Page, reason: str, actor: str) -> Amendment:
    """Takes a page's source out of every comparison, since dropping one system's bad text would favour that system."""
    lock_seats(protocol)
    pages = _to_withdraw(protocol, page)
    what = f"the texts of {page.source.origin or page.name} were withdrawn from {plural(len(pages), 'page')}"
    amendment = record_amendment(protocol, Amendment.Subject.WITHDRAWAL, what, reason, actor)
    keys = {alike.pk for alike in pages}
    Page.objects.filter(pk__in=keys).update(withdrawn_by=amendment)

    seats = Seat.objects.filter(questionnaire__in={alike.questionnaire_id for alike in pages})
    gold = {("gold", place) for place, pair in enumerate(protocol.gold) if page.source_text in pair.made_from}
    gone, under_way = gold | {("rated", key) for key in keys}, Assignment.objects.filter(finished_at=None)
    affected = Q(annotator__in=protocol.annotators.all()) if gold else Q(seat__in=seats)
    for assignment in under_way.select_for_update().filter(affected):
        # The page that someone has before them keeps its place, or their answers would go to another page.
        seen = assignment.answered + 1
        if not assignment.answered and assignment.annotator.intro_pages_done < len(intro_pages(protocol.spec)):
            seen = 0
        ahead = [item for item in assignment.items[seen:] if (item[0], item[1]) not in gone]
        items = assignment.items[:seen] + ahead or assignment.items[:1]  # it takes a page to finish and be paid
        Assignment.objects.filter(pk=assignment.pk).update(items=items)
    with_pages = Page.objects.filter(questionnaire__protocol=protocol, withdrawn_by=None).values("questionnaire")
    seats.filter(assignments=None).exclude(questionnaire__in=with_pages).delete()
    return amendment


def preview_withdrawal(protocol: Protocol, page: Page) -> WithdrawalPreview:
    """The texts are in alphabetical order and without their systems, so that the choice is made blind."""
    pages = _to_withdraw(protocol, page)
    texts = PageText.objects.filter(page__in=pages).values_list("words", flat=True)
    return WithdrawalPreview(page.source_text, sorted(set(texts)), len(pages))


def current_text(protocol: Protocol, subject: str) -> str:
    """As `correct_wording` takes it."""
    if subject != Amendment.Subject.CONTACT:
        return protocol.words[subject]
    before, _, after = _contact_line(protocol).partition("{contact}")
    return protocol.words[subject].removeprefix(before).removesuffix(after)


def find_page(protocol: Protocol, name: str, comparison: str = "") -> Page:
    """By its name in the results, such as p017. The comparison is needed only where the name fits several sources."""
    page_sets = [s for s in protocol.sets if comparison in ("", s.name, *(own.name for own in s.comparisons))]
    if not page_sets:
        known = [page_set.name for page_set in protocol.sets]
        raise UserError(f'There is no comparison "{comparison}". {suggest(comparison, known)}')
    digits = name.strip().lower().removeprefix("p")
    number = int(digits) if digits.isdecimal() and len(digits) < 9 else 0
    pages = list(Page.objects.filter(questionnaire__page_set__in=page_sets, number=number))
    if not pages:
        raise UserError(f'There is no pair "{name}". Give its name as the results and pairs.csv have it, such as p001.')
    if _alike(protocol, pages[0]).filter(pk__in=[page.pk for page in pages]).count() < len(pages):
        raise UserError(f"Several comparisons have a pair {name}, with different texts. Name the comparison too.")
    return pages[0]


def record_amendment(protocol: Protocol, subject: str, text: str, reason: str, actor: str) -> Amendment:
    """Call it with the seats locked."""
    reason = " ".join(reason.replace("\0", "").split())
    if not 0 < len(reason) <= MAX_REASON_LENGTH:
        raise UserError(f"Give a reason, in at most {MAX_REASON_LENGTH} characters. The report will list it.")
    amendment = protocol.amendments.create(
        number=protocol.amendments.count() + 1,
        subject=subject,
        text=text,
        reason=reason,
        results_visible=_figures_visible(protocol),
    )
    protocol.log(actor, f"Amendment {amendment.number} ({subject}): {reason}")
    return amendment


def list_amendments(protocol: Protocol) -> list[Amended]:
    words, listed = dict(protocol.wording), []
    for amendment in protocol.amendments.all():
        change = amendment.text
        if amendment.subject in Amendment.WORDING:
            changes = "; ".join(_changes(words[amendment.subject], amendment.text))
            change, words[amendment.subject] = f"the {amendment.subject} text was corrected: {changes}", amendment.text
        listed.append(
            Amended(
                amendment.number, amendment.subject, amendment.at, change, amendment.reason, amendment.results_visible
            )
        )
    return listed


def version_seen(annotator: Annotator, amendments: list[Amended]) -> int:
    """The last amendment before the person consented, or 0. They get the consent and instructions as of then."""
    return sum(amendment.at <= annotator.consented_at for amendment in amendments)


def _contact_line(protocol: Protocol) -> str:
    return (catalogue(protocol.wording["language"]) | protocol.spec.wording)["contact"]


def _to_withdraw(protocol: Protocol, page: Page) -> list[Page]:
    if not (pages := list(_alike(protocol, page).filter(withdrawn_by=None))):
        raise UserError(f"{page.name} has been withdrawn already.")
    return pages


def _alike(protocol: Protocol, page: Page) -> QuerySet[Page]:
    """The pages of the same source. Where sources are not known, those that share a text."""
    words = [text.words for text in page.texts.values() if text.words]
    sharing = PageText.objects.filter(page__questionnaire__protocol=protocol, words__in=words).values("page")
    same = Q(source_text=page.source_text) if page.source_text else Q(pk__in=sharing)
    return Page.objects.filter(same | Q(pk=page.pk), questionnaire__protocol=protocol)


def _figures_visible(protocol: Protocol) -> bool:
    finished = Assignment.objects.counted().filter(annotator__protocol=protocol)
    rated = set(finished.values_list("seat__questionnaire", flat=True))
    return bool(rated - waiting_questionnaires(protocol, short_questionnaires(protocol))) or protocol.looks.exists()


def _changes(old: str, new: str) -> Iterator[str]:
    before, after = old.split(), new.split()
    edits = [edit for edit in SequenceMatcher(None, before, after).get_opcodes() if edit[0] != "equal"]
    for _, start, end, new_start, new_end in edits[:MAX_CHANGES_TOLD]:
        was, now = (shorten(" ".join(words), 80) for words in (before[start:end], after[new_start:new_end]))
        yield f"“{was}” became “{now}”" if was and now else f"“{now}” was added" if now else f"“{was}” was removed"
    if len(edits) > MAX_CHANGES_TOLD:
        yield plural(len(edits) - MAX_CHANGES_TOLD, "more change")
    if not edits:
        yield "its spacing"
