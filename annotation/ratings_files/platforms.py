"""What the exports of Qualtrics, Mechanical Turk and Google Forms hold besides answers."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from annotation.ratings_files.names import usual_place
from generation.inputs.files.cells import name_key
from generation.inputs.files.rows import Row


class Platform(NamedTuple):
    name: str
    marks: set[str]  # any two of these columns give it away
    raters: Sequence[str]  # the first of these columns names the rater; without any, each row is a person
    unwanted: Mapping[str, tuple[str, str]]  # by column, a pattern for the cell and the reason to skip its row
    is_answer: Callable[[str], object]  # by a column's name
    is_survey: bool  # a row is a whole questionnaire, with columns for each item


QUALTRICS_OWN = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration.*|finished|responseid|recipient.*|external.*|"
    r"location.*|distributionchannel|userlanguage|q [a-z].*|.* (first click|last click|page submit|click count|do)"
)
QUALTRICS = Platform(
    "Qualtrics",
    marks={"startdate", "recordeddate", "responseid", "distributionchannel", "duration (in seconds)"},
    raters=["responseid"],
    unwanted={
        # An export has either the codes or their labels.
        "status": (r"1|2|8|9|12|17|40|.*(preview|test|spam).*", "previews, tests and spam"),
        "distributionchannel": ("preview|test", "previews, tests and spam"),
        "finished": ("0|false", "unfinished"),
    },
    is_answer=lambda name: not QUALTRICS_OWN.fullmatch(name_key(name)),
    is_survey=True,
)
TURK = Platform(
    "Mechanical Turk",
    marks={"hitid", "workerid", "assignmentid", "assignmentstatus"},
    raters=["workerid", "assignmentid"],
    unwanted={"assignmentstatus": ("rejected", "rejected")},
    is_answer=lambda name: name.casefold().startswith("answer."),
    is_survey=False,
)
STAMPS = ("timestamp", "informazioni cronologiche", "zeitstempel", "horodateur", "marca temporal")
FORMS = Platform("Google Forms", set(), [], {}, is_answer=lambda name: name_key(name) not in STAMPS, is_survey=True)


def recognise(header: Row) -> Platform | None:
    keys = list(map(name_key, header.cells))
    for platform in (QUALTRICS, TURK):
        if len(platform.marks.intersection(keys)) > 1:
            return platform
    names_items = any(usual_place(role, header.cells, range(len(keys))) is not None for role in ("system", "first"))
    return FORMS if not set(STAMPS).isdisjoint(keys) and not names_items and "pair" not in keys else None


def extra_header_rows(body: Sequence[Row]) -> int:
    """Under its names Qualtrics has the questions' texts and, except in a workbook, a row of import ids."""
    if len(body) > 1 and body[1].cells[0].startswith('{"ImportId"'):
        return 2
    labels = {"Start Date", "Response ID", "Recorded Date", "Response Type"}
    return 1 if body and labels.intersection(body[0].cells) else 0
