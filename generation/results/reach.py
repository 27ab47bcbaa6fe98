"""How many of the baseline's unwanted words steering cannot reach, because the model was sure of them."""

from collections.abc import Iterator
from itertools import groupby

from generation.inputs.facts import names_and_numbers
from generation.inputs.word_count import find_words
from generation.inputs.words import WordMatcher
from generation.models import Condition, Study, Text
from generation.presentation.names import Names
from generation.presentation.tables import percent
from generation.results.traced_words import TracedWord, trace_words

MOST_TEXTS = 500  # of each baseline


def describe_reach(study: Study, names: Names) -> Iterator[str]:
    """A sentence for each baseline that has texts, and each tau that it is steered with."""
    conditions = Condition.objects.filter(model__study=study).select_related("model").defer("model__lexicon_tokens")
    matcher, cells = WordMatcher(study.lexicon.all_forms), conditions.order_by("model", "task", "decoding", "variant")
    what = "jargon words" if study.direction == "against" else "words outside the lexicon"
    for (model, task, decoding), (baseline, *others) in groupby(cells, lambda own: (own.model, own.task, own.decoding)):
        taus = {model.tau if own.tau is None else own.tau for own in others if own.is_gated and own.knows_tau}
        words = list(_unwanted_words(baseline, matcher, study))
        for tau in sorted(taus) if words else ():
            sure = sum(word.entropy <= tau for word in words)
            yield (
                f"{names.home(model.name, task)}, {decoding}: {sure:,} of the baseline's {len(words):,} {what} "
                f"({percent(sure / len(words))}%) were written below τ = {tau:.2f}."
            )


def _unwanted_words(baseline: Condition, matcher: WordMatcher, study: Study) -> Iterator[TracedWord]:
    """Not the source's names and numbers, which are meant to stay."""
    texts = Text.objects.filter(system__condition=baseline, trace__isnull=False).select_related("source", "trace")
    for text in texts.defer("trace__prompt_token_ids", "trace__settings").order_by("run", "source")[:MOST_TEXTS]:
        facts, hits = names_and_numbers(text.source.text, study.language), dict(matcher.hits(text.text))
        for word in trace_words(text.trace, study.language, text.text):
            parts = find_words(text.text[word.start : word.end])
            if any(part not in facts and hits.get(part) == (study.direction == "against") for part in parts):
                yield word
