"""The files that generation contributes to an export."""

from collections.abc import Iterator, Sequence

from generation.models import Condition, GridCell, LanguageModel, Study, Text
from generation.presentation.figures import figure_files
from generation.presentation.formats import ExportFile, csv_file, jsonl_file, text_file, to_json
from generation.presentation.latex_tables import to_latex
from generation.presentation.names import NO_NAMES, Names
from generation.results.coverage import CoverageTable
from generation.results.plots import generation_plots
from generation.results.tables import printed_coverage, printed_example

CONDITION_COLUMNS = GridCell._fields
OUTPUT_FIELDS = (
    *("run", "text", "prompt_token_ids", "token_ids", "finish_reason", "token_coverage", "word_coverage"),
    *("entropies", "gates", "log_prob", "settings", "other_coverage", "fair_coverage"),
    *("pieces", "caused", "favourites", "favourite_pieces"),
)
COVERAGE_COLUMNS = (
    *CONDITION_COLUMNS,
    *("tau", "texts", "token_coverage", "token_shift", "token_shift_low", "token_shift_high"),
    *("word_coverage", "word_shift", "word_shift_low", "word_shift_high"),
    *("length", "cut_off", "identical", "gate_open", "perplexity", "best"),
    *("source_token_coverage", "source_word_coverage"),
    *("other_coverage", "other_shift", "other_shift_low", "other_shift_high"),
    *("fair_coverage", "fair_shift", "fair_shift_low", "fair_shift_high"),
)


def generation_files(study: Study, tables: Sequence[CoverageTable], names: Names = NO_NAMES) -> Iterator[ExportFile]:
    lexicon = study.lexicon
    yield jsonl_file("outputs.jsonl", _output_records(study))
    tokens = {model.name: model.lexicon_tokens for model in study.language_models.all()}
    yield text_file("lexicon_tokens.json", to_json(tokens))
    if others := {model.name: _other_tokens(model) for model in study.language_models.exclude(other_tokens={})}:
        yield text_file("edition_tokens.json", to_json(others))
    forms = ((entry, form, lexicon.scores.get(entry)) for entry in lexicon.entries for form in lexicon.forms[entry])
    yield csv_file("lexicon.csv", ("lemma", "form", "score"), forms)
    yield csv_file("coverage.csv", COVERAGE_COLUMNS, coverage_rows(tables))
    if tables:
        yield text_file("tables/coverage.tex", "\n".join(coverage_latex(table, names) for table in tables))
        yield text_file("tables/example.tex", to_latex(printed_example(study, names), "example"))
    yield from figure_files(generation_plots(study, tables))


def _other_tokens(model: LanguageModel) -> dict[str, list[int] | None]:
    return {policy: model.tokens_by(policy) for policy in (model.token_policy, *model.other_tokens)}


def coverage_latex(table: CoverageTable, names: Names) -> str:
    coverage, texts = printed_coverage(table, names)
    home = f"{table.model}-{table.task}"
    return to_latex(coverage, f"coverage-{home}") + to_latex(texts, f"texts-{home}")


def coverage_rows(tables: Sequence[CoverageTable]) -> Iterator[tuple]:
    no_shift = (None, None, None)
    for table in tables:
        for row in table.rows:
            tau = table.tau if row.condition.tau is None else row.condition.tau
            yield (
                *_names(row.condition),
                *(tau, row.texts, row.token_coverage, *(row.token_shift or no_shift)),
                *(row.word_coverage, *(row.word_shift or no_shift)),
                *(row.length, row.cut_off, row.identical, row.gate_open, row.perplexity, row.best),
                *(table.source_token_coverage, table.source_word_coverage),
                *(row.other_coverage, *(row.other_shift or no_shift)),
                *(row.fair_coverage, *(row.fair_shift or no_shift)),
            )


def _names(condition: Condition) -> tuple[str | None, ...]:
    return tuple(part or None for part in condition.cell)


def _output_records(study: Study) -> Iterator[dict[str, object]]:
    columns = [name if hasattr(Text, name) else f"trace__{name}" for name in OUTPUT_FIELDS]
    for condition in Condition.objects.filter(model__study=study).select_related("model"):
        names = dict(zip(CONDITION_COLUMNS, _names(condition), strict=True))
        texts = Text.objects.filter(system__condition=condition).order_by("source", "run")
        for source, *values in texts.values_list("source__text", *columns).iterator(500):
            yield {**names, "source": source, **dict(zip(OUTPUT_FIELDS, values, strict=True))}
