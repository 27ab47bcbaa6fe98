# ruff: noqa: F401  # Django finds an app's models here
from annotation.models.pages import (
    BASELINE,
    VERSUS,
    Comparison,
    Page,
    PageSet,
    PageText,
    Pair,
    Questionnaire,
    page_name,
)
from annotation.models.people import Annotator, Assignment, Panelist, Participant, Response, Seat, Withdrawal
from annotation.models.plan import (
    Amendment,
    Event,
    Look,
    OfferedPlan,
    Protocol,
    Wave,
    is_published,
    log_event,
    new_token,
)
from annotation.models.platform_ids import pseudonym
