"""A study's wording as one file, for someone to translate or correct."""

import tomllib

import tomli_w
from django.db import transaction

from annotation.design.evaluation import stored_evaluation
from annotation.design.study_wording import keys_in_use
from annotation.models import is_published, log_event
from annotation.wording import PLACEHOLDER, catalogue
from generation.errors import UserError, suggest
from generation.inputs.files.inputs import InputFile
from generation.models import Study
from generation.presentation.tables import plural
from generation.spec import MAX_TEXT_LENGTH

HEAD = """\
# What annotators read. Translate what stands between the quotation marks, and leave the rest as it is.
# Keep every {word} in braces: the pages fill those in.

[evaluation.wording]
"""
OPTIONAL_PLACEHOLDERS = {"pairs", "unit", "minutes"}


def wording_file(study: Study) -> str:
    """An entry that is not in English has the English above it."""
    spec, english = stored_evaluation(study), catalogue("en")
    words, entries = catalogue(study.language) | spec.wording, []
    for key in keys_in_use(spec):
        original = english[key].splitlines() if words[key] != english[key] else []
        comment = "".join(f"# {line}\n" for line in original if line)
        entries.append(comment + tomli_w.dumps({key: words[key]}, multiline_strings=True))
    return "\n".join([HEAD, *entries])


@transaction.atomic
def store_wording(study: Study, file: InputFile, actor: str) -> Study:
    """Entries that the file lacks stay as they are."""
    entries, built_in = _read(file), catalogue(study.language)
    study = study.locked()
    if is_published(study):
        raise UserError("The study is published, so its wording is frozen. Copy the study to change it.")
    wording = stored_evaluation(study).wording | entries
    wording = {key: text for key, text in wording.items() if text.strip() not in ("", built_in[key].strip())}
    study.spec = study.spec | {"evaluation": study.spec.get("evaluation", {}) | {"wording": wording}}
    study.save(update_fields=["spec"])
    log_event(study, actor, f"Stored the wording, with {plural(len(wording), 'replacement')}")
    return study


def _read(file: InputFile) -> dict[str, str]:
    try:
        data = tomllib.loads(file.text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f'{file.name} cannot be read: {error}. Each entry is key = "text", with straight quotation marks around '
            "the text and none inside it."
        ) from None
    for table in ("evaluation", "wording"):
        data = data[table] if isinstance(data.get(table), dict) else data
    if not data:
        raise UserError(f"{file.name} has no entries. Start from the file that the study gives you.")
    for key, text in data.items():
        if fault := _fault(key, text):
            raise UserError(f"{file.name}: {fault} Nothing was stored.")
    return data


def _fault(key: str, text: object) -> str | None:
    english = catalogue("en")
    if key not in english:
        return f'there is no entry "{key}", and keys are not to be translated. {suggest(key, english)}'
    if not isinstance(text, str) or len(text) > MAX_TEXT_LENGTH or "\0" in text:
        return f"{key} must be a text in quotation marks, of at most {MAX_TEXT_LENGTH:,} characters."
    given, expected = (set(PLACEHOLDER.findall(version)) for version in (text, english[key]))
    if lost := text.strip() and expected - given - OPTIONAL_PLACEHOLDERS:
        return f"{key} must keep {{{min(lost)}}}, which the page fills in."
    if unknown := given - expected:
        return f"{key} has {{{min(unknown)}}}, which no page fills in. Leave what is in braces in English."
    return None
