"""The human evaluation as the paragraphs of a methods section. What only the researcher knows stands in [brackets]."""

from collections import defaultdict
from collections.abc import Iterator

from annotation.analysis.looks import standing_results
from annotation.collecting.waves import opened_pairs
from annotation.design.comparisons import systems_in
from annotation.design.display_names import nameable_systems
from annotation.design.evaluation import names_systems
from annotation.design.sample import is_cut_off
from annotation.design.systems import describe_steering, describe_system
from annotation.models import Amendment
from annotation.publishing.analysis_plan import describe_analysis, describe_checks, describe_panel
from annotation.reporting.facts import EvaluationFacts
from annotation.reporting.marks import describe_marks
from annotation.result import Result, claim_from
from generation.models import GridCell
from generation.presentation.names import Names
from generation.presentation.tables import listed, number, percent, plural


def describe_evaluation(facts: EvaluationFacts) -> list[str]:
    paragraphs = [
        [_systems, _cut_off, _pages, _raters, _checks, _people],
        [_analysis, _stops, _amendments, _claims, _agreement, _marks, _provenance],
    ]
    return [" ".join(sentence for part in parts for sentence in part(facts)) for parts in paragraphs]


def _systems(facts: EvaluationFacts) -> Iterator[str]:
    report, names = facts.report, facts.report.names
    labels, page_sets = [label.text for label in report.labels.values()], facts.protocol.sets
    if not names_systems(facts.spec, systems_in(page_sets)):
        baseline, treatment = (names.of("system", name) for name in page_sets[0].systems)
        yield (
            f"The human evaluation had {plural(len(labels), 'comparison')} ({'; '.join(labels)}), of a treatment"
            f"{_aside(treatment, 'ugld', 'treatment')} against its baseline{_aside(baseline, 'baseline')}."
        )
        yield f"The treatment was {facts.treatment or '[what it is]'}."
        return
    cells: dict[str, dict[GridCell | None, None]] = defaultdict(dict)
    sources = {system.name: describe_system(system) for system in systems_in(page_sets) if system.is_source}
    for name, system in (both for page_set in page_sets for both in page_set.systems.items()):
        cells[name][system.condition.cell if system.condition else None] = None
    systems = [
        f"{names.of('system', name)} ({sources.get(name) or _described(list(own), names)})"
        for name, own in cells.items()
    ]
    yield f"The human evaluation compared {len(systems)} systems: {listed(systems)}."
    met = dict.fromkeys((names.of("system", c.candidate), names.of("system", c.reference)) for c in report.comparisons)
    match_ups = listed([f"{candidate} against {reference}" for candidate, reference in met])
    shared = [cell for own in cells.values() if len(own) > 1 for cell in own if cell]
    homes = "; ".join(dict.fromkeys(names.home(cell.model, cell.task) for cell in shared))
    within = f", for each model and task ({homes})" if homes else ""
    yield f"It had {plural(len(labels), 'comparison')}, of a candidate against a reference: {match_ups}{within}."


def _aside(name: str, *plain: str) -> str:
    return "" if name in plain else f" ({name})"


def _described(cells: list[GridCell | None], names: Names) -> str:
    if not (cell := cells[0]):
        return "texts made elsewhere [how]"
    return describe_steering(cell) if cells[1:] else f"{names.home(cell.model, cell.task)}, {describe_steering(cell)}"


def _cut_off(facts: EvaluationFacts) -> Iterator[str]:
    """Of the generated systems' texts that stood on a page."""
    names, labels = facts.report.names, dict[GridCell, str]()
    cut_off = defaultdict[GridCell, dict[int, bool | None]](dict)  # by text
    for comparison in facts.report.comparisons:
        labels |= {
            s.condition.cell: names.of("system", name) for name, s in nameable_systems(comparison) if s.condition
        }
    if not labels:
        return
    for comparison, pair in opened_pairs(facts.protocol, with_raw_texts=True):
        for (_, system), shown in zip(comparison.systems, pair.texts, strict=True):
            if system.condition and not pair.page.withdrawn_by_id:
                cut_off[system.condition.cell][shown.text_id] = is_cut_off(shown)
    shares, several = [], len({cell[:2] for cell in labels}) > 1
    for cell, label in labels.items():
        home, texts = f"{names.home(cell.model, cell.task)}, " if several else "", len(cut_off[cell])
        if cut := sum(map(bool, cut_off[cell].values())):
            shares.append(f"{home}{label} {cut:,} of {texts:,} ({percent(cut / texts)}%)")
    limit = "cut off at the length limit"
    if not shares:
        yield f"No generated text was {limit} as annotators saw it."
    else:
        others = ", and none of the other generated systems' texts" if len(shares) < len(labels) else ""
        yield f"As annotators saw them, these texts were {limit}: {'; '.join(shares)}{others}."


def _pages(facts: EvaluationFacts) -> Iterator[str]:
    spec, questionnaires = facts.spec, plural(facts.questionnaires, "questionnaire")
    if spec.layout == "together":
        turning = ", and moved on by one position for each rater" if spec.counterbalance else ""
        yield (
            "A page showed all of a source's texts together, in positions that were balanced over the pages by Latin "
            f"squares{turning}. The {facts.pages:,} pages were dealt into {questionnaires}, and gave the comparisons "
            f"{facts.pairs:,} pairs of texts in all."
        )
        if spec.looks > 1 and facts.comparisons > 1:
            yield "A system whose comparisons had all stopped was dropped from the pages of later waves."
    else:
        sides = "counterbalanced across raters" if spec.counterbalance else "drawn at random for each pair"
        yield f"A page showed one pair of texts, with sides {sides}."
        yield f"The {facts.pairs:,} pairs were dealt into {questionnaires}."
    yield f"Identical pairs ({facts.identical:,}) were kept."


def _raters(facts: EvaluationFacts) -> Iterator[str]:
    spec = facts.spec
    yield "Annotators were blind to the systems, and each saw the pages in their own random order."
    if facts.protocol.despite:
        yield f"We published the study despite what its check found: {' '.join(facts.protocol.despite)}"
    yield f"We planned {facts.raters}."
    yield from describe_panel(spec)
    they = "They saw the original too, and" if spec.show_source else "They"
    yield f"{they} were asked {listed(facts.questions)}."


def _checks(facts: EvaluationFacts) -> Iterator[str]:
    spec = facts.spec
    if spec.practice:
        yield f"They first had {plural(len(spec.practice), 'practice page')} with feedback."
    if spec.comprehension:
        yield f"They had to pass a question about the instructions, which {facts.screened_out} failed."
    yield from describe_checks(spec)
    if rate := facts.report.pass_rate:
        yield f"Of {plural(rate.finished, 'finished questionnaire')}, {rate.passed:,} passed."


def _people(facts: EvaluationFacts) -> Iterator[str]:
    time = f", who took a median of {facts.median_minutes} minutes" if facts.median_minutes else ""
    pay = f"the planned pay was {facts.reward} a questionnaire ({facts.hourly} an hour)"
    yield (
        f"We analysed {facts.answers:,} answers from {plural(facts.annotators, 'annotator')} [recruitment and first "
        f"language]{time}; {pay if facts.spec.pay.hourly else 'no pay was planned'}."
    )
    excluded = "Nobody was excluded"
    if facts.excluded:
        reasons = "; ".join(f"{reason}: {count}" for reason, count in facts.exclusions)
        excluded = f"{facts.excluded} more {'was' if facts.excluded == 1 else 'were'} excluded ({reasons})"
    unfinished = f", and {plural(facts.unfinished, 'pair')} had fewer raters than planned" if facts.unfinished else ""
    yield f"{excluded}{unfinished}."


def _analysis(facts: EvaluationFacts) -> Iterator[str]:
    report = facts.report
    ranked = any(system.strength is not None for system in report.systems)
    return describe_analysis(facts.spec, facts.comparisons, ranked=ranked, names=report.names)


def _stops(facts: EvaluationFacts) -> Iterator[str]:
    report = facts.report
    if not report.waves:
        return
    by_comparison = defaultdict(list)
    for result in standing_results(report.looks).values():
        by_comparison[result.name].append(result)
    stops = [f"{report.labels[name].text} {_stop(results)}" for name, results in by_comparison.items()]
    yield f"Of the comparisons, {'; '.join(stops)}." if stops else "No look has been taken yet."


def _stop(results: list[Result]) -> str:
    result = max(results, key=lambda result: result.look.number if result.look else 0)
    look, claim = result.look, claim_from(results)
    assert look
    size = f"{result.n_pairs:,} of {look.planned_pairs:,} planned pairs, critical value {number(look.critical_value)}"
    if claim != "open":
        return f"stopped at look {look.number}, where its claim {'held' if claim == 'holds' else 'failed'} ({size})"
    if look.is_last:
        return f"ended with its claim open at look {look.number}, its last ({size})"
    return f"had its claim open at look {look.number}, the latest that was taken ({size})"


def _claims(facts: EvaluationFacts) -> Iterator[str]:
    report, states = facts.report, {"holds": "held", "fails": "failed", "open": "remained open"}
    for claim, state in states.items():
        if labels := [report.labels[name].text for name, own in report.claims.items() if own == claim and report.claim]:
            yield f"The claim {state} for {'; '.join(labels)}."


def _amendments(facts: EvaluationFacts) -> Iterator[str]:
    if not (amendments := facts.report.amendments):
        yield "The plan was not amended."
        return
    yield f"There {'was' if len(amendments) == 1 else 'were'} {plural(len(amendments), 'amendment')} after publication."
    for amended in amendments:
        seen = "Results could be seen by then." if amended.results_visible else "No result could be seen by then."
        yield f"{amended} {seen}"
    if any(a.subject == Amendment.Subject.EXTENSION and a.results_visible for a in amendments):
        yield (
            "The pairs that were added at such a time are a further attempt, whose verdicts rest on its own pairs, "
            "with 95% intervals. The latest verdict stands unless one has missed the goal, and all pairs together are "
            "given without a verdict."
        )


def _agreement(facts: EvaluationFacts) -> Iterator[str]:
    if facts.kappas:
        basis = " on the texts with several raters" if facts.spec.overlap and facts.spec.raters == 1 else ""
        yield f"Fleiss' kappa (Fleiss, 1971){basis} was {facts.kappas}."
    elif facts.spec.raters == 1 and not facts.spec.overlap:
        yield "Agreement was not measured, since each text had one rater."


def _marks(facts: EvaluationFacts) -> Iterator[str]:
    return describe_marks(facts.report)


def _provenance(facts: EvaluationFacts) -> Iterator[str]:
    if facts.report.frozen_plan:
        yield f"{facts.report.frozen_plan} [Where it was registered, if it was.]"
    yield f"The study ran on ugldstudy {facts.protocol.version}."
