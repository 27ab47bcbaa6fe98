"""The defaults that follow from other settings. A study file and the browser's form both get them here."""

from collections.abc import Sequence
from typing import Any

from generation.spec import USUAL_TRIM

Table = dict[str, Any]

EVERYDAY_WORDS = 2000  # the commonest, which contrastive TF-IDF would let into a long list of jargon


def implied_defaults(data: Table) -> dict[tuple[str, str], Any]:
    """By section and key, for a study file that need not have been checked."""
    implied: dict[tuple[str, str], Any] = {}
    jargon = look_up(data, ["lexicon", "expert"]) is not None
    if jargon:
        implied["lexicon", "exclude_frequent"] = EVERYDAY_WORDS
    if data.get("models") and data.get("lexicon"):
        usual = implied["generation", "direction"] = "against" if jargon else "towards"
        against = (look_up(data, ["generation", "direction"]) or usual) == "against"
        implied["lexicon", "tokens"] = "distinct" if against else "pieces"
        implied["evaluation", "trim"] = list(USUAL_TRIM)
    return implied


def with_defaults(data: Table) -> Table:
    whole = dict(data)
    for (section, key), value in implied_defaults(data).items():
        if isinstance(given := whole.get(section) or {}, dict):
            whole[section] = {key: value} | given
    return whole


def look_up(table: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
