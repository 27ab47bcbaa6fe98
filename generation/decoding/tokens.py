"""Between text and token ids: prompts and lexicons."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from generation.decoding.chat import chat_turn
from generation.errors import UserError
from generation.inputs.facts import names_and_numbers
from generation.inputs.frequency import commonest
from generation.steering import Policy

COMMON_WORDS = 2000

# What may touch a word's first letter: apostrophes, opening quotes and brackets, and hyphens.
_MARKS = "'’‘\"“„«([-"
# After a straight apostrophe, tokenizers split these off as English endings, which are no part of the word.
_ENGLISH_ENDING = re.compile("'(s|t|re|ve|m|ll|d)", re.IGNORECASE)


def encode_prompt(tokenizer: PreTrainedTokenizerBase, text: str, system: str | None = None) -> tuple[int, ...]:
    """The prompt as a user's turn, if the model has a chat template. Special tokens in `text` stay text."""
    if not tokenizer.chat_template:
        if system:
            raise UserError("It has no chat template for a system prompt. Put that text in generation.prompts instead.")
        return tuple(tokenizer(text, split_special_tokens=True)["input_ids"])
    turn = chat_turn(tokenizer, text, system)
    parts = [turn]
    if any(str(token) in text for token in tokenizer.added_tokens_decoder.values() if token.special):
        parts = list(turn.rpartition(text.strip()))
    return tuple(
        token
        for i, part in enumerate(parts)
        for token in tokenizer(part, add_special_tokens=False, split_special_tokens=i == 1)["input_ids"]
    )


def decode_text(tokenizer: PreTrainedTokenizerBase, token_ids: Iterable[int]) -> str:
    return _storable(tokenizer.decode(list(token_ids), skip_special_tokens=True, clean_up_tokenization_spaces=False))


def token_pieces(tokenizer: PreTrainedTokenizerBase, token_ids: list[int]) -> list[str]:
    """The text that each token adds. A token that holds only part of a character adds none."""
    # The wrapper around a fast tokenizer takes many times as long as its work on two tokens.
    decode = partial((tokenizer.backend_tokenizer if tokenizer.is_fast else tokenizer).decode, skip_special_tokens=True)
    pieces, start, shown = [], 0, ""
    for end in range(1, len(token_ids) + 1):
        # The window starts a token early, because some tokenizers drop the space that opens a text.
        text = decode(token_ids[start:end])
        if text.endswith("\ufffd") and end < len(token_ids):
            pieces.append("")
            continue
        pieces.append(_storable(text[len(shown) :]))
        start, shown = end - 1, decode(token_ids[end - 1 : end])
    return pieces


def favourite_pieces(
    tokenizer: PreTrainedTokenizerBase, token_ids: list[int], favourites: list[int]
) -> list[str | None]:
    """The text that each step's favourite would have added, or None where it was chosen. An end token adds none."""
    return [
        token_pieces(tokenizer, [*token_ids[max(0, step - 1) : step], favourite])[-1] if favourite != token else None
        for step, (token, favourite) in enumerate(zip(token_ids, favourites, strict=False))
    ]


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd")  # PostgreSQL cannot store NUL


def lexicon_token_ids(
    tokenizer: PreTrainedTokenizerBase, forms: Iterable[str], policy: Policy, language: str = "en"
) -> list[int]:
    """The tokens of `forms` as they occur in text: with and without a capital, after a space, a mark or nothing."""
    forms = set(forms)
    spellings = list(_spellings(tokenizer, forms))
    if policy == "whole":
        spellings = [pieces for pieces in spellings if len(pieces) == 1]
    ids = {token for pieces in spellings for token in (pieces[:1] if policy == "first" else pieces)}
    if policy == "distinct":
        ids.difference_update(*_spellings(tokenizer, common_words(language, forms)))
    return sorted(ids)


def spared_token_ids(
    tokenizer: PreTrainedTokenizerBase, source: str = "", language: str = "en", protect: Iterable[str] = ()
) -> frozenset[int]:
    """The pieces of the words to `protect`. With a `source`, also all that the sparing variant spares for it."""
    words = {spelling for word in protect for spelling in (word, word.lower())} | names_and_numbers(source, language)
    pieces = frozenset(token for pieces in _spellings(tokenizer, words) for token in pieces)
    return pieces | _vocabulary(tokenizer).letterless if source else pieces


def common_words(language: str, forms: Iterable[str], count: int = COMMON_WORDS) -> list[str]:
    """The language's commonest words that are not among `forms`."""
    own = {form.casefold() for form in forms}
    return [word for word in commonest(language, count) if word not in own]


def words_hit(tokenizer: PreTrainedTokenizerBase, words: list[str], lexicon: Iterable[int]) -> list[str]:
    """Those of `words` that are written with one of the lexicon's tokens: within a text, or else opening it."""
    ids, openings = set(lexicon), [word.capitalize() for word in words]
    within, opening = _encode_all(tokenizer, [f" {word}" for word in words]), _encode_all(tokenizer, openings)
    return [
        capitalised if ids.isdisjoint(inner) else word
        for word, capitalised, inner, first in zip(words, openings, within, opening, strict=True)
        if not ids.isdisjoint(inner + first)
    ]


def _spellings(tokenizer: PreTrainedTokenizerBase, words: Iterable[str]) -> Iterator[list[int]]:
    """Each way in which one of the words is written, as its pieces."""
    cased = {spelling for word in words for spelling in (word, word[:1].upper() + word[1:])}
    wordlike, _, joining = _vocabulary(tokenizer)
    for encoding in _encode_in_context(tokenizer, cased, ["\n", *joining]):
        yield [token for token in encoding if token in wordlike]


def _encode_in_context(
    tokenizer: PreTrainedTokenizerBase, spellings: set[str], marks: list[str]
) -> Iterator[list[int]]:
    yield from _encode_all(tokenizer, [space + spelling for spelling in spellings for space in ("", " ")])
    words = [spelling for spelling in spellings if spelling[:1].isalnum()]
    for mark, alone in zip(marks, _encode_all(tokenizer, marks), strict=True):
        marked = [mark + word for word in words if not _ENGLISH_ENDING.match(mark + word)]
        for encoding in _encode_all(tokenizer, marked):
            # The mark's own tokens are dropped here, because the bytes of one would pass for those of a letter.
            yield encoding[len(alone) :] if encoding[: len(alone)] == alone else encoding


def _encode_all(tokenizer: PreTrainedTokenizerBase, texts: list[str]) -> Iterator[list[int]]:
    for start in range(0, len(texts), 10_000):
        batch = texts[start : start + 10_000]
        yield from tokenizer(batch, add_special_tokens=False, return_attention_mask=False)["input_ids"]


class _Vocabulary(NamedTuple):
    wordlike: frozenset[int]  # all but special tokens, bare white space and punctuation
    letterless: frozenset[int]  # special tokens too, since the end token is one
    # Only a mark that begins a token can change how a word is split. Any other leaves it as at the start of a line.
    joining_marks: list[str]


@lru_cache(maxsize=2)  # reading every token takes up to a second, and is needed for each source
def _vocabulary(tokenizer: PreTrainedTokenizerBase) -> _Vocabulary:
    special = {i for i, token in tokenizer.added_tokens_decoder.items() if token.special} | {*tokenizer.all_special_ids}
    ids = sorted(set(range(len(tokenizer))) - special)
    texts = dict(zip(ids, tokenizer.batch_decode([[i] for i in ids]), strict=True))
    wordlike = frozenset(i for i, text in texts.items() if _holds(text, "LMN"))
    letterless = frozenset(special).union(i for i, text in texts.items() if not _holds(text, "LM"))
    return _Vocabulary(wordlike, letterless, sorted({texts[i].lstrip()[0] for i in wordlike}.intersection(_MARKS)))


def _holds(text: str, categories: str) -> bool:
    # U+FFFD marks some bytes of a character, which is how many tokenizers spell accented letters.
    return "\ufffd" in text or any(unicodedata.category(char)[0] in categories for char in text)
