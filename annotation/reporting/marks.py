"""A report's marked words: as tables, sentences and files."""

from collections.abc import Iterator
from typing import Any

from annotation.analysis.marks import MarkedComparison, key_of
from annotation.analysis.report import Report
from annotation.questions.base import Labeller, sides_header
from annotation.result import Result
from annotation.stats.marks import CALIPER, WordAgreement
from generation.presentation.tables import Table, listed, number, percent, plural, with_interval

MARK_COLUMNS = ("comparison", "pair", "annotator", "system", "question", "start", "end", "marked")
WORD_COLUMNS = ("comparison", "pair", "system", "start", "end", "word", "tokens", "entropy", "steered", "displaced")
MATCHING = (
    "A word counts as steered if, for one of its tokens, the chance that steering caused it, 1 − p/p′, is over a half; "
    "in greedy decoding, if the unsteered model preferred another token. Each is matched, with replacement, with the "
    f"unsteered word of the same text that is nearest in entropy, within {CALIPER:g} nats and alike in being one token "
    "or several. The shares of marked words are compared within texts, with a 95% interval that allows for texts and "
    "raters."
)


def marked_results(report: Report) -> list[tuple[Result, MarkedComparison]]:
    return [(r, marks) for r in report.results if (marks := report.marks.get((r.name, r.question)))]


def marks_tables(report: Report, label: Labeller) -> dict[str, Table]:
    found = marked_results(report)
    sides = sides_header([report.shown(result) for result, _ in found])
    rates = Table("Marks per hundred words", ["Comparison", *sides])
    rates.notes = [describe_agreement(own) for own in report.mark_agreement.values() if own.texts]
    header = ["Comparison", "Steered words", "Matched", "Steered %", "Matches %", "Difference"]
    steering = Table("Marks on steered words", header, notes=[f"The share of each that raters marked. {MATCHING}"])
    displaced = Table("What steering displaced", ["Comparison", "Wanted", "Steering gave", "Marked"], labels=3)
    displaced.notes = ["Wanted: what the unsteered model liked best. Marked: of the times that a rater read the other."]
    for result, marks in found:
        rates.add(label(result), number(marks.candidate_per_hundred, 1), number(marks.reference_per_hundred, 1))
        if (effect := marks.effect) and effect.texts:
            counts = f"{effect.steered_words:,}", f"{effect.matched_words:,}"
            change = with_interval(*(percent(value, 1, "+") for value in effect.difference))
            steering.add(
                label(result), *counts, percent(effect.steered_share, 1), percent(effect.matched_share, 1), change
            )
        for word, given, marked, seen in marks.displaced:
            displaced.add(label(result), word, ", ".join(given), f"{marked:,} of {seen:,}")
    return {"marks": rates, "steered-marks": steering, "displaced": displaced}


def describe_marked(report: Report, result: Result) -> str:
    """Empty for a result of another kind."""
    if not (marks := report.marks.get((result.name, result.question))):
        return ""
    worst = [f"“{entry.word}”" for entry in marks.displaced[:3]]
    costly = f"What cost most was displacing {listed(worst)}." if worst else ""
    return " ".join(filter(None, [marks.describe_rates(*report.shown(result).sides), marks.headline, costly]))


def describe_agreement(found: WordAgreement | None) -> str:
    if not (found and found.texts):
        return ""
    figures = f"Krippendorff's α = {number(found.alpha)} and pairwise F1 = {number(found.f1)}"
    return f"On which words to mark, {figures}, over {found.words:,} words of {plural(found.texts, 'text')}."


def describe_marks(report: Report) -> Iterator[str]:
    """For the methods text."""
    found = marked_results(report)
    yield from (describe_agreement(own) for own in report.mark_agreement.values() if own.texts)
    if any(marks.effect for _, marks in found):
        yield MATCHING
    for result, marks in found:
        yield f"For {report.labels[result.name].text}: {describe_marked(report, result)} {marks.grounds}".strip()


def marks_sheets(report: Report) -> dict[str, list[Any]]:
    """The counted marks, and each word of the texts that they are about."""
    ratings = [rating for rating in report.ratings if rating.question in report.mark_agreement]
    if not report.mark_agreement:
        return {}
    marks = [
        (r.comparison, r.pair, r.annotator, r.system, r.question, start, end, report.texts[key_of(r)].text[start:end])
        for r in ratings
        for start, end in r.marks
    ]
    words = []
    for key in dict.fromkeys(map(key_of, ratings)):
        text = report.texts[key]
        for place, (start, end) in enumerate(text.places):
            own = text.traced[place] if text.traced else None
            figures = (len(own.tokens), own.entropy, own.steered, own.displaced) if own else (None,) * 4
            words.append((*key, start, end, text.text[start:end], *figures))
    return {"marks": [MARK_COLUMNS, *marks], "words": [WORD_COLUMNS, *words]}
