"""What a researcher should know before paying anyone. It warns; it never refuses."""

from collections.abc import Iterator
from statistics import fmean
from urllib.parse import urlsplit

from django.conf import settings

from annotation.design.pairs_file import describe_repeats
from annotation.design.sample import Sample
from annotation.design.study_wording import wording_warnings
from annotation.design.systems import describe_design
from annotation.design.treatments import describe_treatment
from annotation.planning.advice import power_warnings
from annotation.publishing.publication import Draft
from annotation.publishing.text_checks import TextChecks
from generation.inputs.counting import count_words
from generation.inputs.detection import find_foreign
from generation.presentation.tables import Table, number

IDENTICAL_SHARE = 0.3


def preflight_table(draft: Draft) -> Table:
    named = any(sample.meeting for sample in draft.samples)
    sides = ("reference", "candidate") if named else ("baseline", "treatment")
    header = [
        "Comparison",
        "Pairs",
        "Identical",
        "Empty",
        *(f"{what}, {side}" for what in ("Cut off", "Words") for side in sides),
    ]
    table = Table("Pre-flight check", header, notes=[f"{draft.cost}."])
    if draft.first_wave != draft.cost:
        table.notes = [f"If every wave is needed, {draft.cost}.", f"The first wave takes {draft.first_wave}."]
    if named:
        table.notes.insert(0, describe_design(draft.study.rehearsal_of or draft.study)[-1])
    elif draft.study.generates:
        table.notes.insert(0, f"The treatment is {describe_treatment(draft.study)}.")
    for sample in draft.samples:
        counts = (len(sample.pairs), _identical(sample), _empty(sample), *_cut_off(sample))
        table.add(sample.name, *map(str, counts), *(number(length, 1) for length in _lengths(sample)))
    return table


def preflight_warnings(draft: Draft, checks: TextChecks | None = None) -> list[str]:
    """`checks` saves flagging the texts again, if the caller has them."""
    spec, study = draft.spec, draft.study
    warnings = list(power_warnings(spec, min(len(sample.pairs) for sample in draft.samples)))
    warnings += (checks or TextChecks(draft)).warnings()
    warnings += [
        f"{sample.name}: {warning}" for sample in draft.samples for warning in _sample_warnings(sample, study.language)
    ]
    warnings += wording_warnings(study, spec)
    if link_is_local():
        warnings.append(
            "The annotators' link will work on this computer only. For other people, the site needs a public "
            "address: see Deployment in the manual."
        )
    if spec.keep_id_on_withdrawal and (spec.consent or spec.wording.keys() & {"consent", "withdraw"}):
        warnings.append(
            "A paragraph is added to your consent text, on what is kept after a withdrawal. Read it in the preview. "
            "If you promise to delete everything, set keep_id_on_withdrawal = false."
        )
    if not spec.contact:
        warnings.append("Annotators are given no way to reach you. Give a contact under Set up, or in [evaluation].")
    return warnings + ([draft.cost.warning] if draft.cost.warning else [])


def link_is_local() -> bool:
    return urlsplit(settings.PUBLIC_URL).hostname in ("127.0.0.1", "localhost", "::1")


def _sample_warnings(sample: Sample, language: str) -> Iterator[str]:
    pairs = len(sample.pairs)
    if sample.lacking:
        yield f"a system has no text for {sample.lacking} of the sources that were drawn, which leaves {pairs} pairs."
    if empty := _empty(sample):
        yield f"{empty} of {2 * pairs} texts are empty."
    foreign, other = find_foreign((text for pair in sample.pairs for text in (pair.baseline, pair.treatment)), language)
    if foreign:
        yield f"{foreign} of {2 * pairs} texts seem to be in {other}."
    if _identical(sample) > IDENTICAL_SHARE * pairs:
        yield f"{_identical(sample)} of {pairs} pairs are identical, which favours the verdict preserved."
    if repeats := describe_repeats((pair.source, pair.baseline, pair.treatment) for pair in sample.pairs):
        yield repeats
    elif len({pair.source or i for i, pair in enumerate(sample.pairs)}) < pairs:
        yield "some pairs share a source. They go to different questionnaires, but the tests take them as independent."


def _identical(sample: Sample) -> int:
    return sum(pair.baseline == pair.treatment for pair in sample.pairs)


def _empty(sample: Sample) -> int:
    return sum(not text for pair in sample.pairs for text in (pair.baseline, pair.treatment))


def _cut_off(sample: Sample) -> tuple[int, int]:
    return sum(pair.cut_off[0] for pair in sample.pairs), sum(pair.cut_off[1] for pair in sample.pairs)


def _lengths(sample: Sample) -> tuple[float, float]:
    return fmean(count_words(p.baseline) for p in sample.pairs), fmean(count_words(p.treatment) for p in sample.pairs)
