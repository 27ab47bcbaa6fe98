"""Each annotator's record: whether they count, whether they are owed pay, and what deserves a look."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from statistics import median

from django.db.models import Q

from annotation.collecting import flags
from annotation.collecting.exclusion import count_failures
from annotation.collecting.rater_agreement import AmongOthers, compare_raters
from annotation.models import Annotator, Assignment, Protocol, Response
from annotation.paying.ledger import Line, build_ledger
from annotation.paying.prolific.participants import why_a_stranger
from annotation.questions import KINDS
from generation.presentation.tables import Cell, Table, number, percent


@dataclass
class Entry:
    annotator: Annotator
    line: Line  # in the ledger
    assignments: list[Assignment] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)
    page_seconds: list[float] = field(default_factory=list)
    among_others: AmongOthers = field(default_factory=AmongOthers)
    flags: list[str] = field(default_factory=list)  # these inform; they never exclude

    @property
    def finished(self) -> int:
        return sum(assignment.finished_at is not None for assignment in self.assignments)

    @property
    def answered(self) -> str:
        return f"{sum(a.answered for a in self.assignments)} of {sum(len(a.items) for a in self.assignments)}"

    @property
    def minutes(self) -> float | None:
        """From consent to the end of the first questionnaire, which is what a platform times."""
        first = self.assignments[0]
        if self.line.name or not first.finished_at:  # a panelist takes breaks
            return None
        return (first.finished_at - first.started_at).total_seconds() / 60

    @property
    def median_seconds(self) -> float | None:
        return median(self.page_seconds) if self.page_seconds else None

    @property
    def standing(self) -> str:
        if self.annotator.exclusion:
            return "excluded"
        if self.annotator.screened_out:
            return "screened out"
        if any(assignment.counted for assignment in self.assignments):
            return "counted"
        return "working" if self.holds_unfinished_seat else "lost seat"

    @property
    def holds_unfinished_seat(self) -> bool:
        return any(assignment.holds_seat and not assignment.finished_at for assignment in self.assignments)


def build_roster(protocol: Protocol, people: Sequence[Annotator] | None = None) -> list[Entry]:
    """Of everyone, or of these people, which in a large study is much quicker."""
    entries: dict[int, Entry] = {}
    assignments = Assignment.objects.filter(annotator__protocol=protocol)
    responses = Response.objects.filter(assignment__in=assignments)
    if people is not None:
        assignments = assignments.filter(annotator__in=people)
        own = Response.objects.filter(assignment__in=assignments)
        responses = Response.objects.filter(Q(assignment__in=assignments) | Q(page__in=own.values("page")))
    assignments = assignments.select_related("annotator", "seat__questionnaire")
    by_id = {assignment.id: assignment for assignment in assignments.defer("annotator__consent_text")}
    lines = {line.person.number: line for line in build_ledger(protocol).lines}
    for assignment in by_id.values():
        entry = entries.setdefault(
            assignment.annotator_id, Entry(assignment.annotator, lines[assignment.annotator.number])
        )
        entry.assignments.append(assignment)

    first = protocol.spec.questions[0].name
    pressed: dict[int, list[str]] = defaultdict(list)
    votes: dict[tuple[str, Hashable], dict[int, str]] = defaultdict(dict)
    for key, person, place, page, order, answers, passed, seconds in responses.values_list(
        "assignment", "assignment__annotator", "number", "page", "order", "answers", "passed", "seconds"
    ):
        if page is not None:
            for question, given in answers.items():
                for slot, answer in zip(order, given, strict=True):
                    votes[question, (page, slot)][person] = answer
        if key not in by_id:
            continue  # another rater of their pairs, or someone who arrived between the two queries
        if page is None:
            entries[person].failures += count_failures(by_id[key], [] if passed else [place])
        else:
            entries[person].page_seconds.append(seconds)
            pressed[person] += KINDS[protocol.spec.questions[0].kind].show(answers[first])

    excluded = set(protocol.annotators.exclude(exclusion="").values_list("id", flat=True))
    compared = compare_raters(protocol.spec.questions, votes, excluded)
    for person, entry in entries.items():
        entry.among_others = compared.get(person, AmongOthers())
    _flag(protocol, entries, pressed)
    for entry in entries.values():
        if why_a_stranger(entry.annotator):
            entry.flags.append("not from Prolific")
        if entry.line.odd_id:
            entry.flags.append("odd id")
    return sorted(entries.values(), key=lambda entry: entry.annotator.number)


def _flag(protocol: Protocol, entries: dict[int, Entry], pressed: dict[int, list[str]]) -> None:
    flagged = {
        "fast": flags.fast(protocol, {person: entry.page_seconds for person, entry in entries.items()}),
        "one button": flags.one_button(pressed),
        "disagrees": {person for person, entry in entries.items() if entry.among_others.disagrees},
    }
    for person, entry in entries.items():
        entry.flags = [flag for flag, people in flagged.items() if person in people]


def roster_table(entries: Sequence[Entry], link: Callable[[Entry], str] = lambda _: "") -> Table:
    header = ["Annotator", "Analysis", "Pay", "Flags", "Pages", "Minutes", "Failed attention", "Failed gold"]
    header += ["Agrees %", "Strictness"]
    table = Table("Annotators", header, labels=4)
    for entry in entries:
        table.add(
            Cell(entry.annotator.pseudonym, link=link(entry)),
            Cell(
                entry.standing, tone={"counted": "preserved", "excluded": "worse"}.get(entry.standing, "inconclusive")
            ),
            entry.line.state,
            ", ".join(entry.flags),
            entry.answered,
            number(entry.minutes, 1),
            *(str(entry.failures[kind]) for kind in ("attention", "gold")),
            percent(entry.among_others.agreement),
            percent(entry.among_others.strictness, 0, "+z"),
        )
    table.notes = [
        "Being excluded from the analysis is no reason to refuse pay. Flags exclude nobody. Agreement and strictness "
        "are against the others who rated the same texts, in hundredths of a question's range."
    ]
    table.notes += [
        f"{e.annotator.pseudonym} is excluded: {e.annotator.exclusion}" for e in entries if e.annotator.exclusion
    ]
    return table
