"""Creating, changing and finding studies. Commands and pages both come through here."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from annotation.design.draft import expected_cost
from annotation.design.pairs_file import read_pairs
from annotation.design.sample import check_sources, count_pairs, sample_imported
from annotation.design.systems import Offer, compares_systems, list_systems, plan_meetings
from annotation.design.treatments import stored_evaluation
from annotation.models import ImportedPair, Response, log_event
from annotation.planning.cost import Cost
from annotation.publishing.publication import draft_samples
from annotation.questions.question_text import describe_question
from annotation.spec import EvaluationSpec
from annotation.wording import catalogue
from generation.errors import UserError, suggest
from generation.formats import FORMAT
from generation.inputs.detection import find_foreign
from generation.inputs.files.inputs import FileFinder, InputFile, files_beside, open_file
from generation.inputs.lexicons import Wordlist, build_lexicon
from generation.inputs.prompts import check_prompts
from generation.inputs.sources import read_source_rows, word_list_warning
from generation.inputs.system_texts import SystemTexts, read_system
from generation.inputs.words import WordMatcher, coverage_warning
from generation.models import ImportedText, LanguageModel, Lexicon, Source, Study
from generation.spec import ModelSpec, SourcesSpec
from generation.tasks.grid import count_texts, store_conditions
from ugldstudy.models import Member
from ugldstudy.studies.study_file import SettingError, StudyFile, blaming, check_study_file, parse_toml

COVERAGE_SAMPLE = 2_000  # of the sources


@dataclass
class Prepared:
    """A study that has been read and checked, but not stored."""

    study: Study
    sources: list[str] = field(default_factory=list)
    wordlist: Wordlist = field(default_factory=lambda: Wordlist([], ""))
    models: list[LanguageModel] = field(default_factory=list)
    pairs: list[ImportedPair] = field(default_factory=list)
    texts: int = 0
    cost: Cost | None = None
    rows: list[int] = field(default_factory=list)  # each source's place in its file
    systems: list[SystemTexts] = field(default_factory=list)

    @property
    def system_names(self) -> list[str]:
        generation = self.study.generation if self.study.generates else None
        offer = Offer(generation, [model.name for model in self.models], [system.name for system in self.systems])
        return [system.name for system in list_systems(offer, stored_evaluation(self.study))]

    @property
    def questions(self) -> list[str]:
        spec = stored_evaluation(self.study)
        words = catalogue(self.study.language) | spec.wording
        return [describe_question(question, words, spec.layout) for question in spec.questions]


def find_study(name: str) -> Study:
    if study := Study.objects.filter(name=name).first():
        return study
    known = Study.objects.values_list("name", flat=True)
    raise UserError(f'There is no study named "{name}". {suggest(name, known) or "Make one with ugldstudy create."}')


def load_study_file(path: Path) -> tuple[StudyFile, FileFinder]:
    """Paths in the file, model folders too, are relative to it."""
    try:
        file = check_study_file(parse_toml(open_file(path)))
    except SettingError as error:
        raise UserError(f"{path.name}: {error}") from None
    for model in file.models or []:
        if (folder := path.parent / Path(model.id).expanduser()).is_dir():
            model.id = str(folder.resolve())
    if file.scoring and file.scoring.model and (folder := path.parent / Path(file.scoring.model).expanduser()).is_dir():
        file.scoring.model = str(folder.resolve())
    return file, files_beside(path.parent)


def prepare_study(file: StudyFile, find: FileFinder) -> Prepared:
    study = Study(
        name=file.name,
        title=file.title or file.name,
        language=file.language,
        seed=file.seed,
        spec=file.sections(),
        format=FORMAT,
    )
    prepared, evaluation = Prepared(study), file.evaluation or EvaluationSpec()

    def find_and_record(name: str) -> Iterator[InputFile]:
        for found in find(name):
            _record_checksum(study.checksums, found, name)
            yield found

    if file.pairs:
        with blaming("pairs.file"):
            prepared.pairs, reading = read_pairs(file.pairs, find_and_record, evaluation.show_source)
        study.readings = [reading]
    elif file.sources:
        _read_inputs(prepared, file, file.sources, find_and_record)
        prepared.models = [new_model(study, spec) for spec in file.models or []]
    settle_design(prepared, file)
    return prepared


def settle_design(prepared: Prepared, file: StudyFile) -> None:
    """Checks and prices the file's design for inputs that have been read."""
    prepared.study.spec, evaluation = file.sections(), file.evaluation or EvaluationSpec()
    if not file.pairs:
        prepared.texts, prepared.cost = size_up(file, len(prepared.sources))
        return
    with blaming("evaluation.show_source"):
        check_sources(prepared.pairs, evaluation)
    with blaming("evaluation.pairs"):
        samples = sample_imported(prepared.pairs, evaluation, file.seed)
        prepared.cost = draft_samples(prepared.study, evaluation, samples).cost


def _read_inputs(prepared: Prepared, file: StudyFile, sources: SourcesSpec, find: FileFinder) -> None:
    study = prepared.study
    with blaming("sources.file"):
        read = read_source_rows(sources, file.language, file.seed, find)
    prepared.rows, prepared.sources, study.source_rows = list(read.texts), list(read.texts.values()), read.count
    study.readings = [read.summary]
    if doubt := word_list_warning(sources, prepared.sources):
        study.readings.append(f"Warning: {doubt}")
    if file.lexicon:
        with blaming("lexicon.expert" if file.lexicon.expert else "lexicon.file"):
            prepared.wordlist = build_lexicon(file.lexicon, file.language, find)
        study.readings.append(prepared.wordlist.summary)
        sample = prepared.sources[:: len(prepared.sources) // COVERAGE_SAMPLE + 1]
        coverages = map(WordMatcher(prepared.wordlist.all_forms).coverage, sample)
        if file.generation and (warning := coverage_warning(coverages, file.generation.direction)):
            study.readings.append(f"Warning: {warning}")
    foreign, other = find_foreign(first := prepared.sources[:200], file.language)
    if 2 * foreign > len(first):
        study.readings.append(f'Warning: the language is "{file.language}", but the sources seem to be in {other}')
    for number, spec in enumerate(file.systems or [], 1):
        with blaming(f"systems.{number}.file"):
            prepared.systems.append(read_system(spec, read.texts, read.count, find))
        study.readings += prepared.systems[-1].readings


def _record_checksum(checksums: dict[str, str], file: InputFile, path: str) -> None:
    """Under the file's name or, if another file has that, with its path in the study file and at need a number."""
    within = path if Path(path).name == file.name else f"{path.rstrip('/')}/{file.name}"
    for name in (file.name, within, f"{within} ({len(checksums) + 1})"):
        if checksums.setdefault(name, file.sha256) == file.sha256:
            return


def size_up(file: StudyFile, sources: int) -> tuple[int, Cost]:
    """Checks the design of a study with sources, and returns its number of texts to write and the cost of rating."""
    generation, models, evaluation = file.generation, file.models or [], file.evaluation or EvaluationSpec()
    texts = 0
    if generation:
        with blaming("language"):
            check_prompts(generation, file.language)
        with blaming("generation.runs"):
            texts = count_texts(generation, sources, len(models))
    offer = Offer(generation, [model.name for model in models], [system.name for system in file.systems or []])
    with blaming("evaluation.systems" if compares_systems(offer, evaluation) else "evaluation"):
        meetings = plan_meetings(offer, evaluation)
    with blaming("evaluation.pairs"):
        pairs = count_pairs(evaluation, sources, "sources")
    return texts, expected_cost(pairs, evaluation, meetings)


def check_models(prepared: Prepared) -> None:
    """Opens each model's tokenizer here and now. If this is skipped, the first worker does it."""
    for model in prepared.models:
        from generation.decoding.model import describe_model  # loads torch, so never called by the site
        from generation.tasks.tokenizer import fit_tokenizer

        info = describe_model(model.location, model.revision or None)
        fit_tokenizer(model, info, prepared.wordlist.all_forms, prepared.sources)


def count_answered_pages(study: Study) -> int:
    """Those of real people, which deleting the study would lose."""
    return 0 if study.simulated else Response.objects.filter(assignment__annotator__protocol__study=study).count()


def check_name_is_free(name: str) -> None:
    if Study.objects.filter(name=name).exists():
        raise SettingError("name", f'A study named "{name}" exists already. Choose another name.', named=False)


@transaction.atomic
def store_study(prepared: Prepared, actor: str, owner: User | None = None) -> Study:
    study, wordlist = prepared.study, prepared.wordlist
    try:
        with transaction.atomic():
            study.save()
    except IntegrityError:
        check_name_is_free(study.name)
        raise
    words = WordMatcher(wordlist.all_forms) if "lexicon" in study.spec else None
    Source.objects.bulk_create(
        Source(study=study, number=number, row=row, text=text, word_coverage=words.coverage(text) if words else None)
        for number, (text, row) in enumerate(zip_longest(prepared.sources, prepared.rows), 1)
    )
    for system in prepared.systems:
        store_system(study, system)
    if words:
        Lexicon.objects.create(study=study, entries=wordlist.entries, forms=wordlist.forms, scores=wordlist.scores)
    if study.generates:
        LanguageModel.objects.bulk_create(prepared.models)
        store_conditions(study)
    for pair in prepared.pairs:
        pair.study = study
    ImportedPair.objects.bulk_create(prepared.pairs)
    if owner:
        Member.objects.create(study=study, user=owner, role=Member.Role.OWNER)
    log_event(study, actor, "Created the study")
    return study


def store_system(study: Study, texts: SystemTexts) -> None:
    system = study.imported_systems.create(name=texts.name, readings=texts.readings)
    ImportedText.objects.bulk_create(
        ImportedText(system=system, source_id=source, text=text)
        for source, text in zip(study.sources.values_list("id", flat=True), texts.texts, strict=True)
        if text
    )


def new_model(study: Study, spec: ModelSpec) -> LanguageModel:
    return LanguageModel(
        study=study,
        name=spec.name,
        location=spec.id,
        revision=spec.revision or "",
        dtype=spec.dtype,
        tau=None if spec.tau == "auto" else spec.tau,
        tau_measured=spec.tau == "auto",
    )
