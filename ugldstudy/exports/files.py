"""The whole export: whatever exists of a study, or a report from a ratings file."""

import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import tomli_w
from django.template import Context, Engine
from django.utils import timezone

from annotation.analysis.report import SIMULATED, Report, study_report
from annotation.design.cleaning import describe_cleaning
from annotation.design.display_names import display_names
from annotation.design.evaluation import evaluation_of, stored_evaluation
from annotation.design.texts import all_texts
from annotation.models import Protocol, pseudonym
from annotation.paying.roster import build_roster
from annotation.publishing.preregistration import TEXT_FILE, note_offer, preregistration_files
from annotation.publishing.publication import preregistration_of
from annotation.reporting.exports import questionnaire_files, rating_rows, report_files, study_sheets
from annotation.reporting.facts import gather_facts
from annotation.reporting.methods_text import describe_evaluation
from annotation.reporting.plots import coverage_shifts
from generation.errors import UserError
from generation.inputs.files.inputs import InputFile
from generation.models import Study
from generation.presentation.archive import with_manifest
from generation.presentation.formats import ExportFile, csv_file, text_file, to_json
from generation.presentation.paths import without_folders
from generation.results.coverage import coverage_tables
from generation.results.exports import generation_files
from generation.results.methods_text import describe_generation, describe_scores
from generation.results.score_tables import score_files
from generation.results.tradeoff import trade_off
from generation.scoring.scores import with_all_scores
from generation.version import __version__
from ugldstudy.exports.bibliography import citing_files
from ugldstudy.studies.snapshot import snapshot

LIBRARIES = ("django", "statsmodels", "scipy", "numpy", "simplemma", "lemminflect", "wordfreq", "sentencex")


def export_study(study: Study) -> Iterator[ExportFile]:
    models = study.language_models.values(
        "name", "location", "revision", "dtype", "tau", "tau_measured", "default_system_prompt"
    )
    facts = {
        "seed": study.seed,
        "inputs": _inputs(study.checksums),
        "readings": list(map(without_folders, study.readings)),
        "models": [{**model, "location": without_folders(model["location"])} for model in models],
    }
    return with_manifest(_study_files(study), _provenance(study.name, study.simulated) | facts)


def export_report(report: Report, read: Sequence[InputFile]) -> Iterator[ExportFile]:
    people = dict.fromkeys(rating.annotator for rating in report.ratings)  # these may be platform ids
    names = {person: pseudonym(number) for number, person in enumerate(people, 1)}
    report = replace(report, ratings=[rating._replace(annotator=names[rating.annotator]) for rating in report.ratings])
    files = [*report_files(report, {}, {}), _text("codebook", {"simulated": report.simulated})]
    facts = {"inputs": _inputs({file.name: file.sha256 for file in read}), "baseline": report.baseline}
    return with_manifest(files, _provenance(report.title, report.simulated) | facts)


def study_file(study: Study, *, with_platform: bool) -> ExportFile:
    """The platform's codes and credit token, and a panel's names, are only for the study's editors.

    Anyone else also gets a model's folder by its name alone, which finds it beside the study file.
    """
    data = snapshot(study)
    if not with_platform:
        del data["evaluation"]["platform"]
        data["evaluation"]["panel"] = stored_evaluation(study).anonymous_panel
        for model in data.get("models", []):
            model["id"] = without_folders(model["id"])
        if encoder := data.get("scoring", {}).get("model"):
            data["scoring"]["model"] = without_folders(encoder)
    banner = f"# {SIMULATED}\n" if study.simulated else ""
    return text_file("study.toml", banner + tomli_w.dumps(data))


def _inputs(checksums: Mapping[str, str]) -> dict[str, str]:
    """The checksums. Files that differed only in their folders are numbered."""
    inputs: dict[str, str] = {}
    for number, (path, checksum) in enumerate(sorted(checksums.items(), key=lambda item: len(item[0])), 1):
        name = without_folders(path)
        inputs[f"{name} ({number})" if name in inputs else name] = checksum
    return inputs


def _study_files(study: Study) -> Iterator[ExportFile]:
    facts: dict[str, Any] = {"study": study, "simulated": study.simulated}
    tables, names = coverage_tables(study), display_names(study)
    yield study_file(study, with_platform=False)
    if study.generates:
        yield from generation_files(study, tables, names)
        facts["generation"] = describe_generation(study, tables, names)
    if not study.simulated:
        scored = with_all_scores(study, all_texts(study))
        yield from score_files(scored, trade_off(study, scored, evaluation_of(study).trim))
        paragraphs = (" ".join(describe_scores(study)), " ".join(describe_cleaning(study)))
        facts["generation"] = [*facts.get("generation", []), *filter(None, paragraphs)]
    if protocol := Protocol.objects.filter(study=study).first():
        report, roster = study_report(protocol), build_roster(protocol)
        yield from report_files(report, coverage_shifts(protocol, tables), study_sheets(protocol, report, roster))
        yield from questionnaire_files(protocol)
        yield from preregistration_files(protocol)
        evaluation = gather_facts(protocol, report, roster)
        facts |= vars(evaluation) | {"evaluation": describe_evaluation(evaluation)}
        yield _text("datasheet", facts)
    else:
        yield csv_file("ratings.csv", rating_rows([])[0], [])
        yield text_file("results.json", to_json({"comparisons": [], "claims": []}))
        yield from _offered_plan(study)
    cautions = facts["report"].cautions if protocol else []
    sections = (facts.get("generation", []), facts.get("evaluation", []), cautions, facts.get("findings", []))
    facts["paragraphs"] = [paragraph for section in sections for paragraph in section]
    yield _text("methods", facts)
    yield from citing_files(facts["paragraphs"], _marks(facts))
    yield _text("codebook", facts)


def _offered_plan(study: Study) -> Iterator[ExportFile]:
    try:
        text = preregistration_of(study)
    except UserError:
        return  # there is no plan until the study could be published
    note_offer(study, text, exported=True)
    yield text_file(TEXT_FILE, text)


def _marks(facts: dict[str, Any]) -> str:
    if facts["simulated"]:
        return f"{SIMULATED}: no person gave these ratings."
    return "INTERIM: ratings are still being collected." if "report" in facts and facts["report"].interim else ""


def _text(name: str, facts: dict[str, Any]) -> ExportFile:
    """A template's line that ends in a backslash goes on after the next line's indent, as in TOML."""
    engine = Engine.get_default()
    template = engine.from_string(re.sub(r"\\\n *", "", engine.get_template(f"export/{name}.txt").source))
    text = template.render(Context(facts | {"version": __version__}, autoescape=False))
    banner = f"{_marks(facts)}\n\n" if facts["simulated"] else ""
    return text_file(f"{name}.txt", f"{banner}{text.strip()}\n")


def _provenance(name: str, simulated: bool) -> dict[str, Any]:
    return {
        "study": name,
        "data": SIMULATED if simulated else "as collected",
        "exported_at": timezone.now().isoformat(timespec="seconds"),
        "versions": {"ugldstudy": __version__, "python": platform.python_version()}
        | {library: version(library) for library in LIBRARIES},
    }
