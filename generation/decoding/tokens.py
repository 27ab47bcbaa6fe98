"""Between text and token ids: prompts and lexicons."""

import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Literal

from transformers import PreTrainedTokenizerBase

Policy = Literal["pieces", "first", "whole"]

# Some chat templates print today's date, which would make a text depend on the day it was written.
TEMPLATE_DATE = date(2025, 1, 1)


def encode_prompt(tokenizer: PreTrainedTokenizerBase, text: str) -> tuple[int, ...]:
    """The prompt as a user's turn, if the model has a chat template. Special tokens in `text` stay text."""
    if not tokenizer.chat_template:
        return tuple(tokenizer(text, split_special_tokens=True)["input_ids"])
    turn = tokenizer.apply_chat_template(
        [{"role": "user", "content": text}],
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,
        strftime_now=TEMPLATE_DATE.strftime,
    )
    parts = [turn]
    if any(str(token) in text for token in tokenizer.added_tokens_decoder.values() if token.special):
        parts = turn.rpartition(text.strip())
    return tuple(
        token
        for i, part in enumerate(parts)
        for token in tokenizer(part, add_special_tokens=False, split_special_tokens=i == 1)["input_ids"]
    )


def decode_text(tokenizer: PreTrainedTokenizerBase, token_ids: Iterable[int]) -> str:
    text = tokenizer.decode(list(token_ids), skip_special_tokens=True, clean_up_tokenization_spaces=False)
    return text.replace("\0", "\ufffd")  # PostgreSQL cannot store NUL


def token_pieces(tokenizer: PreTrainedTokenizerBase, token_ids: list[int]) -> list[str]:
    """The text that each token adds. A token that holds only part of a character adds none."""
    pieces, start, shown = [], 0, ""
    for end in range(1, len(token_ids) + 1):
        # The window starts a token early, because some tokenizers drop the space that opens a text.
        text = decode_text(tokenizer, token_ids[start:end])
        if text.endswith("\ufffd") and end < len(token_ids):
            pieces.append("")
            continue
        pieces.append(text[len(shown) :])
        start, shown = end - 1, decode_text(tokenizer, token_ids[end - 1 : end])
    return pieces


def lexicon_token_ids(tokenizer: PreTrainedTokenizerBase, forms: Iterable[str], policy: Policy) -> list[int]:
    """The tokens of `forms` as they occur in text: with and without a leading space and a capital."""
    spellings = {
        space + spelling for form in forms for spelling in (form, form[:1].upper() + form[1:]) for space in ("", " ")
    }
    wordlike = _wordlike_tokens(tokenizer)
    ids: set[int] = set()
    for encoding in _encode_all(tokenizer, list(spellings)):
        pieces = [token for token in encoding if token in wordlike]
        if policy == "pieces" or len(pieces) == 1:
            ids.update(pieces)
        elif policy == "first":
            ids.update(pieces[:1])
    return sorted(ids)


def words_hit(tokenizer: PreTrainedTokenizerBase, words: list[str], lexicon: Iterable[int]) -> list[str]:
    """Those of `words` that are written with one of the lexicon's tokens: within a text, or else opening it."""
    ids, openings = set(lexicon), [word.capitalize() for word in words]
    within, opening = _encode_all(tokenizer, [f" {word}" for word in words]), _encode_all(tokenizer, openings)
    return [
        capitalised if ids.isdisjoint(inner) else word
        for word, capitalised, inner, first in zip(words, openings, within, opening, strict=True)
        if not ids.isdisjoint(inner + first)
    ]


def _encode_all(tokenizer: PreTrainedTokenizerBase, texts: list[str]) -> Iterator[list[int]]:
    for start in range(0, len(texts), 10_000):
        batch = texts[start : start + 10_000]
        yield from tokenizer(batch, add_special_tokens=False, return_attention_mask=False)["input_ids"]


def _wordlike_tokens(tokenizer: PreTrainedTokenizerBase) -> set[int]:
    """Every token but the special ones, bare white space and punctuation."""
    special = {i for i, token in tokenizer.added_tokens_decoder.items() if token.special}
    ids = sorted(set(range(len(tokenizer))) - special - set(tokenizer.all_special_ids))
    texts = tokenizer.batch_decode([[i] for i in ids])
    return {i for i, text in zip(ids, texts, strict=True) if _is_wordlike(text)}


def _is_wordlike(text: str) -> bool:
    # U+FFFD marks some bytes of a character, which is how many tokenizers spell accented letters.
    return "\ufffd" in text or any(unicodedata.category(char)[0] in "LMN" for char in text)
