"""What a study needs from a model's tokenizer. Imports transformers, so the site never imports this."""

from collections.abc import Iterable
from statistics import fmean

from generation.decoding.chat import default_system_prompt
from generation.decoding.model import ModelInfo
from generation.decoding.tokens import encode_prompt, lexicon_token_ids, words_hit
from generation.errors import UserError
from generation.inputs.frequency import commonest
from generation.inputs.prompts import write_prompt
from generation.models import LanguageModel, Study

COMMON_WORDS = 1000
FITTED_FIELDS = ("revision", "chat", "default_system_prompt", "lexicon_tokens", "common_words_hit", "source_coverage")


def fit_tokenizer(model: LanguageModel, info: ModelInfo, forms: set[str], sources: list[str]) -> None:
    """Fill in, without saving, the fields of `model` that depend on its tokenizer."""
    study, policy = model.study, model.study.lexicon_spec.tokens
    tokens = lexicon_token_ids(info.tokenizer, forms, policy)
    if not tokens:
        remedy = 'Set tokens = "pieces"' if policy == "whole" else "Check that it holds words, not only punctuation"
        raise UserError(f'The lexicon yields no tokens for the model "{model.name}". {remedy}.')
    try:
        model.default_system_prompt = default_system_prompt(info.tokenizer) if info.tokenizer.chat_template else ""
        for task in study.generation.tasks:
            prompt_tokens(study, info, task, max(sources, key=len), control=False)
    except UserError as error:
        raise UserError(f'The model "{model.name}" cannot be prompted. {error}') from error

    encodings = info.tokenizer(sources, add_special_tokens=False)["input_ids"]
    lexicon = set(tokens)
    model.source_coverage = fmean(token_coverage(encoding, lexicon) or 0 for encoding in encodings)
    model.common_words_hit = words_hit(info.tokenizer, _common_words(study.language, forms), tokens)
    model.lexicon_tokens, model.revision, model.chat = tokens, info.revision, bool(info.tokenizer.chat_template)


def prompt_tokens(study: Study, info: ModelInfo, task: str, source: str, *, control: bool) -> tuple[int, ...]:
    spec, chat = study.generation, bool(info.tokenizer.chat_template)
    text = write_prompt(spec, study.language, task, source, chat=chat, control=control)
    prompt = encode_prompt(info.tokenizer, text, spec.system_prompt)
    if info.context_length and len(prompt) + spec.max_new_tokens > info.context_length:
        raise UserError(
            f'The prompt for "{source[:40]}…" and its new tokens come to {len(prompt) + spec.max_new_tokens:,} '
            f"tokens, and the model takes {info.context_length:,}. Lower max_new_tokens, or set sources.max_words."
        )
    return prompt


def token_coverage(token_ids: list[int], lexicon: set[int]) -> float | None:
    return sum(token in lexicon for token in token_ids) / len(token_ids) if token_ids else None


def _common_words(language: str, forms: Iterable[str]) -> list[str]:
    """The language's commonest words that are not in the lexicon."""
    own = {form.lower() for form in forms}
    return [word for word in commonest(language, COMMON_WORDS) if word not in own]
