"""The defaults that follow from other settings. A study file and the browser's form both get them here."""

from collections.abc import Sequence
from typing import Any

from annotation.spec import USUAL_RATERS
from generation.spec import USUAL_TRIM

Table = dict[str, Any]

EVERYDAY_WORDS = 2000  # the commonest, which contrastive TF-IDF would let into a long list of jargon


def implied_defaults(data: Table) -> dict[tuple[str, ...], Any]:
    """By the setting's keys, for a study file that need not have been checked."""
    implied: dict[tuple[str, ...], Any] = {}
    jargon = look_up(data, ["lexicon", "expert"]) is not None
    if jargon:
        implied["lexicon", "exclude_frequent"] = EVERYDAY_WORDS
    if data.get("models") and data.get("lexicon"):
        usual = implied["generation", "direction"] = "against" if jargon else "towards"
        against = (look_up(data, ["generation", "direction"]) or usual) == "against"
        implied["lexicon", "tokens"] = "distinct" if against else "pieces"
        implied["evaluation", "trim"] = list(USUAL_TRIM)
    if isinstance(panel := look_up(data, ["evaluation", "panel"]), list) and panel:
        implied["evaluation", "raters"] = min(USUAL_RATERS, len(panel))
        implied["evaluation", "pay", "hourly"] = implied["evaluation", "pay", "fee"] = 0
    # The researcher's own pairs may be subtle, but whoever fails most of them has not read.
    if isinstance(gold := look_up(data, ["evaluation", "gold"]), list) and len(gold) > 1:
        implied["evaluation", "allowed_gold_failures"] = len(gold) // 2
    return implied


def with_defaults(data: Table) -> Table:
    for keys, value in implied_defaults(data).items():
        data = _with_default(data, keys, value)
    return data


def _with_default(table: Table, keys: Sequence[str], value: Any) -> Table:
    key, *inner = keys
    if not inner:
        return {key: value} | table
    given = table.get(key) or {}
    return table | {key: _with_default(given, inner, value)} if isinstance(given, dict) else table


def look_up(table: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
