"""A language's commonest words, from wordfreq."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from generation.errors import UserError


def frequent_words(language: str) -> Iterator[str]:
    """Commonest first, without numbers and symbols."""
    import wordfreq  # slow to import, and most commands never need it

    if language not in wordfreq.available_languages():
        raise UserError(f'wordfreq has no list of common words for "{language}". Give the words yourself instead.')
    return (word for word in wordfreq.iter_wordlist(language) if word[0].isalpha())


@cache
def commonest(language: str, count: int) -> tuple[str, ...]:
    """Empty for a language that wordfreq lacks."""
    try:
        return tuple(islice(frequent_words(language), count))
    except UserError:
        return ()
