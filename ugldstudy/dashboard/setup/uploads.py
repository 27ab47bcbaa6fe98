"""The files of a study that is being set up in the browser. Nothing here can reach the server's own files."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import chain, count
from pathlib import PureWindowsPath
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from annotation.design.pairs_file import DEFAULT_COMPARISON
from generation.errors import UserError
from generation.inputs.files.inputs import FileFinder, InputFile, check_size
from generation.models import Study
from ugldstudy.models import Setup, Upload
from ugldstudy.studies.study_file import StudyFile

PASTED = "pasted text.txt"
KEPT_FOR = timedelta(days=7)


def received(upload: UploadedFile) -> InputFile:
    name = upload.name or "upload"
    check_size(name, upload.size or 0)
    return InputFile(name, upload.read())


@transaction.atomic
def begin(
    user: User, data: dict[str, Any], trusted_folders: Sequence[str] = (), typed: dict[str, Any] | None = None
) -> Setup:
    Setup.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    return Setup.objects.create(user=user, data=data, trusted_folders=list(trusted_folders), typed=typed or {})


def held_for(user: User, study: Study) -> Setup:
    """Keeps an upload for a stored study while a mistake is mended."""
    return Setup.objects.filter(user=user, study=study).last() or Setup.objects.create(user=user, study=study, data={})


def begin_from_file(
    user: User, file: StudyFile, beside: Sequence[InputFile], trusted_folders: Sequence[str] = ()
) -> Setup:
    """What the study file holds itself, or names and came with, becomes uploads. Its paths are dropped."""
    data = file.without_defaults()
    files = {slot: [_as_json_lines(slot, records)] for slot, records in _take_inline(data).items() if records}
    for prefix, table, keys in _tables_with_files(data):
        for key in (key for key in keys if table.get(key)):
            files[f"{prefix}-{key}"] = [found for found in beside if found.name == PureWindowsPath(table[key]).name]
            table[key] = ""
    setup = begin(user, data, trusted_folders)
    for slot, found in files.items():
        replace(setup, slot, found)
    return setup


def _take_inline(data: dict[str, Any]) -> dict[str, list[dict[str, str]]]:
    lexicon = data.get("lexicon", {})
    inline = {
        "sources-file": [{"text": text} for text in data.get("sources", {}).pop("texts", [])],
        "lexicon-file": [{"word": word} for word in lexicon.pop("words", [])],
        "pairs-file": [{"comparison": DEFAULT_COMPARISON} | row for row in data.get("pairs", {}).pop("rows", [])],
    }
    if isinstance(lexicon.get("forms"), dict):
        forms = lexicon.pop("forms").items()
        inline["lexicon-forms"] = [{"lemma": lemma, "form": form} for lemma, own in forms for form in own]
    for number, system in enumerate(data.get("systems", []), 1):
        inline[f"systems-{number}-file"] = [{"text": text} for text in system.pop("texts", [])]
    return inline


def _tables_with_files(data: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], Sequence[str]]]:
    """Each with the start of its fields' names, and its keys that name files."""
    for name in ("sources", "lexicon", "pairs"):
        yield name, data.get(name, {}), ("file", "expert", "lay", "forms")
    yield "pairs-files", data.get("pairs", {}).get("files", {}), ("baseline", "treatment", "source")
    for number, system in enumerate(data.get("systems", []), 1):
        yield f"systems-{number}", system, ("file",)


@transaction.atomic
def replace(setup: Setup, slot: str, files: Iterable[InputFile]) -> None:
    setup.uploads.filter(slot=slot).delete()
    Upload.objects.bulk_create(Upload(setup=setup, slot=slot, name=file.name, data=file.data) for file in files)


def keep(setup: Setup, slot: str, chosen: Sequence[UploadedFile], pasted: str, *, prefer_paste: bool) -> None:
    """Pasted text replaces a file only when asked to. Emptying the box takes that text away again."""
    if chosen:
        replace(setup, slot, [received(upload) for upload in chosen])
    elif (pasted and prefer_paste) or not setup.uploads.filter(slot=slot).exclude(name=PASTED).exists():
        replace(setup, slot, [InputFile(PASTED, pasted.encode())] if pasted else [])


def names(setup: Setup) -> dict[str, str]:
    """What the study file will call the uploads of each setting; no two are the same."""
    held = defaultdict(list)
    for slot, name in setup.uploads.values_list("slot", "name"):
        held[slot].append(name)
    labels: dict[str, str] = {}
    for slot, files in held.items():
        label = f"{files[0]} and {len(files) - 1} more" if len(files) > 1 else files[0]
        numbered = (f"{label} ({number})" for number in count(2))
        labels[slot] = next(name for name in chain([label], numbered) if name not in labels.values())
    return labels


def finder(setup: Setup) -> FileFinder:
    slots = {label: slot for slot, label in names(setup).items()}

    def find(name: str) -> Iterator[InputFile]:
        if name not in slots:
            raise UserError(f"{name} has not been uploaded.")
        for upload in setup.uploads.filter(slot=slots[name]):
            yield InputFile(upload.name, bytes(upload.data))

    return find


def _as_json_lines(slot: str, records: list[dict[str, str]]) -> InputFile:
    return InputFile(f"{slot.removesuffix('-file')}.jsonl", "\n".join(map(json.dumps, records)).encode())
