"""The queries behind "save and next", as SQL that both databases take.

A crowd makes hundreds of these steps a second, and having the ORM build their queries took half of each step.
"""

import copy
from functools import lru_cache

from django.db import connection

from annotation.models import Annotator, Assignment, Protocol, Response

FIND = """
    SELECT assignment.*, protocol_id, intro_pages_done, comprehension_failures, protocol.token AS protocol_token
    FROM annotation_assignment AS assignment
    JOIN annotation_annotator AS annotator ON annotator.id = annotator_id
    JOIN annotation_protocol AS protocol ON protocol.id = protocol_id
    WHERE assignment.token = %s
"""
ANNOTATOR_FIELDS = ("protocol_id", "intro_pages_done", "comprehension_failures")
TEXTS = "SELECT source, baseline, treatment FROM annotation_pair WHERE id = %s"
ADVANCE = """
    UPDATE annotation_assignment
    SET answered = CASE WHEN answered < %s THEN %s ELSE answered END, active_at = %s, finished_at = %s
    WHERE id = %s AND finished_at IS NULL
"""
RESPONSE_FIELDS = [field for field in Response._meta.fields if not field.primary_key]
STORE = f"""
    INSERT INTO annotation_response ({", ".join(str(field.column) for field in RESPONSE_FIELDS)})
    VALUES ({", ".join(["%s"] * len(RESPONSE_FIELDS))})
    ON CONFLICT (assignment_id, page)
    DO UPDATE SET answers = excluded.answers, passed = excluded.passed, answered_at = excluded.answered_at
"""


def find_assignment(token: str) -> Assignment | None:
    """With its annotator and protocol. Their other fields are deferred, so they are read afresh when used."""
    for assignment in Assignment.objects.raw(FIND, [token]):
        row = vars(assignment)
        values = [assignment.annotator_id, *(row[name] for name in ANNOTATOR_FIELDS)]
        annotator = Annotator.from_db(connection.alias, ("id", *ANNOTATOR_FIELDS), values)
        annotator.protocol = copy.copy(_frozen_protocol(row["protocol_id"], row["protocol_token"]))
        assignment.annotator = annotator
        return assignment
    return None


def pair_texts(pair_id: int) -> tuple[str, str, str]:
    """The source, the baseline and the treatment."""
    with connection.cursor() as cursor:
        cursor.execute(TEXTS, [pair_id])
        return cursor.fetchone()


def store_response(response: Response, *, finishes: bool) -> bool:
    """Moves the assignment on and stores or corrects the page, unless the questionnaire was finished already."""
    page, now = response.page, connection.ops.adapt_datetimefield_value(response.answered_at)
    values = [field.get_db_prep_save(getattr(response, field.attname), connection) for field in RESPONSE_FIELDS]
    with connection.cursor() as cursor:
        cursor.execute(ADVANCE, [page, page, now, now if finishes else None, response.assignment_id])
        if not cursor.rowcount:
            return False
        cursor.execute(STORE, values)
    return True


@lru_cache(maxsize=64)
def _frozen_protocol(key: int, token: str) -> Protocol:
    """Only what cannot change. The token is part of the key, since a restored database gives out ids again."""
    protocol = Protocol.objects.only("study", "token", "plan", "wording", "language", "simulated").get(pk=key)
    _ = protocol.spec, protocol.words  # worked out once, for all copies
    return protocol
