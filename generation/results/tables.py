"""The automatic evaluation as tables for people."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import F
from django.db.models.functions import Length

from generation.inputs.words import WordMatcher, coverage_warning
from generation.models import Condition, LanguageModel, Source, Study, Text
from generation.presentation.names import NO_NAMES, Names
from generation.presentation.tables import Cell, Table, number, percent, plural, with_interval
from generation.results.coverage import CoverageTable, Shift
from generation.tasks.calibration import baseline_traces

LISTED = 25
COVERAGE_NOTE = (
    "Tokens and Words: the share in the lexicon, with each decoding's largest move marked, whatever it costs in "
    "meaning. Shift: from the baseline, with a bootstrap interval over sources. Other: words, without the source's "
    "names and numbers."
)
FAIR_NOTE = (
    "Fair coverage leaves out the source's names and numbers, and spreads the unwanted words over no more words than "
    "the source has. So neither dropping facts nor padding improves it."
)
TEXTS_NOTE = (
    "Length: in tokens. Cut: stopped at the length limit. Same: identical to the baseline. Open: steps with the gate "
    "more than half open. PPL: perplexity under the unsteered model."
)


def coverage_table(table: CoverageTable, names: Names = NO_NAMES) -> Table:
    header = [
        "Decoding",
        "Condition",
        "Tokens",
        "Token shift [95%]",
        "Words",
        "Word shift [95%]",
        "Other",
        "Length",
        "Cut %",
        "Same %",
        "Open %",
        "PPL",
    ]
    home = f"{names.home(table.model, table.task)} (τ = {number(table.tau)})"
    shown = Table(f"Coverage: {home}", header, labels=2)
    shown.add(
        _decoding(""),
        "source text",
        number(table.source_token_coverage, 3),
        "",
        number(table.source_word_coverage, 3),
        *[""] * 7,
    )
    for row in table.rows:
        shown.add(
            _decoding(row.condition.decoding),
            condition_label(row.condition, names),
            Cell(number(row.token_coverage, 3), strong=row.best),
            shift_text(row.token_shift),
            number(row.word_coverage, 3),
            shift_text(row.word_shift),
            number(row.other_coverage, 3),
            number(row.length, 1),
            percent(row.cut_off),
            percent(row.identical),
            percent(row.gate_open),
            number(row.perplexity),
        )
    shown.notes = [COVERAGE_NOTE, TEXTS_NOTE]
    if own := {row.condition.strength: row.condition.tau for row in table.rows if row.condition.tau is not None}:
        shown.notes.append(f"With their own τ: {', '.join(f'{name} {tau:g}' for name, tau in own.items())}.")
    shown.notes += table.editions
    if any(map(table.lacks_texts, table.rows)):
        shown.notes.insert(0, "Interim: some texts are not written yet, and short ones finish first.")
    return shown


def printed_coverage(table: CoverageTable, names: Names) -> tuple[Table, Table]:
    """Too wide for a page, so in two: the coverage, and what else the texts are like."""
    whole = coverage_table(table, names)
    split = whole.header.index("Length")
    coverage, texts = whole.with_columns(range(split)), whole.with_columns([0, 1, *range(split, len(whole.header))])
    whose = f"{names.home(table.model, table.task)} (τ = {number(table.tau)}), over {plural(table.sources, 'source')}"
    coverage.caption, texts.caption = f"Lexicon coverage for {whose}.", f"The generated texts for {whose}."
    coverage.notes = [note for note in whole.notes if note != TEXTS_NOTE]
    texts.notes = [note for note in whole.notes if note != COVERAGE_NOTE]
    del texts.rows[0]  # the source text
    return coverage, texts


def condition_label(condition: Condition, names: Names) -> str:
    return names.conditions.get(condition.id, condition.label)


def full_label(condition: Condition, names: Names) -> str:
    home = names.home(condition.model.name, condition.task)
    return f"{home}, {condition.decoding}, {condition_label(condition, names)}"


def _decoding(name: str) -> Cell:
    return Cell(name, groups=(("Decoding", name),))


def shift_text(shift: Shift | None) -> str:
    return with_interval(*(number(value, 3, "+") for value in shift)) if shift else ""


def lexicon_table(study: Study) -> Table:
    lexicon, spec = study.lexicon, study.lexicon_spec
    table = Table("Lexicon", ["Model", "Lemmas", "Forms", "Tokens", "Common words also hit"])
    for model in study.language_models.all():
        others = {policy: own["common_words_hit"] for policy, own in model.other_tokens.items()}
        for policy, hit in {model.token_policy: model.common_words_hit, **others}.items():
            which, tokens = f' (tokens = "{policy}")' if others else "", model.tokens_by(policy)
            counts = [f"{len(own):,}" for own in (tokens, hit)] if tokens else ["not opened yet"] * 2
            name = Names(study.display_names).of("model", model.name)
            table.add(name + which, f"{len(lexicon.entries):,}", f"{len(lexicon.all_forms):,}", *counts)
            if hit:
                remedy = ' With tokens = "distinct" there are fewer.' if policy == "pieces" and not others else ""
                table.notes.append(
                    f"With {model.name}{which}, these common words are not in the lexicon but share a token with it: "
                    f"{_some(hit)}.{remedy}"
                )
        if hits := _commonest_hits(model):
            table.notes.append(f"In the baseline texts of {model.name}, the commonest lexicon tokens are: {hits}.")
    if warning := coverage_warning(study.sources.values_list("word_coverage", flat=True), study.generation.direction):
        table.notes.insert(0, f"Warning: {warning}.")
    if (spec.inflect or spec.forms) and (bare := lexicon.uninflected):
        table.notes.append(f"{len(bare):,} lemmas found no other forms: {_some(bare)}.")
    return table


def _commonest_hits(model: LanguageModel) -> str:
    lexicon = set(model.lexicon_tokens or [])
    baselines = baseline_traces(model).order_by("text__run", "text__source")
    hits = Counter(
        piece.strip()
        for tokens, pieces in baselines.values_list("token_ids", "pieces")[:500]
        for token, piece in zip(tokens, pieces, strict=True)
        if token in lexicon and piece.strip()
    )
    return ", ".join(f"{piece} ({percent(count / hits.total())}%)" for piece, count in hits.most_common(10))


def _some(words: Sequence[str]) -> str:
    return ", ".join(words[:LISTED]) + (f" and {len(words) - LISTED:,} more" if len(words) > LISTED else "")


def generated_for(source: Source, run: int = 1) -> list[tuple[Condition, Text]]:
    conditions = Condition.objects.filter(model__study=source.study_id).select_related("model", "system")
    conditions = conditions.defer("model__lexicon_tokens", "model__common_words_hit")
    texts = {text.system_id: text for text in source.texts.filter(run=run).select_related("trace")}
    ordered = conditions.order_by("model", "-task", "decoding", "id")
    return [(condition, texts[condition.system.pk]) for condition in ordered if condition.system.pk in texts]


def example_table(source: Source, names: Names = NO_NAMES) -> Table:
    """The paper's Table 6: one source across all conditions."""
    words = WordMatcher(source.study.lexicon.all_forms)

    def marked(text: str) -> Cell:
        spans = tuple((span.text, span.in_lexicon) for span in words.spans(text))
        return Cell("".join(f"[{piece}]" if in_lexicon else piece for piece, in_lexicon in spans), spans=spans)

    table = Table(
        f"Source {source.number} in every condition", ["Condition", "Text", "Word coverage"], labels=2, prose=1
    )
    table.add("source text", marked(source.text), number(source.word_coverage, 3))
    for condition, output in generated_for(source):
        label = condition_label(condition, names)
        groups = (*names.groups(condition.model.name, condition.task), ("Decoding", condition.decoding))
        name = Cell(", ".join([*(name for _, name in groups), label]), groups=groups, short=label)
        table.add(name, marked(output.text), number(output.word_coverage, 3))
    table.notes = ["The lexicon's words stand in square brackets."]
    return table


def printed_example(study: Study, names: Names) -> Table:
    """By default the source with most room to move. Choosing by the outputs would be picking the best result."""
    if source := study.sources.filter(number=study.example_source or 0).first():
        how = "The authors chose it by hand, so it need not be typical."
    else:
        towards = study.generation.direction == "towards"
        coverage = F("word_coverage").asc if towards else F("word_coverage").desc
        source = study.sources.order_by(Length("left_out"), coverage(nulls_last=True), "number")[0]
        kept = " that was not left out" if study.sources.exclude(left_out="").exists() else ""
        how = (
            f"It was chosen by a rule that ignores the outputs: it is the source{kept} with the "
            f"{'lowest' if towards else 'highest'} word coverage, and so with most room to move."
        )
    caption = (
        f"An example: source {source.number} of {study.sources.count():,} in every condition, from the first run. "
        f"{how} The lexicon's words are in bold, and word coverage is their share of a text's words."
    )
    return replace(example_table(source, names), caption=caption, notes=[])


def steps_table(source: Source) -> Table:
    table = Table(f"Source {source.number}, step by step", ["Condition", "Token", "Entropy", "Gate"], labels=2)
    for condition, text in generated_for(source):
        for i, (piece, entropy, gate) in enumerate(steps(text.trace.pieces, text.trace.entropies, text.trace.gates)):
            table.add("" if i else full_label(condition, NO_NAMES), piece, number(entropy), number(gate))
    return table


def steps(pieces: list[str], entropies: list[float], gates: list[float]) -> list[tuple[str, float, float]]:
    """Each token with its entropy and gate. A text that ended by itself has a last step without a token."""
    shown = [piece.replace("\n", "↵") for piece in pieces]
    return list(zip([*shown, "(end)"], entropies, gates, strict=False))
