"""What published ratings files call their columns. Each list begins with the surest name."""

import re
from collections.abc import Sequence

from generation.inputs.files.cells import name_key

ITEM = (
    "pair|item|sent|sentence|seg|segment|example|sample|instance|prompt|question|mr|source|original|article|doc|text|"
    "unit"
)
RATER = "annotator|rater|worker|judge|participant|evaluator|coder|labell?er|respondent|subject|user|prolific p?"
SYSTEM = "system|sys|model|team|method|condition|engine"
USUAL_NAMES = {
    "pair": ("pair", f"({ITEM}) ?(id|idx|no|number)", "item|id|idx|index|code", "(?!hit|.*type).*id", "hit ?id", ITEM),
    "annotator": (f"({RATER}) ?(id|name)?", "completed by|file|sheet"),
    "system": (f"({SYSTEM}) ?(name|id)?", f"({SYSTEM}) type", "(submission|approach|generator) ?(name|id)?"),
    "question": ("question|criterion|aspect|dimension",),
    "comparison": ("comparison",),
    "first": (f"({SYSTEM}|source) ?[1a]", f"(left|first)( ({SYSTEM}))?"),
    "second": (f"({SYSTEM}|source) ?[2b]", f"(right|second)( ({SYSTEM}))?"),
}
OTHER_NAMES = "answer|winner|position|score|rating|label|timestamp|startdate|status|finished"
ANY_NAME = re.compile("|".join([OTHER_NAMES, *(name for names in USUAL_NAMES.values() for name in names)]))


def bare(name: str) -> str:
    """Without the prefix that Mechanical Turk gives a column, or the start of a path."""
    return name_key(re.sub(r"^(\w+\.)+(?=[^\W\d])", "", name))


def usual_places(role: str, names: Sequence[str]) -> list[int]:
    """The columns that are named like that role, the surest first."""
    found = (p for usual in USUAL_NAMES[role] for p, name in enumerate(names) if re.fullmatch(usual, bare(name)))
    return list(dict.fromkeys(found))
