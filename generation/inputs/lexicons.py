"""From a study file's [lexicon] to entries and their word forms."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from generation.errors import UserError, concerning
from generation.inputs.files.cells import clean
from generation.inputs.files.entries import clean_word
from generation.inputs.files.inputs import FileFinder, InputFile, Reading, one_file
from generation.inputs.files.wordlists import read_families, read_forms, read_words
from generation.inputs.files.workbooks import each_sheet
from generation.inputs.frequency import commonest, frequent_words
from generation.inputs.inflection import describe_dictionary, inflect
from generation.inputs.jargon import rank_terms, read_documents
from generation.presentation.messages import Mention, Message
from generation.spec import LexiconSpec

EVERYDAY_WORDS = 300


@dataclass
class Wordlist:
    entries: list[str]
    summary: str
    forms: dict[str, list[str]] = field(default_factory=dict)  # entry -> its forms, itself among them
    scores: dict[str, float] = field(default_factory=dict)
    inflected_by: str = ""

    @property
    def all_forms(self) -> set[str]:
        return {form for forms in self.forms.values() for form in forms}


def build_lexicon(spec: LexiconSpec, language: str, find: FileFinder) -> Wordlist:
    wordlist = read_entries(spec, language, find)
    if all(entry.isupper() for entry in wordlist.entries) and len(wordlist.entries) > 20:
        wordlist.entries = [entry.lower() for entry in wordlist.entries]  # typed in capitals, not acronyms
    spellings = {entry: _spellings(entry) for entry in wordlist.entries}
    tables: list[Mapping[str, Collection[str]]] = [wordlist.forms]
    if spec.inflect:
        tables.append(_inflections(spellings, language, spec))
        wordlist.inflected_by = describe_dictionary(language)
    if isinstance(spec.forms, str):
        with concerning("lexicon.forms"):
            tables.append(read_forms(one_file(find, spec.forms).read_as(None, spec.encoding), Reading()))
    elif spec.forms:
        tables.append(spec.forms)

    excluded = _excluded(spec, language)
    forms = {}
    for entry, words in spellings.items():
        found = {clean_word(form) for word in {entry, *words} for table in tables for form in table.get(word, ())}
        forms[entry] = sorted(form for form in found | words if form and form.casefold() not in excluded)
    wordlist.forms = forms
    wordlist.summary = Message(wordlist.summary, f"; {len(wordlist.all_forms):,} forms")
    return wordlist


def read_entries(spec: LexiconSpec, language: str, find: FileFinder) -> Wordlist:
    """The entries before inflection."""
    reading, excluded = Reading(), _excluded(spec, language)
    wordlist = Wordlist([], "")
    if spec.expert and spec.lay:
        ranked, experts, lay = rank_terms(*(_corpus(side, spec, find, reading) for side in ("expert", "lay")))
        terms = [term for term in ranked if term.word.casefold() not in excluded][: spec.size]
        origin = f"{experts:,} expert documents ({spec.expert}) against {lay:,} lay ones ({spec.lay})"
        entries = [term.word for term in terms]
        reading.say(f"the first are {', '.join(entries[:5])}")
        wordlist.scores = {term.word: term.score for term in terms}
        wordlist.forms = {term.word: [term.spelling] for term in terms}
        if common := [word for word in commonest(language, EVERYDAY_WORDS) if word in wordlist.scores]:
            found = f"{len(common)} are everyday words ({', '.join(common[:5])}); "
            reading.say(Message(found, Mention("exclude_frequent"), " leaves them out"))
    elif spec.frequent:
        origin = f'wordfreq, "{language}"'
        with concerning("lexicon.frequent"):
            entries = list(islice((w for w in frequent_words(language) if w not in excluded), spec.frequent))
    elif spec.file:
        origin = spec.file
        file = one_file(find, spec.file).read_as(spec.sheet, spec.encoding)
        entries = read_words(file, reading, spec.column, spec.header, spec.keep)
        wordlist.forms = read_families(file)
    else:
        origin, entries = "lexicon.words", [clean_word(clean(word)) for word in spec.words or []]
    wordlist.entries = [entry for entry in dict.fromkeys(entries) if entry and entry.casefold() not in excluded]
    if not wordlist.entries:
        raise UserError(f"The lexicon from {origin} is empty. Check its words, and those that are left out.")
    if spec.exclude_frequent:
        reading.say(f"without the {spec.exclude_frequent:,} commonest words")
    wordlist.summary = reading.summary(f"{origin}: {len(wordlist.entries):,} entries")
    return wordlist


def _corpus(side: str, spec: LexiconSpec, find: FileFinder, reading: Reading) -> Iterator[str]:
    def find_sheets(name: str) -> Iterator[InputFile]:
        return (sheet for file in find(name) for sheet in each_sheet(file.read_as(None, spec.encoding), spec.sheet))

    with concerning(f"lexicon.{side}"):
        yield from read_documents(find_sheets, getattr(spec, side), spec.column, reading)


def _excluded(spec: LexiconSpec, language: str) -> set[str]:
    """Case-folded, as wordfreq's words are: it has "grosse" for "große"."""
    with concerning("lexicon.exclude_frequent"):
        common = islice(frequent_words(language), spec.exclude_frequent) if spec.exclude_frequent else ()
    return {clean_word(clean(word)).casefold() for word in [*spec.exclude, *common]}


def _spellings(entry: str) -> set[str]:
    """The entry "Colour/color" stands for Colour, colour and color."""
    return {spelling for part in entry.split("/") if (word := part.strip()) for spelling in (word, word.lower())}


def _inflections(spellings: Mapping[str, set[str]], language: str, spec: LexiconSpec) -> dict[str, set[str]]:
    words, from_text = frozenset[str]().union(*spellings.values()), bool(spec.expert or spec.frequent)
    with concerning("lexicon.inflect"):
        return inflect(words, language, from_text=from_text)
