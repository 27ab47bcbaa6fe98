"""Creating, changing and finding studies. Commands and pages both come through here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from annotation.design.comparisons import plan_page_sets, systems_in
from annotation.design.draft import draft_from
from annotation.design.evaluation import stored_evaluation
from annotation.design.pairs_file import read_pairs
from annotation.design.ready_made import as_rows, check_sources
from annotation.design.sample import Pool, count_pairs, draw_shared
from annotation.design.systems import name_systems
from annotation.models import PageSet, Response, log_event
from annotation.planning.cost import TYPICAL_PAIR_WORDS, Cost, Lengths, cost_of_draft, expected_cost
from annotation.questions.question_text import describe_question
from annotation.removal import delete_system
from annotation.spec import SOURCE, EvaluationSpec, PairSpec
from annotation.wording import catalogue
from generation.errors import UserError, concerning, suggest
from generation.grid import count_texts, grid_conditions, store_conditions
from generation.inputs.detection import find_foreign
from generation.inputs.files.inputs import FileFinder, InputFile, files_beside, open_file
from generation.inputs.lexicons import Wordlist, build_lexicon
from generation.inputs.matching import Ids
from generation.inputs.prompts import check_prompts, check_prompts_suit
from generation.inputs.sources import Withheld, find_withheld, read_sources, word_list_warning
from generation.inputs.system_texts import SystemTexts, read_system
from generation.inputs.word_count import count_words
from generation.inputs.words import WordMatcher, coverage_warning
from generation.models import LanguageModel, Lexicon, Source, Study, System, Text
from generation.presentation.messages import Message
from generation.scoring.scores import prompting_of
from generation.scoring.trimming import trim
from generation.spec import MAX_NEW_TOKENS, ModelSpec, SourcesSpec
from ugldstudy.models import Member
from ugldstudy.studies.defaults import Table
from ugldstudy.studies.study_file import StudyFile, check_labels, check_study_file, parse_toml

COVERAGE_SAMPLE = 2_000  # of the sources
LETTERS_A_TOKEN = 3  # few, so that a text may be a third longer than its source


@dataclass
class Prepared:
    """A study that has been read and checked, but not stored."""

    study: Study
    sources: list[str] = field(default_factory=list)
    wordlist: Wordlist = field(default_factory=lambda: Wordlist([], ""))
    models: list[LanguageModel] = field(default_factory=list)
    pairs: list[PairSpec] = field(default_factory=list)
    texts: int = 0
    cost: Cost | None = None
    rows: list[int] = field(default_factory=list)  # each source's place in its file
    ids: Ids = field(default_factory=dict)  # by those places
    systems: list[SystemTexts] = field(default_factory=list)
    withheld: Withheld = field(default_factory=Withheld)

    @property
    def usable(self) -> list[bool]:
        """For each source, whether annotators may be shown it."""
        return [number not in self.withheld for number in range(1, len(self.sources) + 1)]

    @property
    def system_names(self) -> list[str]:
        systems = _planned_systems(self.study, [system.name for system in self.systems])
        return name_systems(self.study, systems, stored_evaluation(self.study))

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


def load_study_file(path: Path, complete: Callable[[Table], Table] = dict) -> tuple[StudyFile, FileFinder]:
    """Paths in the file, model folders too, are relative to it. `complete` may add settings before they are checked."""
    data = parse_toml(open_file(path))
    try:
        file = check_study_file(complete(data))
    except UserError as error:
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
    )
    prepared, evaluation = Prepared(study), file.evaluation or EvaluationSpec()

    def find_and_record(name: str) -> Iterator[InputFile]:
        for found in find(name):
            _record_checksum(study.checksums, found, name)
            yield found

    if file.pairs:
        with concerning("pairs.file"):
            prepared.pairs, reading = read_pairs(file.pairs, find_and_record, evaluation.show_source)
        study.readings = [reading]
    elif file.sources:
        _read_inputs(prepared, file, file.sources, find_and_record)
        prepared.models = [new_model(study, spec) for spec in file.models or []]
    settle_design(prepared, file)
    return prepared


def settle_design(prepared: Prepared, file: StudyFile) -> None:
    """Checks and prices the file's design for inputs that have been read."""
    study, evaluation = prepared.study, file.evaluation or EvaluationSpec()
    study.spec = file.sections()
    if (
        file.generation
        and "paraphrase" in file.generation.tasks
        and "max_new_tokens" not in file.generation.model_fields_set
    ):
        # A paraphrase that is cut off loses its end, and would be rated for that.
        needed = max(map(len, prepared.sources), default=0) // LETTERS_A_TOKEN
        study.spec["generation"]["max_new_tokens"] = min(MAX_NEW_TOKENS, max(file.generation.max_new_tokens, needed))
        vars(study).pop("generation", None)  # read while the spec had the default
    check_labels(evaluation)
    if not file.pairs:
        prepared.texts, page_sets = size_up(study, len(prepared.sources), [own.name for own in prepared.systems])
        prepared.cost = _price_sources(prepared, evaluation, page_sets)
        return
    _, systems, texts = as_rows(study, prepared.pairs)
    prepared.cost = price_pairs(study, evaluation, systems, texts)


def _price_sources(prepared: Prepared, evaluation: EvaluationSpec, page_sets: list[PageSet]) -> Cost:
    """On the sources that publishing will draw. Only the length of a text that is still to be written is a guess."""
    study, prompting = prepared.study, prompting_of(prepared.study)
    with concerning("evaluation.pairs"):
        drawn = {place: prepared.sources[place] for place in draw_shared(study, evaluation, prepared.usable)}
    sources = {place: count_words(source) for place, source in drawn.items()}
    given = {SOURCE: prepared.sources} | {system.name: system.texts for system in prepared.systems}

    def lengths(system: System) -> Lengths:
        if system.condition:
            usual = min(TYPICAL_PAIR_WORDS // 2, study.generation.max_new_tokens)
            return dict.fromkeys(sources, usual) if system.continues else sources
        texts, continues = given[system.name], system.continues
        return {
            place: count_words(trim(source, texts[place], evaluation.trim, prompting, continues=continues).text)
            for place, source in drawn.items()
            if texts[place]
        }

    return expected_cost(evaluation, page_sets, sources, {own.key: lengths(own) for own in systems_in(page_sets)})


def price_pairs(study: Study, evaluation: EvaluationSpec, systems: list[System], texts: list[Text]) -> Cost:
    """Checks the design of a study of ready-made pairs, and returns the cost of rating."""
    with concerning("evaluation.show_source"):
        check_sources(texts, evaluation)
    with concerning("evaluation.pairs"):
        page_sets = plan_page_sets(study, systems, evaluation)
        return cost_of_draft(draft_from(study, Pool(study, evaluation, texts), page_sets))


def _read_inputs(prepared: Prepared, file: StudyFile, sources: SourcesSpec, find: FileFinder) -> None:
    study = prepared.study
    with concerning("sources.file"):
        read = read_sources(sources, file.language, file.seed, find)
    prepared.rows, prepared.sources, study.source_rows = list(read.texts), list(read.texts.values()), read.count
    prepared.ids = read.ids
    with concerning("sources.left_out"):
        prepared.withheld, about_withheld = find_withheld(sources, prepared.sources)
    study.readings = [read.summary, *about_withheld]
    if doubt := word_list_warning(sources, prepared.sources):
        study.readings.append(Message("Warning: ", doubt))
    if file.lexicon:
        with concerning("lexicon.expert" if file.lexicon.expert else "lexicon.file"):
            prepared.wordlist = build_lexicon(file.lexicon, file.language, find)
        study.readings.append(prepared.wordlist.summary)
        sample = prepared.sources[:: len(prepared.sources) // COVERAGE_SAMPLE + 1]
        coverages = map(WordMatcher(prepared.wordlist.all_forms).coverage, sample)
        if file.generation and (warning := coverage_warning(coverages, file.generation.direction)):
            study.readings.append(Message("Warning: ", warning))
    if study.generates:
        check_prompts_suit(study.generation, file.language, prepared.sources)
    foreign, other = find_foreign(first := prepared.sources[:200], file.language)
    if 2 * foreign > len(first):
        study.readings.append(f'Warning: the language is "{file.language}", but the sources seem to be in {other}')
    for number, spec in enumerate(file.systems or [], 1):
        with concerning(f"systems.{number}.file"):
            prepared.systems.append(read_system(spec, read, find))
        study.readings += prepared.systems[-1].readings


def _record_checksum(checksums: dict[str, str], file: InputFile, path: str) -> None:
    """Under the file's name or, if another file has that, with its path in the study file and at need a number."""
    within = path if Path(path).name == file.name else f"{path.rstrip('/')}/{file.name}"
    for name in (file.name, within, f"{within} ({len(checksums) + 1})"):
        if checksums.setdefault(name, file.sha256) == file.sha256:
            return


def size_up(study: Study, sources: int, imported: list[str]) -> tuple[int, list[PageSet]]:
    """Checks the design of a study with sources, and returns its number of texts to write and its page sets."""
    systems, evaluation, texts = _planned_systems(study, imported), stored_evaluation(study), 0
    if study.generates:
        with concerning("language"):
            check_prompts(study.generation, study.language)
        with concerning("generation.runs"):
            texts = count_texts((system.condition for system in systems if system.condition), sources)
    with concerning("evaluation.systems"):
        page_sets = plan_page_sets(study, systems, evaluation)
    with concerning("evaluation.pairs"):
        count_pairs(evaluation, sources, "sources")
    return texts, page_sets


def _planned_systems(study: Study, imported: list[str]) -> list[System]:
    """Unsaved: those that the study's settings describe."""
    models = [new_model(study, spec) for spec in study.model_specs]
    conditions = grid_conditions(study.generation, models) if study.generates else []
    systems = [System(condition=condition) for condition in conditions]
    systems += [System(study=study, name=name) for name in imported]
    return systems + [System(name=SOURCE, is_source=True)] * _needs_source_system(study, imported)


def _needs_source_system(study: Study, imported: Iterable[str]) -> bool:
    """An imported system of that name goes first."""
    return study.has_sources and stored_evaluation(study).rates_sources and SOURCE not in imported


def sync_source_system(study: Study) -> None:
    """The built-in system is stored only while the evaluation names it."""
    stored = study.systems.filter(is_source=True).first()
    needed = _needs_source_system(study, study.imported_systems.values_list("name", flat=True))
    if stored and not needed:
        delete_system(stored)
    elif needed and not stored:
        system = study.systems.create(name=SOURCE, is_source=True)
        Text.objects.bulk_create(Text(system=system, source=source, text=source.text) for source in study.sources.all())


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
        raise UserError(f'A study named "{name}" exists already. Choose another name.', "name")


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
        Source(
            study=study,
            number=number,
            row=row,
            ids=prepared.ids.get(row, {}),
            text=text,
            origin=f"source {number}",
            word_coverage=words.coverage(text) if words else None,
            left_out=prepared.withheld.left_out.get(number, ""),
            tuning=number in prepared.withheld.tuning,
        )
        for number, (text, row) in enumerate(zip(prepared.sources, prepared.rows, strict=True), 1)
    )
    for system in prepared.systems:
        store_system(study, system)
    sync_source_system(study)
    if words:
        Lexicon.objects.create(
            study=study,
            entries=wordlist.entries,
            forms=wordlist.forms,
            scores=wordlist.scores,
            inflected_by=wordlist.inflected_by,
        )
    if study.generates:
        LanguageModel.objects.bulk_create(prepared.models)
        store_conditions(study)
    ready_made = as_rows(study, prepared.pairs)
    Source.objects.bulk_create(ready_made.sources)
    System.objects.bulk_create(ready_made.systems)
    Text.objects.bulk_create(ready_made.texts)
    if owner:
        Member.objects.create(study=study, user=owner, role=Member.Role.OWNER)
    log_event(study, actor, "Created the study")
    return study


def store_system(study: Study, texts: SystemTexts) -> None:
    system = study.systems.create(name=texts.name, readings=texts.readings)
    Text.objects.bulk_create(
        Text(system=system, source_id=source, text=text)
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
