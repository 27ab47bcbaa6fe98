"""What published ratings files call their columns. Each list begins with the surest name."""

import re
from collections.abc import Sequence

from generation.inputs.files.cells import name_key

ITEM = "pair|item|sent|sentence|seg|segment|example|sample|instance|prompt|mr|source|original|article|doc|text|unit"
RATER = "annotator|rater|worker|judge|participant|evaluator|coder|respondent|subject|user|prolific p?"
SYSTEM = "system|sys|model|team|method|condition|engine"
USUAL_NAMES = {
    "pair": ("pair", f"({ITEM}) ?(id|idx|no|number)", "item|id|idx|index|code", "(?!hit|.*type).*id", "hit ?id", ITEM),
    "annotator": (f"({RATER}) ?(id|name)?",),
    "system": (f"({SYSTEM}) ?(name|id)?", f"({SYSTEM}) type"),
    "question": ("question|criterion|aspect|dimension",),
    "comparison": ("comparison",),
    "first": (f"({SYSTEM}|source) ?[1a]", f"(left|first)( ({SYSTEM}))?"),
    "second": (f"({SYSTEM}|source) ?[2b]", f"(right|second)( ({SYSTEM}))?"),
}
OTHER_NAMES = "answer|winner|position|score|rating|label|timestamp|startdate|status|finished"
ANY_NAME = re.compile("|".join([OTHER_NAMES, *(name for names in USUAL_NAMES.values() for name in names)]))


def bare(name: str) -> str:
    """Without the prefix that Mechanical Turk gives a column."""
    return name_key(re.sub(r"^(Input|Answer)\.", "", name))


def usual_place(role: str, names: Sequence[str], places: Sequence[int]) -> int | None:
    found = (place for usual in USUAL_NAMES[role] for place in places if re.fullmatch(usual, bare(names[place])))
    return next(found, None)
