"""What the exports of Qualtrics, Mechanical Turk and Google Forms hold besides answers."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from annotation.ratings_files.names import usual_places
from generation.inputs.files.cells import name_key
from generation.inputs.files.rows import Row


class Platform(NamedTuple):
    name: str
    marks: set[str]  # any two of these columns give it away
    raters: Sequence[str]  # the first of these columns names the rater; without any, each row is a person
    unwanted: Mapping[str, "Unwanted"]  # by column
    is_answer: Callable[[str], object]  # by a column's name
    is_survey: bool  # a row is a whole questionnaire, with columns for each item


class Unwanted(NamedTuple):
    """Patterns for a column's cells. One that fits neither stops the reading."""

    reason: str
    skipped: str
    kept: str = ".*"


QUALTRICS_OWN = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration \(.*|finished|responseid|externalreference|"
    r"externaldatareference|recipient(lastname|firstname|email)|location(latitude|longitude)|distributionchannel|"
    r"userlanguage|q (totalduration|url|language|(recaptcha|relevantid|ballotbox|datapolicy|duplicate|terminate).*)|"
    r".* (first click|last click|page submit|click count|do)"
)
PREVIEWS = "previews, tests and spam"
QUALTRICS = Platform(
    "Qualtrics",
    marks={"startdate", "recordeddate", "responseid", "distributionchannel", "duration (in seconds)"},
    raters=["responseid"],
    unwanted={
        # An export has either the codes or their labels, in the language of the account.
        "status": Unwanted(PREVIEWS, r"1|2|8|9|12|17|40|.*(preview|test|spam|anteprima|vorschau|aperçu|previa).*"),
        "distributionchannel": Unwanted(PREVIEWS, "preview|test"),
        "finished": Unwanted(
            "unfinished",
            "0|false|falso|falsch|faux|onwaar|falskt?|epätosi|fałsz|ложь|假|偽|거짓",
            "|1|true|vero|wahr|vrai|verdadero|verdadeiro|waar|sant|sandt?|tosi|prawda|истина|真|참",
        ),
    },
    is_answer=lambda name: not QUALTRICS_OWN.fullmatch(name_key(name)),
    is_survey=True,
)
TURK = Platform(
    "Mechanical Turk",
    marks={"hitid", "workerid", "assignmentid", "assignmentstatus"},
    raters=["workerid", "assignmentid"],
    unwanted={"assignmentstatus": Unwanted("rejected", "rejected")},
    is_answer=lambda name: name.casefold().startswith("answer."),
    is_survey=False,
)
DATE = re.compile(r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}\b.*")


def recognise(header: Row, body: Sequence[Row]) -> Platform | None:
    """Google Forms names its first column in the form's language, so that is known by the dates under it."""
    keys = list(map(name_key, header.cells))
    for platform in (QUALTRICS, TURK):
        if len(platform.marks.intersection(keys)) > 1:
            return platform
    if any(usual_places(role, header.cells) for role in ("system", "first")) or "pair" in keys:
        return None
    is_stamped = 2 * sum(bool(DATE.fullmatch(row.cell(0))) for row in body[:50]) > len(body[:50])
    return Platform("Google Forms", set(), [], {}, lambda name: name != header.cells[0], True) if is_stamped else None


def extra_header_rows(body: Sequence[Row]) -> int:
    """Under its names Qualtrics has the questions' texts and, except in a workbook, a row of import ids."""
    if len(body) > 1 and body[1].cells[0].startswith('{"ImportId"'):
        return 2
    return int(bool(body) and not re.search(r"\d", body[0].cell(0)))  # a response begins with its date
