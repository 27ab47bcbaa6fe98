"""The automatic scores as tables for people, and as files."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from generation.presentation.figures import figure_files
from generation.presentation.formats import ExportFile, csv_file, text_file
from generation.presentation.latex_tables import to_latex
from generation.presentation.paths import without_folders
from generation.presentation.tables import Cell, Table, number, percent, with_interval
from generation.results.coverage import Shift
from generation.results.tables import FAIR_NOTE, shift_text
from generation.results.tradeoff import Panel, Point
from generation.results.tradeoff_plot import tradeoff_plots
from generation.scoring.flags import FLAGS, LABELS
from generation.scoring.scores import DRIFTED_BELOW, Scored

AUTOMATIC = "These scores are automatic: they help to choose what people should rate, and give no verdict."
SCORE_COLUMNS = (
    *("source", "system", "text", "meaning", "word_frequency", "flags", "source_number", "run", "group"),
    *("word_coverage", "words", "copied", "numbers_lost", "numbers_invented", "encoder", "revision"),
    *("other_coverage", "fair_coverage"),
)


def tradeoff_table(panel: Panel) -> Table:
    meaning, header = panel.meaning_name, ["System", "Advice"] if panel.steered else ["System"]
    table = Table(_titled("Trade-off", panel), header.copy(), labels=len(header))
    table.caption = f"{_titled('What each system gains in vocabulary and loses in meaning', panel)}."
    table.header += [f"{panel.vocabulary_name} [95%]", "Shift [95%]", f"{meaning} [95%]", "Change [95%]", "Drifted %"]
    for point in panel.points:
        labels = [Cell(point.author.label), _advice(panel, point)][: table.labels]
        vocabulary = _estimate(point.vocabulary), shift_text(point.vocabulary_shift)
        table.add(
            *labels, *vocabulary, _estimate(point.meaning), shift_text(point.meaning_shift), percent(point.drifted)
        )
    table.notes = [
        f"{AUTOMATIC} {meaning}: the cosine between a text and its source. Shift and Change: from the baseline. "
        f"Intervals are by bootstrap over sources. Drifted: a paraphrase with a cosine under {DRIFTED_BELOW}."
    ]
    if panel.has_lexicon:
        table.notes.append(FAIR_NOTE)
    return table


def describe_point(panel: Panel, point: Point) -> str:
    """For choosing what people rate."""
    shifts = {panel.vocabulary_name: point.vocabulary_shift, panel.meaning_name: point.meaning_shift}
    figures = ", ".join(f"{name.lower()} {number(shift.mean, 2, '+')}" for name, shift in shifts.items() if shift)
    return ": ".join(filter(None, [_advice(panel, point).text, figures]))


def _advice(panel: Panel, point: Point) -> Cell:
    if point.author.role != "steered":
        return Cell({"control": "a control", "imported": "made elsewhere"}.get(point.author.role, ""))
    if spoiled := panel.spoiled_by(point):
        return Cell(f"{percent(spoiled.flagged)}% flagged" if spoiled is point else "the baseline is flagged")
    if not panel.has_effect(point):
        return Cell("no clear effect")
    if rival := panel.beaten_by(point):
        return Cell(f"beaten by {rival.author.label}")
    if reservation := panel.reservation(point):
        return Cell(f"unbeaten, but {reservation}")
    return Cell("worth paying for", tone="preserved") if point.meaning else Cell("has an effect")


def scores_table(panel: Panel) -> Table:
    header = ["System", "Texts", "Words", "Word frequency", "Copied %", "Lost a number %", "Invented one %"]
    flags = [flag for flag in FLAGS if any(point.flags[flag] for point in panel.points)]
    table = Table(_titled("Automatic scores and flags", panel), header + [LABELS[flag].capitalize() for flag in flags])
    for point in panel.points:
        counts, scores = point.flags, [text.score for text in point.texts]
        lost, invented = fmean(bool(s.numbers_lost) for s in scores), fmean(bool(s.numbers_invented) for s in scores)
        table.add(
            point.author.label,
            *(f"{len(scores):,}", number(point.mean("words"), 1), number(point.mean("word_frequency"))),
            percent(point.mean("copied")),
            *(percent(None if point.author.system.continues else share) for share in (lost, invented)),
            *(f"{counts[flag]:,}" for flag in flags),
        )
    table.notes = [
        "Word frequency: the content words' mean Zipf value; higher is commoner. Copied: pairs of neighbouring words "
        "that the source has too. A copy keeps its meaning perfectly and simplifies nothing. "
        + ("The last columns count the texts with each flag that occurs." if flags else "No text has a flag.")
    ]
    return table


def score_files(scored: Sequence[Scored], panels: Sequence[Panel]) -> Iterator[ExportFile]:
    yield csv_file("scores.csv", SCORE_COLUMNS, map(_score_row, scored))
    if panels:
        latex = (
            to_latex(table(panel), f"{label}-{number}")
            for number, panel in enumerate(panels, 1)
            for label, table in (("trade-off", tradeoff_table), ("scores", scores_table))
        )
        yield text_file("tables/scores.tex", "\n".join(latex))
    yield from figure_files(tradeoff_plots(panels))


def _score_row(scored: Scored) -> tuple:
    author, text, score = scored
    return (
        *(text.source.text, author.name, text.text, score.meaning, score.word_frequency, " ".join(scored.flags)),
        *(text.source.number, text.run, author.group, text.word_coverage, score.words, score.copied),
        *(
            " ".join(score.numbers_lost),
            " ".join(score.numbers_invented),
            without_folders(score.encoder),
            score.revision,
        ),
        *(text.other_coverage, text.fair_coverage),
    )


def _titled(title: str, panel: Panel) -> str:
    return f"{title}: {panel.title}" if panel.title else title


def _estimate(estimate: Shift | None) -> str:
    return with_interval(*(number(value) for value in estimate)) if estimate else number(None)
