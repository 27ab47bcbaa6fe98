"""A word's other forms."""

from collections.abc import Mapping
from functools import lru_cache

from generation.errors import UserError
from generation.presentation.messages import Mention, Message

COMMON_ZIPF = 3.0  # once in a million words
RARER_THAN_ITS_LEMMA = 2.0  # a hundred times


@lru_cache(maxsize=4)  # reading a large dictionary takes seconds, and a draft is checked again and again
def inflect(words: frozenset[str], language: str, *, from_text: bool) -> dict[str, set[str]]:
    """A list's entries are lemmas. Words taken `from_text` are forms, whose lemmas must be looked up."""
    lemma_of = _dictionary(language)
    lemmas = {word: {word} for word in words}
    for word in words if from_text else ():
        lemmas[word].add(lemma_of.get(word, word))
        lemmas[word] |= _further_lemmas(word, language, lemma_of)
    forms = {lemma: {lemma} for own in lemmas.values() for lemma in own}
    for form, lemma in lemma_of.items():
        if lemma in forms:
            forms[lemma].add(form)
    if language == "en":
        forms = {lemma: _english_forms(lemma, listed) for lemma, listed in forms.items()}
    return {word: {form for lemma in own for form in forms[lemma]} for word, own in lemmas.items()}


def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies import DefaultDictionaryFactory  # these libraries are slow to import

    try:
        return DefaultDictionaryFactory().get_dictionary(language)
    except ValueError:
        problem = f'Word forms are not built in for the language "{language}". '
        remedy = Mention("inflect", "Set inflect to false", "Untick {label}")
        raise UserError(Message(problem, remedy, ", and give your own forms.")) from None


def _further_lemmas(word: str, language: str, lemma_of: Mapping[str, str]) -> set[str]:
    if language == "en":
        from lemminflect import getAllLemmas

        return {lemma for lemmas in getAllLemmas(word).values() for lemma in lemmas}
    noun = word.capitalize()  # words from a text arrive in lower case, and German nouns are listed with a capital
    return {lemma_of[noun]} if language == "de" and noun in lemma_of else set()


def _english_forms(lemma: str, listed: set[str]) -> set[str]:
    """simplemma gives a form one lemma, so "thought" is not under "think", and it lists forms that nobody uses.

    LemmInflect's table has neither fault, but lacks pronouns and rare words. So simplemma adds what is in real use.
    """
    from lemminflect import getAllInflections
    from wordfreq import zipf_frequency

    table = {form for forms in getAllInflections(lemma).values() for form in forms if form.isalpha()}
    rarest = min(COMMON_ZIPF, max(0.0, zipf_frequency(lemma, "en") - RARER_THAN_ITS_LEMMA))

    def is_used(form: str) -> bool:
        fragment = bool(table) and len(form) < 3  # the "ca" of "can't"
        whole = (form.isalpha() and not fragment) or form.endswith("n’t")
        return whole and form.islower() == lemma.islower() and zipf_frequency(form, "en") > rarest

    return {lemma, *table, *filter(is_used, listed)}


def describe_dictionary(language: str) -> str:
    """For the methods text."""
    if language == "en":
        return "LemmInflect's table, with those of simplemma's forms that wordfreq finds in use"
    return "simplemma's dictionary"
