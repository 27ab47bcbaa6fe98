"""Reading pairs that were made elsewhere."""

from collections import Counter
from collections.abc import Iterable

from annotation.design.comparisons import check_comparison_count
from annotation.spec import PairSpec, PairsSpec
from generation.errors import UserError
from generation.inputs.files.cells import name_key, value_key
from generation.inputs.files.inputs import FileFinder, InputFile, Reading, one_file
from generation.inputs.files.tables import Record, read_numbered, read_table
from generation.inputs.files.texts import TextColumn, read_aligned
from generation.inputs.matching import match_by_id
from generation.presentation.messages import FileOnly, Message
from generation.spec import MAX_TEXT_LENGTH

DEFAULT_COMPARISON = "treatment"
USUAL_NAMES = (*PairSpec.model_fields, "original", "old", "new", "complex", "simple", "before", "after", "output")


def read_pairs(spec: PairsSpec, find: FileFinder, show_source: bool = False) -> tuple[list[PairSpec], str]:
    reading = Reading()
    if spec.files:
        origin, rows = " and ".join(spec.files.values()), _read_files(spec, find, reading)
    else:
        origin, rows = spec.file or "pairs.rows", spec.rows or _read_file(spec, find, show_source, reading)
    # "Soft" and "soft" are one comparison, under the spelling that comes first.
    names: dict[str, str] = {}
    pairs = []
    for row in rows:
        name = " ".join(row.comparison.split()) or DEFAULT_COMPARISON
        pairs.append(row.model_copy(update={"comparison": names.setdefault(value_key(name), name)}))
    check_comparison_count(len(names), f"Check which column of {origin} names the comparison: each value makes one.")
    comparisons = "1 comparison" if len(names) == 1 else f"{len(names)} comparisons"
    summary = reading.summary(f"{origin}: {len(pairs):,} pairs in {comparisons}")
    if repeats := describe_repeats((pair.comparison, pair.source, pair.baseline, pair.treatment) for pair in pairs):
        summary = Message(summary, f". Warning: {repeats.removesuffix('.')}")
    return pairs, summary


def describe_repeats(pairs: Iterable[tuple[str, ...]]) -> str:
    """Each pair is what tells it from the others, ending with its treatment's text."""
    counts = Counter(pairs)
    if not (repeats := counts.total() - len(counts)):
        return ""
    examples = ", ".join(f'"{pair[-1][:40]}" {n} times' for pair, n in counts.most_common(3) if n > 1)
    return (
        f"{repeats:,} of {counts.total():,} pairs repeat an earlier one ({examples}). "
        "The tests take each as new evidence, so remove the repeats."
    )


def _read_files(spec: PairsSpec, find: FileFinder, reading: Reading) -> list[PairSpec]:
    """A file for each part of a pair, matched by id or else line by line."""
    files = {
        str(part): one_file(find, name).read_as(spec.sheet, spec.encoding) for part, name in (spec.files or {}).items()
    }
    columns = {str(part): column for part, column in spec.columns.items()}
    shared_id = None if "id" in files else columns.get("id")
    rows = {
        part: read_aligned(file, reading, TextColumn(columns.get(part), spec.header, shared_id))
        for part, file in files.items()
    }
    ids = {place: row.ids for place, row in enumerate(rows["baseline"]) if row.text}
    texts = {part: [row.text for row in own] for part, own in rows.items()}
    for part in sorted(files.keys() - {"baseline"}):
        if (by_id := match_by_id(files[part].name, ids, rows[part], reading)) is not None:
            texts[part] = [by_id.get(place, "") for place in range(len(rows["baseline"]))]
    count = max((place + 1 for lines in texts.values() for place, line in enumerate(lines) if line), default=0)
    if any(len(lines) < count for lines in texts.values()):
        counts = " and ".join(f"{files[part].name} has {len(lines):,}" for part, lines in texts.items())
        raise UserError(f"The files need the same number of rows, but {counts}. Leave a missing text's row empty.")
    records = []
    for place in range(count):
        values = {part: lines[place] for part, lines in texts.items()}
        if values["baseline"] and values["treatment"]:
            records.append(Record(place + 1, values))
        else:
            reading.skip(place + 1, "without both texts")
    if not records:
        raise UserError(f"{files['baseline'].name} and {files['treatment'].name} have no row with both texts.")
    return _checked(files["treatment"], records, {part: file.name for part, file in files.items()}, [])


def _read_file(spec: PairsSpec, find: FileFinder, show_source: bool, reading: Reading) -> list[PairSpec]:
    file = one_file(find, spec.file or "").read_as(spec.sheet, spec.encoding)
    given = {str(part): str(name) for part, name in spec.columns.items()}
    if spec.header is False or (given and all(name.isdecimal() for name in given.values())):
        if not {"baseline", "treatment"} <= given.keys():
            example = FileOnly(", as in columns = { baseline = 2, treatment = 3 }")
            raise UserError(Message("Give both texts' columns by number", example, "."))
        records = read_numbered(file, given, USUAL_NAMES, spec.header, reading)
        return _checked(file, records, {part: f"column {place}" for part, place in given.items()}, list(given))
    names = {column: column for column in PairSpec.model_fields} | given
    required = list(dict.fromkeys(["baseline", "treatment", *given]))
    # The pages call a source the original, so where it is shown a file may call it that too.
    if show_source and "source" not in given and "original" not in map(name_key, given.values()):
        names["original"] = "original"
    remedy = Message(
        "Rename its columns, or say which of them are the baseline and the treatment",
        FileOnly(
            ' (in a study file: columns = { baseline = "old", treatment = "new" }, or numbers if it has no header)'
        ),
        ".",
    )
    records = read_table(file, names, required, remedy, reading)
    if {"source", "original"} <= records[0].values.keys():
        problem = f"{file.name} has a column named source and one named original."
        example = FileOnly(' (in a study file: columns = { source = "original" })')
        raise UserError(Message(problem, " Say which of them annotators should see", example, "."))
    for _, values in records:
        values.setdefault("source", values.pop("original", ""))
    return _checked(file, records, names, required)


def _checked(file: InputFile, records: list[Record], names: dict[str, str], required: list[str]) -> list[PairSpec]:
    if any(record.values.get("comparison") for record in records):
        required.append("comparison")
    for number, values in records:
        for column, text in values.items():
            limit = 200 if column in ("comparison", "id") else MAX_TEXT_LENGTH
            if len(text) > limit or (not text and column in required and column != "source"):
                fault = f"is longer than {limit:,} characters" if text else "is empty"
                raise UserError(f"{file.name}, row {number}: {names[column]} {fault}. Mend or remove that row.")
    return [PairSpec(**record.values) for record in records]
