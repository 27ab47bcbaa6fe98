"""Writing an export as a folder or a zip, with the manifest by which we know it again."""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from generation.errors import ZIP_ERRORS, UserError
from generation.presentation.formats import ExportFile, text_file, to_json

MANIFEST = "manifest.json"


def with_manifest(files: Iterable[ExportFile], facts: Mapping[str, object]) -> Iterator[ExportFile]:
    """The files, then a manifest with their checksums. Each file must be read before the next is asked for."""
    digests = {}

    def hashed(file: ExportFile) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for chunk in file.chunks:
            digest.update(chunk)
            yield chunk
        digests[file.name] = digest.hexdigest()

    for file in files:
        yield ExportFile(file.name, hashed(file))
    yield text_file(MANIFEST, to_json({**facts, "sha256": digests}))


def write_zip(files: Iterable[ExportFile], target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            with archive.open(file.name, "w", force_zip64=True) as member:
                member.writelines(file.chunks)


def save(files: Iterable[ExportFile], target: Path) -> None:
    """Write a folder, or a zip if the name says so. Only an earlier export is ever overwritten."""
    folder = target.parent if target.suffix.lower() == ".zip" else target
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".export-") as name:
        staging = Path(name)
        if folder is not target:
            with (staging / target.name).open("wb") as stream:
                write_zip(files, stream)
            ours = [target.name] if _same_study(_manifest(target), _manifest(staging / target.name)) else []
        else:
            for file in files:
                (staging / file.name).parent.mkdir(exist_ok=True)
                with (staging / file.name).open("wb") as stream:
                    stream.writelines(file.chunks)
            ours = _earlier_files(folder) if _same_study(_manifest(folder), _manifest(staging)) else []
        names = [path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file()]
        if foreign := [name for name in names if (folder / name).exists() and name not in ours]:
            raise UserError(
                f"{folder / foreign[0]} exists, and is not from the same kind of export of this study. "
                "Choose another --out."
            )
        for name in set(ours) - set(names):
            (folder / name).unlink(missing_ok=True)
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(folder / name)


def _manifest(export: Path) -> dict[str, Any]:
    """Of a folder or a zip; empty if it is not one of ours."""
    try:
        if export.is_dir():
            return dict(json.loads((export / MANIFEST).read_bytes()))
        with zipfile.ZipFile(export) as archive:
            return dict(json.loads(archive.read(MANIFEST)))
    except (OSError, TypeError, *ZIP_ERRORS):
        return {}


def _same_study(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return "sha256" in old and old.get("study") == new["study"]


def _earlier_files(folder: Path) -> list[str]:
    names = [MANIFEST, *_manifest(folder)["sha256"]]
    return [name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())]
