"""Keeping platform ids out of free text, which outlives them and may be published.

A migration runs this too, so it reaches rows through the protocol and imports no model.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.apps import apps as current_apps
from django.db import connection, transaction
from django.utils.crypto import salted_hmac

from generation.inputs.frequency import commonest

if TYPE_CHECKING:
    from annotation.models.plan import Amendment, Protocol

USUAL_ID = re.compile(r"[0-9a-f]{24}")  # Prolific promises only strings, but this is the shape that has been seen
# The log names a study on Prolific by an id of the same shape.
UNKNOWN_ID = re.compile(rf"(?<!Prolific study )(?<![0-9a-f]){USUAL_ID.pattern}(?![0-9a-f])", re.IGNORECASE)
WORD = re.compile(r"[\w-]+")
NOBODY = "[id]"
LONG_ID = 12  # characters, from which an id is no part of another word by chance
SHORTEST_ID, SHORTEST_NAME, COMMON_WORDS = 4, 3, 20_000
NOT_DISTINCTIVE = re.compile(r"[ap]\d{3,}|\d+\.\d+")  # a pseudonym, a page's name or an amount


def pseudonym(number: int) -> str:
    return f"a{number:03}"


def fingerprint(protocol: "Protocol", platform_id: str) -> str:
    """Keyed with the study's token, which a backup holds, so that it fits on any site but in no other study."""
    return salted_hmac("erased id", platform_id, protocol.token, algorithm="sha256").hexdigest()[:16]


class Pseudonyms:
    """Replaces the ids of a study's people by their pseudonyms, and those that belong to nobody now by [id]."""

    def __init__(self, protocol: "Protocol | None") -> None:
        self.protocol, self.names, self.erased = protocol, dict[str, str](), set[str]()
        if protocol:
            groups = protocol.annotators, protocol.withdrawals
            people = [row for group in groups for row in group.values_list("number", "session_id", "platform_id")]
            self.names = {session.lower(): pseudonym(number) for number, session, _ in people if session}
            self.names |= {own.lower(): pseudonym(number) for number, _, own in people if own}
            self.erased = set(protocol.erased_ids.split())
        self.by_ending = defaultdict(list)  # so that a text is not searched for each of thousands of ids
        for known in self.names:
            self.by_ending[known[-SHORTEST_ID:]].append(known)

    def replace(self, text: str) -> str:
        lowered = text.lower()
        pieces = {lowered[start : start + SHORTEST_ID] for start in range(len(lowered))}
        possible = (known for piece in pieces for known in self.by_ending.get(piece, ()))
        found = sorted(known for known in possible if known in lowered and not _is_everyday(known))
        for known in sorted(found, key=len, reverse=True):
            pattern = re.escape(known) if len(known) >= LONG_ID else rf"(?<![a-z0-9]){re.escape(known)}(?![a-z0-9])"
            text = re.sub(pattern, self.names[known], text, flags=re.IGNORECASE)
        return UNKNOWN_ID.sub(NOBODY, WORD.sub(self._unless_erased, text) if self.erased else text)

    def _unless_erased(self, word: re.Match[str]) -> str:
        erased = self.protocol and fingerprint(self.protocol, word[0]) in self.erased
        return NOBODY if erased and not _is_everyday(word[0].lower()) else word[0]


def without_names(protocol: "Protocol", text: str) -> str:
    """A panelist's name becomes their pseudonym. So does a part of it, such as a first name, unless it is shared."""
    whole, parts = {}, defaultdict(set)
    for number, name in protocol.panelists.values_list("number", "name"):
        whole[name.lower()] = pseudonym(number)
        for part in re.findall(rf"\w{{{SHORTEST_NAME},}}", name.lower()) if not protocol.simulated else ():
            parts[part].add(pseudonym(number))
    names = {part: "[name]" if len(own) > 1 else min(own) for part, own in parts.items()} | whole
    for name in sorted(names, key=len, reverse=True):
        pattern = rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])"
        text = re.sub(pattern, names[name], text, flags=re.IGNORECASE)
    return text


def replace_name_of_newcomer(protocol: "Protocol") -> None:
    """A reason may have named someone before they joined the panel."""
    for annotator in protocol.annotators.exclude(exclusion=""):
        protocol.annotators.filter(pk=annotator.pk).update(exclusion=without_names(protocol, annotator.exclusion))
    for amendment in protocol.amendments.all():
        if (replaced := without_names(protocol, amendment.reason)) != amendment.reason:
            _store_again(amendment, replaced)


def replace_ids_of_newcomer(protocol: "Protocol", ids: Iterable[str]) -> None:
    """A reason may name someone before they arrive. Every reason is logged, so only the log has to be searched."""
    logged = (known for known in ids if known and protocol.study.events.filter(text__icontains=known).exists())
    if not all(_is_everyday(known.lower()) for known in logged):
        replace_stored_ids(protocol)


@transaction.atomic
def replace_stored_ids(protocol: "Protocol", apps: Any = current_apps) -> None:
    pseudonyms = Pseudonyms(protocol)
    responses = apps.get_model("annotation", "Response").objects.filter(assignment__annotator__protocol=protocol)
    for rows, column in (
        (protocol.study.events, "text"),
        (protocol.annotators, "exclusion"),
        (protocol.annotators, "comment"),
        (responses, "note"),
    ):
        for key, text in list(rows.exclude(**{column: ""}).values_list("pk", column)):
            if (replaced := pseudonyms.replace(text)) != text:
                rows.filter(pk=key, **{column: text}).update(**{column: replaced})  # unless it was rewritten meanwhile
    for amendment in protocol.amendments.all():
        if (replaced := pseudonyms.replace(amendment.reason)) != amendment.reason:
            _store_again(amendment, replaced)


def _store_again(amendment: "Amendment", reason: str) -> None:
    """A trigger refuses every update of an amendment, so the row is replaced. Keys to it are checked at the commit."""
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM annotation_amendment WHERE id = %s", [amendment.pk])
    amendment.reason = reason
    amendment.save(force_insert=True)


def _is_everyday(platform_id: str) -> bool:
    """A visitor can give any id, such as "test" or "2", and must not thereby rewrite other people's sentences."""
    words = (word.strip(".,:;()") for word in platform_id.split())
    return all(
        len(word) < SHORTEST_ID
        or NOT_DISTINCTIVE.fullmatch(word)
        or (word.isalpha() and word in commonest("en", COMMON_WORDS))
        for word in words
    )
