"""A panel by name: how far each person is, and how well they agree with the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.db.models import Count, Q

from annotation.collecting.handover import unfinished_seats
from annotation.models import Assignment, Panelist, Protocol
from annotation.paying.roster import Entry, build_roster
from annotation.publishing.dealing import unable_to_rate
from generation.presentation.tables import Cell, Table, percent, plural


class Member(NamedTuple):
    panelist: Panelist
    entry: Entry | None  # once they have consented, unless they withdrew
    done: int  # pages, without the checks
    left: int
    is_unable: bool

    @property
    def standing(self) -> str:
        if self.is_unable:
            return self.entry.standing if self.entry else "withdrew"
        if self.panelist.has_left:
            return "left"
        return "done" if not self.left else "working" if self.entry else "not begun"


def build_panel(protocol: Protocol) -> list[Member]:
    entries, unable = {entry.annotator.number: entry for entry in build_roster(protocol)}, unable_to_rate(protocol)
    pages = Count("questionnaire__pages", filter=Q(questionnaire__pages__withdrawn_by=None))
    seats = unfinished_seats(protocol)
    left = Counter(dict(seats.values_list("panelist__number").annotate(pages=pages).order_by()))
    held = Assignment.objects.filter(annotator__protocol=protocol, holds_seat=True).values_list("annotator__number")
    answered = Count("responses", filter=Q(responses__page__isnull=False, responses__page__withdrawn_by=None))
    done = Counter(dict(held.annotate(pages=answered).order_by()))
    left -= Counter(dict(held.filter(seat__in=seats).annotate(pages=answered).order_by()))
    return [
        Member(own, entries.get(own.number), done[own.number], left[own.number], own.number in unable)
        for own in protocol.panelists.all()
    ]


def panel_table(members: Sequence[Member], link: Callable[[Entry], str] = lambda _: "") -> Table:
    header = ["Name", "Annotator", "State", "Flags", "Pages done", "Pages left", "Agrees %", "Strictness"]
    table = Table("The panel", header, labels=4)
    for member in members:
        entry, tone = member.entry, "worse" if member.is_unable else "inconclusive" if member.left else "preserved"
        table.add(
            Cell(member.panelist.name, link=link(entry) if entry else ""),
            member.panelist.pseudonym,
            Cell(member.standing, tone=tone),
            ", ".join(entry.flags if entry else ()),
            f"{member.done:,}",
            f"{member.left:,}",
            percent(entry.among_others.agreement if entry else None),
            percent(entry.among_others.strictness if entry else None, 0, "+z"),
        )
    table.notes = [
        "Agreement and strictness are against the others who rated the same texts, in hundredths of a question's range."
    ]
    return table


def describe_holdups(members: Sequence[Member]) -> list[str]:
    """The work that nobody will do unless the researcher acts."""
    found = []
    for member in (member for member in members if member.is_unable and member.left):
        why = (member.entry and member.entry.annotator.exclusion) or member.standing
        remedy = "Restore them, or hand their work over" if member.standing == "excluded" else "Hand their work over"
        found.append(f"{plural(member.left, 'page')} of {member.panelist.name} cannot be rated ({why}). {remedy}.")
    return found
