"""The set-up form's questions about a new study and its files. A field has the name of its setting."""

from django.forms import BoundField

from annotation.spec import PairsSpec
from generation.spec import LexiconSpec, SourcesSpec
from ugldstudy.dashboard.setup.fields import (
    Column,
    Encoding,
    File,
    Filters,
    Header,
    Id,
    Language,
    One,
    Sheet,
    Text,
    Tick,
    Whole,
    Words,
)
from ugldstudy.dashboard.setup.parts import Part, Table
from ugldstudy.dashboard.setup.uploads import PASTED
from ugldstudy.studies.study_file import StudyFile

CORPUS = "One file with a document on each line or row, or many text files."
ADDS = "Once there are texts, a change adds conditions."
SPLITS = {"lines": "one sentence a line or row", "sentences": "documents, to be split into sentences"}
LEXICONS = {
    "file": "a word list",
    "frequent": "the language's commonest words",
    "expert": "jargon, found by contrasting expert and lay texts",
}
TOKENS = {
    "": "as suits the direction: every piece towards, distinct ones away",
    "pieces": "every piece of a word, as in the paper",
    "distinct": "the pieces that no common word has",
    "first": "only a word's first piece",
    "whole": "only words that are one token",
}
LISTED, COMMONEST, JARGON, MATCHED = (("kind", [kind]) for kind in ("file", "frequent", "expert", "files"))


class Title(Part):
    spec = StudyFile

    title = Text("Title", "For you and your colleagues. Annotators never see it.")


class Basics(Title):
    field_order = ["name"]

    name = Text("Short name", "Letters, digits and hyphens. It goes in addresses and file names.")
    language = Language("Language", "Of the texts and the annotators' pages: a name such as German, or a code.")
    seed = Whole("Seed", "The same seed gives the same samples, texts and questionnaires.", more=True)


class Pasting(Part):
    """Its input is a file or pasted text. Given both, it keeps both and asks."""

    def shown(self) -> Table:
        if (name := self.situation.uploads.get(self.add_prefix("file"))) and not name.startswith(PASTED):
            self.fields["prefer_paste"].label = f"Use the pasted text in place of {name}"
        else:
            del self.fields["prefer_paste"]
        return super().shown()

    @property
    def basic(self) -> list[BoundField]:
        return [bound for bound in super().basic if bound.name != "prefer_paste" or self.value("paste")]

    def check(self) -> None:
        super().check()
        if self.value("paste") and self.applies("paste") and "prefer_paste" in self.fields:
            self.refuse("paste", "There is a file too. Empty this box to use the file, or tick the box below.")


class Sources(Pasting):
    path, spec, helpers = ("sources",), SourcesSpec, ("paste", "prefer_paste")
    implied = ("min_words",)  # so that typing its default says something

    file = File("Upload them", "Text, CSV, Excel or JSON, up to 100 MB.")
    paste = Text("Or paste them", rows=3)
    prefer_paste = Tick("")
    split = One("They are", SPLITS, more=True)
    sample = Whole("Use a random sample of", "Leave it empty to use them all.", more=True)
    column = Column()
    header = Header()
    sheet = Sheet()
    id = Id()
    encoding = Encoding()
    min_words = Whole("Fewest words in a sentence", more=True)
    max_words = Whole("Most words in a sentence", more=True)


class Tokens(Part):
    """All that a stored study can change about its lexicon."""

    path, spec, implied = ("lexicon",), LexiconSpec, ("tokens", "exclude_frequent")

    tokens = One("Tokens that count", TOKENS, f"Pieces of listed words also occur in other words. {ADDS}", more=True)


class Lexicon(Tokens, Pasting):
    helpers = ("kind", "paste", "prefer_paste", "without_forms")

    kind = One("They come from", LEXICONS)
    file = File("Upload the word list", "A word a line, or a table.", when=LISTED)
    paste = Text("Or paste it", rows=3, when=LISTED)
    prefer_paste = Tick("", when=LISTED)
    frequent = Whole("How many common words", initial=2000, when=COMMONEST)
    expert = File("Expert texts", CORPUS, many=True, when=JARGON)
    lay = File("Lay texts", CORPUS, many=True, when=JARGON)
    size = Whole("How many terms", when=JARGON, more=True)
    inflect = Tick("Add each word's other forms", "So that “go” brings “goes” and “went”.", more=True)
    exclude_frequent = Whole(
        "Commonest words to leave out", "If empty: 2,000 for jargon, and otherwise none.", more=True
    )
    exclude = Words("Other words to leave out", "With commas between them, or one a line.", rows=2, more=True)
    column = Column()
    header = Header(when=LISTED)
    sheet = Sheet(when=LISTED)
    encoding = Encoding()
    keep = Filters("Keep only rows where", "As in: pos = noun, verb", rows=1, when=LISTED, more=True)
    forms = File("Your own table of forms", "A lemma and its forms in each row.", needed=False, more=True)
    without_forms = Tick("Remove that table", more=True)

    def shown(self) -> Table:
        if "lexicon-forms" not in self.situation.uploads:
            del self.fields["without_forms"]
        return super().shown() | {"kind": next((kind for kind in LEXICONS if kind in self.table), "file")}


class Pairs(Pasting):
    path, spec, helpers = ("pairs",), PairsSpec, ("kind", "paste", "prefer_paste")

    kind = One("They are in", {"file": "one table", "files": "a text file for each system, matched line by line"})
    files__baseline = File("The texts to compare against", when=MATCHED)
    files__treatment = File("The texts being tested", when=MATCHED)
    files__source = File("Their originals", "If you have them.", needed=False, when=MATCHED)
    file = File("Upload them", "A spreadsheet or CSV file with a pair in each row.", when=LISTED)
    paste = Text("Or paste them from a spreadsheet", "With the header row.", rows=4, when=LISTED)
    prefer_paste = Tick("", when=LISTED)
    columns__baseline = Text("The column with the system to compare against", "If not “baseline”.", when=LISTED)
    columns__treatment = Text("The column with the system being tested", "If not “treatment”.", when=LISTED)
    columns__source = Text("The column with the original text", "If not “source” or “original”.", more=True)
    columns__comparison = Text("A column that groups the pairs", "If not “comparison”.", more=True)
    columns__id = Text("A column with your own ids", "If not “id”. They come back in the export.", more=True)
    header = Header()
    sheet = Sheet()
    encoding = Encoding()

    def shown(self) -> Table:
        return super().shown() | {"kind": "files" if "files" in self.table else "file"}
