# ruff: noqa: F401  # Django finds an app's models here
from generation.models.studies import (
    PROMPT_CONTROL,
    UNGATED,
    UNGATED_CONTROL,
    Condition,
    GridCell,
    LanguageModel,
    Lexicon,
    Source,
    Study,
)
from generation.models.tasks import Task, WorkerStatus
from generation.models.texts import Score, System, SystemKey, Text, Trace
