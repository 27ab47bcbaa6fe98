"""How a study's texts were made, as the sentences of a methods paragraph."""

from collections.abc import Iterator, Sequence

from generation.inputs.prompts import write_prompt
from generation.models import PROMPT_CONTROL, LanguageModel, Study
from generation.presentation.names import NO_NAMES, Names
from generation.presentation.paths import without_folders
from generation.presentation.tables import number, percent, plural
from generation.results.coverage import CoverageTable, describe_editions
from generation.results.tables import FAIR_NOTE, condition_label
from generation.scoring.scores import describe_encoder
from generation.spec import MAX_TAU
from generation.steering import SPARING

POLICIES = {
    "pieces": "Every token of every form was steered",
    "distinct": "Every token of every form was steered, unless a common word outside the lexicon has it too",
    "first": "The first token of every form was steered",
    "whole": "Only forms that are a single token were steered",
}
CONTROLS = {"ungated": "each setting with the gate held open", PROMPT_CONTROL: "a prompt that asks for the vocabulary"}


def describe_generation(study: Study, tables: Sequence[CoverageTable], names: Names = NO_NAMES) -> list[str]:
    """Paragraphs. What only the researcher knows stands in square brackets."""
    steering = " ".join([*_steering(study, names), *_lexicon(study), FAIR_NOTE])
    return [steering, *_prompts(study, names), *_coverage(tables, names)]


def describe_scores(study: Study) -> Iterator[str]:
    if encoder := describe_encoder(study):
        yield (
            "As an automatic score of meaning, which entered no verdict, we took the cosine between each text and its "
            f"source under {encoder}, with mean pooling."
        )


def _steering(study: Study, names: Names) -> Iterator[str]:
    spec, models = study.generation, " and ".join(_model(model, names) for model in study.language_models.all())
    yield (
        f"We steered {models} {spec.direction} a lexicon with Uncertainty-Gated Lexical Decoding (Papucci et al.), "
        f"on {study.sources.count():,} source texts in the language {study.language} [origin]."
    )
    if study.language_models.filter(tau_measured=True).exists():
        limit = f", but at most {spec.tau_max:g}" if spec.tau_max < MAX_TAU else ""
        yield f"A measured tau is the entropy that {percent(spec.tau_share)}% of the baseline's steps exceeded{limit}."
    symbol = "alpha" if spec.direction == "towards" else "lambda"
    strengths = []
    for name in spec.strengths:
        (intensity, s), tau = spec.strength_parameters(name), spec.own_tau(name)
        own_tau = "" if tau is None else f", with its own tau = {tau:g}"
        strengths.append(f"{name} ({symbol} = {intensity:g}, s = {s:g}{own_tau})")
    variants = [f"{name} (K = {spec.top_k})" if name == "topk" else name for name in spec.variants]
    tasks = ", ".join(names.of("task", task) for task in spec.tasks)
    yield f"Tasks: {tasks}. Variants: {', '.join(variants)}. Strengths: {', '.join(strengths)}."
    if SPARING in spec.variants:
        yield (
            "The sparing variant is ugldstudy's, and not Papucci et al.'s. It re-normalises over the lexicon's tokens "
            "and the end token, all tokens without a letter, and the pieces of the source's names and numbers."
        )
    if spec.controls:
        yield f"Controls: {'; '.join(CONTROLS[name] for name in spec.controls)}."
    shared = ", with random numbers shared between conditions" if spec.paired_sampling else ""
    runs = f"{plural(spec.runs, 'run')} of each source"
    nucleus = f"nucleus (top-p {spec.top_p:g}, temperature {spec.temperature:g}, {runs}, seed {study.seed}{shared})"
    decoding = " and ".join(nucleus if name == "nucleus" else name for name in spec.decoding)
    yield f"Decoding: {decoding}, up to {spec.max_new_tokens} new tokens."


def _model(model: LanguageModel, names: Names) -> str:
    tau = "[not measured yet]" if model.tau is None else f"{model.tau:.3f}"
    if model.tau is not None and model.tau_measured:
        tau += ", measured"
    revision = model.revision or "[not opened yet]"
    return f"{names.of('model', model.name)} ({without_folders(model.location)}, revision {revision}, tau = {tau})"


def _lexicon(study: Study) -> Iterator[str]:
    spec, lexicon = study.lexicon_spec, study.lexicon
    origin = "came from a word list [origin]"
    if spec.expert:
        origin = "were the top terms by contrastive TF-IDF between an expert and a lay corpus [origin]"
    elif spec.frequent:
        origin = "were the language's commonest words in wordfreq"
    yield f"The lexicon's {len(lexicon.entries):,} entries {origin}."
    if spec.keep:
        rules = (f"{name} among ({', '.join(values)})" for name, values in spec.keep.items())
        yield f"We kept the rows with {' and '.join(rules)}."
    if spec.exclude_frequent:
        yield f"The language's {spec.exclude_frequent:,} commonest words were left out."
    if spec.exclude:
        yield f"We left out {plural(len(spec.exclude), 'listed word')}."
    tables = list(filter(None, [lexicon.inflected_by, "a table of forms" if spec.forms else ""]))
    inflected = f", by {' and '.join(tables)}" if tables else ""
    yield f"The entries had {len(lexicon.all_forms):,} forms{inflected}."
    yield f"{POLICIES[spec.tokens]}."
    if protect := study.generation.protect:
        yield f"In an addition to UGLD, steering never pushed away these words: {', '.join(protect)}."
    if editions := describe_editions(study):
        yield from editions
        yield "Token coverage counts the tokens with which each model's first texts were written."


def _prompts(study: Study, names: Names) -> Iterator[str]:
    spec = study.generation
    for model in study.language_models.exclude(chat=None):
        name = names.of("model", model.name)
        if system := spec.system_prompt or model.default_system_prompt:
            whose = "" if spec.system_prompt else ", its chat template's own"
            yield f"The system prompt for {name}{whose}: {_quoted(system)}"
        elif model.chat:
            yield f"We gave {name} no system prompt."
        for task in spec.tasks:
            for control in [False, True] if PROMPT_CONTROL in spec.controls else [False]:
                prompt = write_prompt(spec, task, "{source}", chat=bool(model.chat), control=control)
                how = ", in its chat template" if model.chat else ""
                if control:
                    how += ", for the control"
                yield f"The prompt for {names.home(model.name, task)}{how}: {_quoted(prompt)}"


def _quoted(prompt: str) -> str:
    return f"“{' / '.join(filter(None, prompt.splitlines()))}”"


def _coverage(tables: Sequence[CoverageTable], names: Names) -> Iterator[str]:
    for table in tables:
        for baseline in (row for row in table.rows if row.condition.is_baseline):
            decoding = baseline.condition.decoding
            rows = [row for row in table.rows if row.condition.decoding == decoding]
            figures = ", ".join(f"{condition_label(r.condition, names)} {number(r.token_coverage, 3)}" for r in rows)
            shares = sorted(row.cut_off for row in rows)
            cut = " to ".join(dict.fromkeys(f"{percent(share, 1)}%" for share in (shares[0], shares[-1])))
            interim = " (INTERIM)" if any(map(table.lacks_texts, rows)) else ""
            yield (
                f"Token coverage for {names.home(table.model, table.task)}, {decoding}{interim}: {figures}. "
                f"Of each condition's texts, {cut} were cut off at the length limit."
            )
