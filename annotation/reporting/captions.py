"""What a table's caption says before its notes, so that it can be read without the paper around it."""

from collections.abc import Iterator, Sequence
from textwrap import shorten

from annotation.analysis.report import Report
from annotation.models import BASELINE
from annotation.result import Result

OPENINGS = {
    "claims": "Human evaluation: whether each comparison's claim holds",
    "verdicts": "Human evaluation: each question's change and verdict",
    "verdicts-with-excluded": "Human evaluation: verdicts with the excluded annotators in place of their replacements",
    "attempts": "Human evaluation: the attempts of a study that was extended",
    "systems": "Human evaluation: each system's ratings",
    "ranking": "Human evaluation: the systems ranked by the annotators' preferences",
    "table5": "Human evaluation: agreement between raters, and rates of yes",
    "extended": "Human evaluation: the change in texts judged yes by the majority of their raters",
    "shares": "Human evaluation: the change in the share of yes answers",
    "scales": "Human evaluation: mean ratings on a scale",
    "sliders": "Human evaluation: mean scores from 0 to 100",
    "distributions": "Human evaluation: the number of answers at each point of the scale",
    "preferences": "Human evaluation: preferences between two texts of one source",
    "marks": "Human evaluation: the words that annotators marked, for each hundred that they read",
    "steered-marks": "Human evaluation: marks on the words that steering chose, and on equally uncertain ones",
    "displaced": "The words that steering displaced at the greatest cost in marks",
    "looks": "Human evaluation in waves: the result of each comparison at each look",
    "counts": "Human evaluation: pairs by which of their texts the majority judged yes",
    "positions": "Human evaluation: identical and unfinished pairs, and the bias of a text's position on the page",
    "overall-agreement": "Agreement between annotators, pooled over all systems and comparisons",
    "agreement": "Agreement between annotators within each comparison, by the text's position and by its system",
    "score-agreement": "Automatic scores against the annotators' ratings",
    "amendments": "Changes to the human evaluation after its plan was frozen, and whether results were visible",
}
OF_NO_COMPARISON = ("systems", "ranking", "overall-agreement", "score-agreement", "amendments")
MAX_QUOTED, QUOTED_LENGTH = 3, 150


def caption_of(name: str, report: Report, results: Sequence[Result]) -> str:
    """`results` are those that the table tells of, under their own names."""
    sides = [] if name in OF_NO_COMPARISON else _sides(report, results)
    return " ".join([f"{report.caption(OPENINGS[name])}.", *_questions(report, results), *sides])


def _questions(report: Report, results: Sequence[Result]) -> Iterator[str]:
    legend = dict(reversed(report.legend))  # the questions come first, and a system may share a name with one
    questions = list(dict.fromkeys(result.question for result in results if result.question in legend))
    for question in questions if len(questions) <= MAX_QUOTED else []:
        named = f" ({report.names.of('question', question)})" if len(questions) > 1 else ""
        yield f"Annotators were asked{named}: {shorten(legend[question], QUOTED_LENGTH, placeholder=' …')}."


def _sides(report: Report, results: Sequence[Result]) -> Iterator[str]:
    references = {report.names.of("system", result.reference) for result in results}
    if report.names_systems and len(references) == 1:
        yield f"Each row sets a candidate against the reference, {references.pop()}."
    elif report.names_systems:
        yield "In “A vs B”, A is the candidate and B the reference."
    elif treatment := dict(report.legend).get("treatment"):
        own = report.names.given.get("system", {}).get(BASELINE)
        baseline = f"its own baseline ({own})" if own else "its own baseline"
        candidates = {report.names.given.get("system", {}).get(result.candidate, "the treatment") for result in results}
        yield f"Each row sets {' or '.join(sorted(candidates))}, which is {treatment}, against {baseline}."
