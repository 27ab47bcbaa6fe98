"""A source's names and numbers: the words that a faithful rewriting keeps as they are."""

from collections.abc import Mapping
from functools import lru_cache

import regex
from simplemma.strategies import LOW_MEMORY_DICTIONARY_FACTORY
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from generation.inputs.frequency import commonest
from generation.inputs.word_count import word_spans

FUNCTION_WORDS = 100  # a language's commonest words, none of which is taken for a name
BEFORE_A_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}:\n\p{Quotation_Mark}--'’]", regex.V1)
LAST_BACK_VOWEL = regex.compile(r"(au|[aouAOU])(?=[^aeiouäöü]*(e[lnr])?$)")
UMLAUTS = dict(zip(["au", *"aouAOU"], ["äu", *"äöüÄÖÜ"], strict=True))


@lru_cache(maxsize=4096)  # every condition's text asks about the same source
def names_and_numbers(source: str, language: str) -> frozenset[str]:
    """A capital marks a name, except where any word would have one. There the dictionaries decide."""
    spans = list(word_spans(source))
    capitals_abound = language == "de" or not any(source[start].islower() for start, _ in spans)
    found, previous_end = set(), 0
    for start, end in spans:
        word = source[start:end]
        opens = not previous_end or BEFORE_A_SENTENCE.search(source, previous_end, start)
        previous_end = end
        elided = opens and language in ("fr", "it") and source.startswith(("'", "’"), end)  # Nell'acqua
        capitalised = word != word.lower() and not elided and word.casefold() not in commonest(language, FUNCTION_WORDS)
        is_name = capitalised and (_is_listed_as_a_name(word, language) if opens or capitals_abound else True)
        if is_name or any(map(str.isdigit, word)):
            found.add(word)
    return frozenset(found)


def _is_listed_as_a_name(word: str, language: str) -> bool:
    """Or is not listed at all. The English dictionary has many other languages' names too."""
    own, titled = _dictionary(language), word.capitalize()
    if _dictionary("en").get(titled) == titled:
        return True
    if language == "de" and titled in own:
        return not (word.lower() in own or _is_german_noun(titled, own))
    return own.get(titled) == titled or word.lower() not in own


def _is_german_noun(word: str, lemma_of: Mapping[str, str]) -> bool:
    """The dictionary lists nouns and names alike, but a name has no other form than the one in -s."""
    lemma = lemma_of[word]
    stems = (lemma, LAST_BACK_VOWEL.sub(lambda vowel: UMLAUTS[vowel[1]], lemma))
    forms = {word, *(stem + ending for stem in stems for ending in ("", "e", "n", "en", "er", "nen"))}
    return any(lemma_of.get(form) == lemma for form in forms - {lemma, f"{lemma}s"})


def _dictionary(language: str) -> Mapping[str, str]:
    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language) if language in SUPPORTED_LANGUAGES else {}
