"""Noticing a text in the wrong language, by simplemma's detector."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

from simplemma import LanguageDetector, MostCommonTokenSampler
from simplemma.strategies import DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from generation.inputs.word_count import count_words, find_words

# What a text is taken for when it is not in the study's language. Models drift into English above all.
LANGUAGE_NAMES = {"en": "English", "it": "Italian", "de": "German", "es": "Spanish", "fr": "French"}
FEWEST_WORDS = 3
# A text is foreign if another language knows at least this share of its words, and that much more than its own.
KNOWN, LEAD = 0.7, 0.3
UNKNOWN_BELOW = 1 / 3  # of a text's words
SAMPLE = 200  # texts

_sampler = MostCommonTokenSampler()


class _Remembering(DefaultStrategy):
    """A study's texts repeat their words, and a look-up in the small form of a dictionary is slow."""

    @lru_cache(maxsize=2**18)  # noqa: B019  # there is one of these, for good
    def get_lemma(self, token: str, lang: str) -> str | None:
        return super().get_lemma(token, lang)


def foreign_language(text: str, language: str) -> str | None:
    """The other language that `text` seems to be in, if any."""
    # The detector passes over names and short words. What is left may be too little, or a few borrowed terms.
    if len(_sampler.sample_text(text)) < max(FEWEST_WORDS, min(count_words(text), 100) / 4):
        return None
    own = _share_known(text, language) if language in SUPPORTED_LANGUAGES else 0
    if own > 1 - LEAD:
        return None
    shares = {other: _share_known(text, other) for other in LANGUAGE_NAMES if other != language}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= max(KNOWN, own + LEAD) else None


def find_foreign(texts: Iterable[str], language: str) -> tuple[int, str]:
    """How many of `texts` seem to be in another language, and the name of the commonest such."""
    found = Counter(filter(None, (foreign_language(text, language) for text in texts)))
    return found.total(), LANGUAGE_NAMES[found.most_common(1)[0][0]] if found else ""


def are_foreign(texts: list[str], language: str) -> bool:
    """Whether most of them are in another language, be it one that the detector does not know."""
    judged = [text for text in texts[:SAMPLE] if len(find_words(text)) >= FEWEST_WORDS]
    foreign = sum(bool(foreign_language(text, language)) or _is_unknown(text, language) for text in judged)
    return 2 * foreign > len(texts[:SAMPLE])


def _is_unknown(text: str, language: str) -> bool:
    """Even a text of names and jargon has some of its language's words."""
    words = [word for word in find_words(text) if word.isalpha()]
    known = sum(len(word) > 2 and bool(_lemmatizer().get_lemma(word, language)) for word in words)
    return known < UNKNOWN_BELOW * sum(len(word) > 2 or not word.isascii() for word in words)


def _share_known(text: str, language: str) -> float:
    return _detector(language).proportion_in_target_languages(text)


@cache
def _detector(language: str) -> LanguageDetector:
    return LanguageDetector(language, _sampler, _lemmatizer())


@cache
def _lemmatizer() -> _Remembering:
    return _Remembering(low_memory=True)
