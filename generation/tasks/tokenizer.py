"""What a study needs from a model's tokenizer. Imports transformers, so the site never imports this."""

from statistics import fmean

from generation.decoding.chat import default_system_prompt
from generation.decoding.model import ModelInfo
from generation.decoding.tokens import common_words, encode_prompt, lexicon_token_ids, words_hit
from generation.errors import UserError
from generation.inputs.prompts import write_prompt
from generation.models import LanguageModel, Study
from generation.spec import WritingTask
from generation.steering import Policy

LISTED_WORDS = 1000  # of the commonest, which are looked at for sharing a token with the lexicon
FITTED_FIELDS = (
    *("revision", "chat", "default_system_prompt"),
    *("lexicon_tokens", "token_policy", "common_words_hit", "source_coverage"),
)


def fit_tokenizer(model: LanguageModel, info: ModelInfo, forms: set[str], sources: list[str]) -> None:
    """Fill in, without saving, the fields of `model` that depend on its tokenizer."""
    study, model.token_policy = model.study, model.study.lexicon_spec.tokens
    tokens, model.common_words_hit = choose_tokens(model, info, forms, study.lexicon_spec.tokens)
    try:
        model.default_system_prompt = default_system_prompt(info.tokenizer) if info.tokenizer.chat_template else ""
        for task in study.generation.tasks:
            prompt_tokens(study, info, task, max(sources, key=len), control=False)
    except UserError as error:
        raise UserError(f'The model "{model.name}" cannot be prompted. {error}') from error

    encodings = info.tokenizer(sources, add_special_tokens=False)["input_ids"]
    lexicon = set(tokens)
    model.source_coverage = fmean(token_coverage(encoding, lexicon) or 0 for encoding in encodings)
    model.lexicon_tokens, model.revision, model.chat = tokens, info.revision, bool(info.tokenizer.chat_template)


def choose_tokens(
    model: LanguageModel, info: ModelInfo, forms: set[str], policy: Policy
) -> tuple[list[int], list[str]]:
    """The lexicon's tokens, and the common words outside it that have one of them."""
    language = model.study.language
    if not (tokens := lexicon_token_ids(info.tokenizer, forms, policy, language)):
        remedy = "Check that it holds words, not only punctuation" if policy == "pieces" else 'Set tokens = "pieces"'
        raise UserError(f'The lexicon yields no tokens for the model "{model.name}". {remedy}.')
    return tokens, words_hit(info.tokenizer, common_words(language, forms, LISTED_WORDS), tokens)


def prompt_tokens(study: Study, info: ModelInfo, task: WritingTask, source: str, *, control: bool) -> tuple[int, ...]:
    spec, chat = study.generation, bool(info.tokenizer.chat_template)
    text = write_prompt(spec, task, source, chat=chat, control=control)
    prompt = encode_prompt(info.tokenizer, text, spec.system_prompt)
    if info.context_length and len(prompt) + spec.max_new_tokens > info.context_length:
        raise UserError(
            f'The prompt for "{source[:40]}…" and its new tokens come to {len(prompt) + spec.max_new_tokens:,} '
            f"tokens, and the model takes {info.context_length:,}. Lower max_new_tokens, or set sources.max_words."
        )
    return prompt


def token_coverage(token_ids: list[int], lexicon: set[int]) -> float | None:
    return sum(token in lexicon for token in token_ids) / len(token_ids) if token_ids else None
