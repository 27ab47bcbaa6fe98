"""The queries behind "save and next", as SQL that both databases take.

A crowd makes hundreds of these steps a second, and having the ORM build their queries took half of each step.
"""

import copy
import json
import time
from datetime import UTC
from functools import lru_cache
from typing import NamedTuple

from django.db import connection

from annotation.models import Annotator, Assignment, PageSet, Protocol, Response

UNDER_WAY = """
    SELECT id, annotator_id, seat_id, holds_seat, CAST(items AS TEXT), answered, active_at
    FROM annotation_assignment WHERE token = %s AND answered > 0 AND finished_at IS NULL
"""
TEXTS = """
    SELECT page.source_text, shown.slot, shown.words
    FROM annotation_page page JOIN annotation_pagetext shown ON shown.page_id = page.id WHERE page.id = %s
"""
SETTING = """
    SELECT protocol.id, protocol.token, questionnaire.page_set_id, (
        SELECT amendment.text FROM annotation_amendment amendment
        WHERE amendment.protocol_id = protocol.id AND amendment.subject = 'instructions'
        AND amendment.at <= annotator.consented_at ORDER BY amendment.number DESC LIMIT 1
    )
    FROM annotation_annotator annotator
    JOIN annotation_protocol protocol ON protocol.id = annotator.protocol_id
    JOIN annotation_seat seat ON seat.id = %s
    JOIN annotation_questionnaire questionnaire ON questionnaire.id = seat.questionnaire_id
    WHERE annotator.id = %s
"""
ADVANCE = """
    UPDATE annotation_assignment
    SET answered = CASE WHEN answered < %s THEN %s ELSE answered END, active_at = %s, finished_at = %s
    WHERE id = %s AND finished_at IS NULL
"""
RESPONSE_FIELDS = [field for field in Response._meta.fields if not field.primary_key]
STORE = f"""
    INSERT INTO annotation_response ({", ".join(str(field.column) for field in RESPONSE_FIELDS)})
    VALUES ({", ".join(["%s"] * len(RESPONSE_FIELDS))})
    ON CONFLICT (assignment_id, number)
    DO UPDATE SET
        answers = excluded.answers, note = excluded.note, passed = excluded.passed, answered_at = excluded.answered_at
"""


class Setting(NamedTuple):
    """What stays the same throughout an assignment."""

    protocol_id: int
    protocol_token: str
    page_set_id: int
    instructions: str | None  # if they had been amended when the person consented


def find_under_way(token: str) -> Assignment | None:
    """An assignment between its first and last page. Its other fields, and its annotator's, are read when used."""
    with connection.cursor() as cursor:
        cursor.execute(UNDER_WAY, [token])
        if not (row := cursor.fetchone()):
            return None
    key, annotator_id, seat_id, holds_seat, items, answered, active_at = row
    known = {  # in the order of the model's fields
        "id": key,
        "annotator_id": annotator_id,
        "token": token,
        "seat_id": seat_id,
        "holds_seat": bool(holds_seat),
        "items": json.loads(items),
        "answered": answered,
        "active_at": active_at if active_at.tzinfo else active_at.replace(tzinfo=UTC),  # SQLite keeps no zone
        "finished_at": None,
    }
    assignment = Assignment.from_db(connection.alias, list(known), list(known.values()))
    setting = _setting(seat_id, annotator_id, token)
    protocol = _frozen_protocol(setting.protocol_id, setting.protocol_token, minute=int(time.time() // 60))
    annotator = Annotator.from_db(connection.alias, ("id", "protocol_id"), (annotator_id, protocol.pk))
    annotator.protocol, assignment.annotator = copy.copy(protocol), annotator
    return assignment


def instructions_for(assignment: Assignment) -> str:
    """As they were when the person consented, so that nobody's task changes halfway."""
    amended = _setting(assignment.seat_id, assignment.annotator_id, assignment.token).instructions
    return amended or assignment.annotator.protocol.wording["instructions"]


def shows_beginning(assignment: Assignment) -> bool:
    setting = _setting(assignment.seat_id, assignment.annotator_id, assignment.token)
    wanted = assignment.annotator.protocol.spec.show_beginning
    return wanted and _continues(setting.page_set_id, setting.protocol_token)


def page_texts(page_id: int) -> tuple[str, dict[int, str]]:
    """The source, and the texts by slot."""
    with connection.cursor() as cursor:
        cursor.execute(TEXTS, [page_id])
        rows = cursor.fetchall()
    return rows[0][0], {slot: words for _, slot, words in rows}


def store_response(response: Response, *, finishes: bool) -> bool:
    """Moves the assignment on and stores or corrects the page, unless the questionnaire was finished already."""
    page, now = response.number, connection.ops.adapt_datetimefield_value(response.answered_at)
    values = [field.get_db_prep_save(getattr(response, field.attname), connection) for field in RESPONSE_FIELDS]
    with connection.cursor() as cursor:
        cursor.execute(ADVANCE, [page, page, now, now if finishes else None, response.assignment_id])
        if not cursor.rowcount:
            return False
        cursor.execute(STORE, values)
    return True


# Tokens are in the keys of these caches, because an id can come back after a rollback or in another database.
@lru_cache(maxsize=10_000)
def _setting(seat_id: int, annotator_id: int, token: str) -> Setting:
    with connection.cursor() as cursor:
        cursor.execute(SETTING, [seat_id, annotator_id])
        return Setting(*cursor.fetchone())


@lru_cache(maxsize=1024)
def _continues(page_set_id: int, token: str) -> bool:
    return PageSet.objects.get(pk=page_set_id).continues


@lru_cache(maxsize=64)
def _frozen_protocol(key: int, token: str, minute: int) -> Protocol:
    """Only what cannot change, but for an amended contact, which shows within the minute."""
    frozen = ("study", "token", "plan", "wording", "automatic_gold", "language", "simulated")
    protocol = Protocol.objects.only(*frozen).get(pk=key)
    _ = protocol.spec, protocol.words, protocol.gold  # worked out once, for all copies
    return protocol
