"""Agreement on each question, over all systems and comparisons together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping

from annotation.collecting.ratings import Rating, score
from annotation.questions import KINDS
from annotation.spec import Kind
from annotation.stats.reliability import Reliability, measure_reliability
from generation.presentation.tables import Table, number, with_interval

Scored = tuple[Hashable, str, float]  # what was judged, by whom, and how


def overall_agreement(ratings: Iterable[Rating], kinds: Mapping[str, Kind]) -> dict[str, Reliability]:
    by_question = defaultdict(list)
    for rating in ratings:
        by_question[rating.question].append(rating)
    measured = {}
    for question, kind in kinds.items():
        scored = _choices(by_question[question]) if KINDS[kind].joint else _texts(by_question[question])
        # Sorted, so that not even the last digit depends on the order of a file's rows.
        measured[question] = measure_reliability(sorted(scored), is_scale=KINDS[kind].level != "nominal")
    return measured


def _texts(ratings: Iterable[Rating]) -> Iterator[Scored]:
    return (((r.comparison, r.pair, r.system), r.annotator, score(r.answer)) for r in ratings)


def _choices(ratings: Iterable[Rating]) -> list[Scored]:
    """A choice counts once: as the side that won or, if raters saw a match-up in different orders, as the system."""
    pages = defaultdict(list)
    for rating in sorted(ratings, key=lambda rating: rating.system):
        pages[rating.comparison, rating.pair, rating.annotator].append(rating)
    choices = [((*key[:2], *(r.system for r in page)), page) for key, page in pages.items() if len(page) == 2]
    orders = {(match_up, page[0].position) for match_up, page in choices}
    by_side = len(orders) == len({match_up for match_up, _ in orders})
    firsts = ((match_up, page[1] if by_side and page[1].position == 1 else page[0]) for match_up, page in choices)
    return [(match_up, first.annotator, score(first.answer)) for match_up, first in firsts]


def agreement_table(agreement: Mapping[str, Reliability]) -> Table:
    """With only the columns that some question has."""
    shared = {question: found for question, found in agreement.items() if found.texts}
    columns = {
        "Fleiss' κ": "kappa",
        "α nominal": "alpha_nominal",
        "α ordinal": "alpha_ordinal",
        "α interval": "alpha_interval",
        "ICC(1,1) [95%]": "icc",
        "ICC(1,k)": "icc_of_mean",
        "ICC(1,1) of z": "icc_standardised",
    }
    used = {
        name: field for name, field in columns.items() if any(getattr(a, field) is not None for a in shared.values())
    }
    used = used or {"α nominal": "alpha_nominal"}
    table = Table("Agreement over all systems", ["Question", "Texts", *used])
    for question, found in shared.items():
        cells = {field: number(getattr(found, field), 3) for field in used.values()}
        if "icc" in cells:
            cells["icc"] = with_interval(cells["icc"], number(found.icc_low), number(found.icc_high))
        table.add(question, f"{found.texts:,}", *cells.values())
    table.notes = ["Krippendorff's α over the texts that have two ratings or more; a choice between two counts once."]
    table.notes += [f"For {q} it is undefined: {found.undefined}." for q, found in shared.items() if found.undefined]
    if "icc" in used.values():
        table.notes.append(
            "The intraclass correlation is that of one-way random effects: ICC(1,1) for a single rating, ICC(1,k) for "
            "a text's mean, and last for single ratings after standardising each rater's scores."
        )
    return table
