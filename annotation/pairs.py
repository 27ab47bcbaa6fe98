"""The pairs that a study can draw from: its own outputs, or a file of pairs made elsewhere."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotation.models import ImportedPair
from annotation.spec import MAX_TEXT_LENGTH, ComparisonSpec, EvaluationSpec, PairSpec, PairsSpec
from generation.errors import UserError, suggest
from generation.files.inputs import Account, FileFinder, one_file
from generation.files.tables import read_table
from generation.grid import treatments
from generation.models import PROMPT_CONTROL, Condition, Output, Study
from generation.seeds import derive_seed
from generation.spec import GenerationSpec

DEFAULT_PAIRS = 50
DEFAULT_COMPARISON = "treatment"


class Texts(NamedTuple):
    source: str
    baseline: str
    treatment: str
    cut_off: tuple[bool, bool] = (False, False)


@dataclass(frozen=True)
class Sample:
    """The pairs of one comparison."""

    name: str
    condition: Condition | None
    pairs: list[Texts]


def evaluation_of(study: Study) -> EvaluationSpec:
    """A published study keeps the comparisons that it published, however its grid grows."""
    spec = EvaluationSpec.model_validate(study.spec.get("evaluation", {}))
    published = Condition.objects.filter(comparison__protocol__study=study).order_by("comparison")
    if comparisons := [as_comparison(condition) for condition in published.select_related("model")]:
        return spec.model_copy(
            update={"comparisons": comparisons, "decoding": None, "variant": None, "strengths": None}
        )
    return spec


def as_comparison(condition: Condition) -> ComparisonSpec:
    parts = {part: getattr(condition, part) for part in ("task", "decoding", "variant", "strength")}
    return ComparisonSpec(model=condition.model.name, **parts)


def read_pairs(spec: PairsSpec, find: FileFinder) -> tuple[list[ImportedPair], str]:
    account = Account()
    rows = spec.rows or _read_file(spec, find, account)
    # "Soft" and "soft" are one comparison, under the spelling that comes first.
    names: dict[str, str] = {}
    pairs = []
    for row in rows:
        name = " ".join(row.comparison.split()) or DEFAULT_COMPARISON
        pairs.append(ImportedPair(**row.model_dump() | {"comparison": names.setdefault(name.casefold(), name)}))
    summary = f"{spec.file or 'pairs.rows'}: {len(pairs):,} pairs in {len(names)} comparison{'s' * (len(names) > 1)}"
    return pairs, summary + (f"; {account}" if str(account) else "")


def _read_file(spec: PairsSpec, find: FileFinder, account: Account) -> list[PairSpec]:
    file = one_file(find, spec.file or "")
    names = {column: column for column in PairSpec.model_fields} | {str(k): v for k, v in spec.columns.items()}
    required = list(dict.fromkeys(["baseline", "treatment", *spec.columns]))
    remedy = 'Name the columns baseline and treatment, or map yours: columns = { baseline = "old", treatment = "new" }.'
    records = read_table(file, names, required, remedy, account)
    if any(record.values.get("comparison") for record in records):
        required.append("comparison")
    for number, values in records:
        for column, text in values.items():
            limit = 200 if column == "comparison" else MAX_TEXT_LENGTH
            if len(text) > limit or (not text and column in required and column != "source"):
                fault = f"is longer than {limit:,} characters" if text else "is empty"
                raise UserError(f"{file.name}, row {number}: {names[column]} {fault}. Mend or remove that row.")
    return [PairSpec(**record.values) for record in records]


def choose_comparisons(
    evaluation: EvaluationSpec, generation: GenerationSpec, models: Sequence[str]
) -> dict[str, ComparisonSpec]:
    """By name. A name gives the decoding and the variant only where the comparisons differ in them."""
    variant = evaluation.variant or generation.variants[-1]
    chosen = evaluation.comparisons or [
        ComparisonSpec(
            model=model,
            task=task,
            decoding=evaluation.decoding or ("nucleus" if "nucleus" in generation.decoding else "greedy"),
            variant=variant,
            strength=strength,
        )
        for model in models
        for task in generation.tasks
        for strength in ([""] if variant == PROMPT_CONTROL else evaluation.strengths or generation.strengths)
    ]
    for comparison in chosen:
        generated: dict[str, Sequence[str]] = {
            "model": models,
            "task": generation.tasks,
            "decoding": generation.decoding,
            "variant": [name for name, _ in treatments(generation)],
            "strength": [strength for name, strength in treatments(generation) if name == comparison.variant],
        }
        for part, known in generated.items():
            if (value := getattr(comparison, part)) not in known:
                raise UserError(
                    f'[evaluation] asks for the {part} "{value}", which this study does not generate. '
                    + suggest(value, known)
                )
    varying = [part for part in ("decoding", "variant") if len({getattr(c, part) for c in chosen}) > 1]
    return {
        "-".join(filter(None, [c.model, c.task, *(getattr(c, part) for part in varying), c.strength]))
        + ("-prompt" if not c.strength and "variant" not in varying else ""): c
        for c in chosen
    }


def count_pairs(evaluation: EvaluationSpec, available: int, what: str, default: int = DEFAULT_PAIRS) -> int:
    if evaluation.pairs and evaluation.pairs > available:
        raise UserError(
            f"[evaluation] asks for {evaluation.pairs} pairs in each comparison, but there are only "
            f"{available} {what}. Lower pairs or add more."
        )
    return evaluation.pairs or min(default, available)


def sample_pairs(study: Study, evaluation: EvaluationSpec) -> list[Sample]:
    if study.generates:
        return _sample_outputs(study, evaluation)
    return sample_imported(study.imported_pairs.all(), evaluation, study.seed)


def sample_imported(imported: Iterable[ImportedPair], evaluation: EvaluationSpec, seed: int) -> list[Sample]:
    groups = defaultdict(list)
    for pair in imported:
        if evaluation.show_source and not pair.source:
            raise UserError(f'show_source is set, but the pair "{pair.baseline[:40]}" has no source. Add or unset it.')
        groups[pair.comparison].append(Texts(pair.source, pair.baseline, pair.treatment))
    samples = []
    for name, pairs in groups.items():
        count = count_pairs(evaluation, len(pairs), f'in "{name}"', default=len(pairs))
        samples.append(Sample(name, None, [pairs[i] for i in _draw(seed, len(pairs), count)]))
    return samples


def _sample_outputs(study: Study, evaluation: EvaluationSpec) -> list[Sample]:
    """Every comparison uses the same sources, and the first run of each."""
    sources = list(study.sources.all())
    sources = [sources[i] for i in _draw(study.seed, len(sources), count_pairs(evaluation, len(sources), "sources"))]
    conditions = {
        (c.model.name, c.task, c.decoding, c.variant, c.strength): c
        for c in Condition.objects.filter(model__study=study).select_related("model")
    }
    chosen = choose_comparisons(evaluation, study.generation, [model.name for model in study.language_models.all()])
    sides = {
        name: [conditions[c.model, c.task, c.decoding, *treatment] for treatment in (("", ""), (c.variant, c.strength))]
        for name, c in chosen.items()
    }
    outputs = Output.objects.filter(condition__in={condition for both in sides.values() for condition in both}, run=1)
    texts = {
        (condition, source): (text, reason == "length")
        for condition, source, text, reason in outputs.values_list("condition", "source", "text", "finish_reason")
    }
    samples = []
    for name, both in sides.items():
        if missing := sum((condition.id, source.id) not in texts for condition in both for source in sources):
            raise UserError(f"{missing} texts of {name} are not written yet. Finish generating {study.name} first.")
        pairs = []
        for source in sources:
            (baseline, baseline_cut), (treatment, treatment_cut) = (texts[c.id, source.id] for c in both)
            pairs.append(Texts(source.text, baseline, treatment, (baseline_cut, treatment_cut)))
        samples.append(Sample(name, both[1], pairs))
    return samples


def _draw(seed: int, available: int, count: int) -> list[int]:
    return sorted(random.Random(derive_seed(seed, "pairs")).sample(range(available), count))
