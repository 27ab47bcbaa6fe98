"""Writing an export as a folder or a zip, with the manifest by which we know it again."""

import hashlib
import json
import shutil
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


def write_zip(files: Iterable[ExportFile], target: IO[bytes], compression: int = zipfile.ZIP_DEFLATED) -> None:
    with zipfile.ZipFile(target, "w", compression) as archive:
        for file in files:
            with archive.open(file.name, "w", force_zip64=True) as member:
                member.writelines(file.chunks)


def save(files: Iterable[ExportFile], target: Path) -> None:
    """Write a folder, or a zip if the name says so. Only an earlier export is ever overwritten."""
    folder = target.parent if target.suffix.lower() == ".zip" else target
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as staged:  # it has no name, so a killed process leaves nothing of it
        write_zip(files, staged, zipfile.ZIP_STORED if folder is target else zipfile.ZIP_DEFLATED)
        with zipfile.ZipFile(staged) as archive:
            same_study = _same_study(_manifest(target), json.loads(archive.read(MANIFEST)))
            if folder is target:
                ours = _earlier_files(folder) if same_study else []
                _put_in_place(folder, {name: archive.open(name) for name in archive.namelist()}, ours)
            else:
                staged.seek(0)
                _put_in_place(folder, {target.name: staged}, [target.name] if same_study else [])


def _put_in_place(folder: Path, streams: Mapping[str, IO[bytes]], ours: list[str]) -> None:
    """No file is replaced until all are copied. The copies have fixed names, so the next export takes up any left."""
    if foreign := [name for name in streams if (folder / name).exists() and name not in ours]:
        raise UserError(
            f"{folder / foreign[0]} exists, and is not from the same kind of export of this study. "
            "Choose another --out."
        )
    copies = {name: folder / f"{name}.partial" for name in streams}
    try:
        for name, copy in copies.items():
            copy.parent.mkdir(exist_ok=True)
            with copy.open("wb") as stream:
                shutil.copyfileobj(streams[name], stream)
        for name in set(ours) - set(copies):
            (folder / name).unlink(missing_ok=True)
        for name, copy in reversed(copies.items()):  # the manifest first, by which the next export knows the rest
            copy.replace(folder / name)
    finally:
        for copy in copies.values():
            copy.unlink(missing_ok=True)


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
