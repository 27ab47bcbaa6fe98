"""The set-up form's questions about the systems to compare. A field has the name of its setting."""

from generation.spec import SystemSpec
from ugldstudy.dashboard.setup.evaluation import Evaluation
from ugldstudy.dashboard.setup.fields import Column, Encoding, File, Header, Id, One, Pairings, Sheet, Text, Tick, Words
from ugldstudy.dashboard.setup.parts import Row, Table, put
from ugldstudy.studies.study_file import MAX_SYSTEMS

LAYOUTS = {"pairs": "two at a time", "together": "all of a sentence's texts together, up to five"}
CONTRASTS = {"reference": "each with the reference", "all": "all with all", "listed": "the ones that I list"}
LISTED = ("meeting", ["listed"])


class System(Row):
    path, spec = ("systems",), SystemSpec
    noun, essential, most = "system made elsewhere", ("name", "file"), MAX_SYSTEMS

    name = Text("The system's name", "For tables, as in: human")
    file = File(
        "Its texts", "One for each sentence: with its id, or in its order, where an empty line is a missing text."
    )
    column = Column()
    header = Header()
    sheet = Sheet()
    id = Id()
    encoding = Encoding()


class OnlySystem(System):
    """In a study that generates nothing."""

    noun, at_least_one = "system", True


class Comparisons(Evaluation):
    introduction = "Unless you say otherwise, each system meets the first, or the unsteered baseline, two on a page."
    helpers = ("meeting", "comparisons")

    comparisons = Tick("Rate only the conditions that were chosen", "Otherwise, every model, task and strength.")
    layout = One("People see the texts", LAYOUTS, "Together, a text that several meet is paid for once.", more=True)
    systems = Words(
        "Systems to compare",
        "The reference first, as in: baseline, strong, human. “source” is the sentences themselves. If empty, the "
        "baseline, each strength and all of yours.",
    )
    meeting = One("Compare", CONTRASTS)
    contrasts = Pairings("The list", "On each line a reference and a candidate.", rows=3, when=LISTED)

    def shown(self) -> Table:
        if "comparisons" not in self.table:
            del self.fields["comparisons"]
        shown = super().shown() | {"comparisons": True}
        if isinstance(shown["contrasts"], str):
            return shown | {"meeting": shown["contrasts"], "contrasts": None}
        return shown | {"meeting": "listed"}

    def write(self, table: Table) -> None:
        super().write(table)
        if "comparisons" in self.edits:
            del table["comparisons"]
        if "meeting" in self.edits and not self.applies("contrasts"):
            put(table, ["contrasts"], self.value("meeting"))

    def check(self) -> None:
        if len(set(self.value("systems") or ())) == 1:
            self.refuse("systems", "Name at least two systems, with commas between them, or leave this empty.")
        if self.applies("contrasts") and not self.value("contrasts"):
            self.refuse("contrasts", "List at least two systems that meet.")
