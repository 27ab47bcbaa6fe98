"""From a stored study back to a study file."""

import re
from collections import Counter
from typing import Any

from django.db.models import QuerySet

from annotation.design.evaluation import evaluation_of, stored_evaluation
from annotation.design.ready_made import SIDES, stored_pairs
from annotation.models import Page, PageText
from generation.models import Study
from generation.spec import MAX_LEFT_OUT_REASON
from ugldstudy.studies.study_file import HEAD, check_study_file

CODES = ("completion_code", "no_consent_code", "return_code")


def snapshot(study: Study) -> dict[str, Any]:
    """A study file with its inputs inside it, so that it needs no other file. What annotators must not see stays so."""
    data: dict[str, Any] = {name: getattr(study, name) for name in HEAD}
    if original := study.rehearsal_of:
        data["name"] = f"{original.name}-simulated"
        if not study.sources.exists():  # it shows the original's texts
            whole = snapshot(original) | data
            return _fit_pairs(whole | {"evaluation": stored_evaluation(study).model_dump(exclude_none=True)})
    data["evaluation"] = evaluation_of(study).model_dump(exclude_none=True)
    if scoring := study.scoring.model_dump(exclude_none=True):
        data["scoring"] = scoring
    if not study.has_sources:
        return _fit_pairs(data | {"pairs": {"rows": _pairs_not_withdrawn(study)}})
    if study.generates:
        data |= {"models": pinned_models(study), "generation": study.generation.model_dump(exclude_none=True)}
    data["sources"] = _whole_sources(study)
    if "lexicon" in study.spec:
        data["lexicon"] = _whole_lexicon(study)
    if systems := [{"name": name, "texts": texts} for name, texts in stored_texts(study).items()]:
        data["systems"] = systems
    return _fit_pairs(data)


def forget_codes(platform: dict[str, str]) -> None:
    """A code pays for one study, so a copy gets new ones. Its return address takes them where it held an old one."""
    old = [platform.pop(key) for key in CODES if key in platform]
    old += re.findall(r"[?&]cc=([\w-]+)", platform["return_url"])  # Prolific's, which the settings need not name
    for code in old:
        platform["return_url"] = re.sub(rf"(?<=[=/]){code}(?![\w.-])", "{code}", platform["return_url"])


def withdrawn_sources(study: Study) -> dict[str, str]:
    """Each one's text, with the reason."""
    return dict(_withdrawn_pages(study).exclude(source_text="").values_list("source_text", "withdrawn_by__reason"))


def _withdrawn_pages(study: Study) -> QuerySet[Page]:
    return Page.objects.filter(questionnaire__protocol__study=study).exclude(withdrawn_by=None)


def _whole_sources(study: Study) -> dict[str, Any]:
    """A withdrawn source is left out rather than dropped, which would change the others' numbers and so their seeds."""
    left_out = dict(study.sources.exclude(left_out="").values_list("text", "left_out"))
    left_out |= {text: f"withdrawn: {why}"[:MAX_LEFT_OUT_REASON] for text, why in withdrawn_sources(study).items()}
    texts = study.sources.values_list("text", flat=True)
    sources = {"texts": list(texts), "left_out": left_out, "tuning": list(texts.filter(tuning=True))}
    return {key: value for key, value in sources.items() if value}


def _pairs_not_withdrawn(study: Study) -> list[dict[str, str]]:
    """A row that was never drawn goes too if it has a withdrawn source or, where those are not known, its text."""
    sources, unsourced = withdrawn_sources(study), _withdrawn_pages(study).filter(source_text="")
    texts = set(PageText.objects.filter(page__in=unsourced).values_list("text__text", flat=True))
    return [
        row for row in stored_pairs(study) if row["source"] not in sources and texts.isdisjoint(map(row.get, SIDES))
    ]


def _fit_pairs(data: dict[str, Any]) -> dict[str, Any]:
    """A study file that asks for more pairs than are left could not be created."""
    if sources := data.get("sources"):
        left = len(set(sources["texts"]).difference(sources.get("left_out", ()), sources.get("tuning", ())))
    else:
        left = min(Counter(row["comparison"] for row in data["pairs"]["rows"]).values(), default=0)
    if 0 < left < data["evaluation"].get("pairs", 0):
        data["evaluation"]["pairs"] = left
    return data


def stored_texts(study: Study) -> dict[str, list[str]]:
    """Each imported system's text for every source, empty where it is missing."""
    sources, systems = list(study.sources.values_list("id", flat=True)), {}
    for system in study.imported_systems:
        texts = dict(system.texts.values_list("source", "text"))
        systems[system.name] = [texts.get(source, "") for source in sources]
    return systems


def pinned_models(study: Study) -> list[dict[str, Any]]:
    """With the revision and the tau that were used."""
    stored = {model.name: model for model in study.language_models.only("study", "name", "revision", "tau")}
    models = [model.model_dump(exclude_none=True) for model in study.model_specs]
    for model in models:
        used = stored[model["name"]]
        if used.revision and not used.revision.startswith("folder-"):
            model["revision"] = used.revision
        if used.tau is not None:
            model["tau"] = used.tau
    return models


def _whole_lexicon(study: Study) -> dict[str, Any]:
    lexicon = study.lexicon
    kept = study.lexicon_spec.model_dump(include={"tokens", "exclude", "exclude_frequent"}) | {"words": lexicon.entries}
    if forms := {entry: lexicon.forms[entry] for entry in lexicon.entries if lexicon.forms[entry] != [entry]}:
        kept["forms"] = forms
    return kept


def settings_of(study: Study) -> dict[str, Any]:
    """A stored study's settings without their defaults, and with blanks for the inputs, which cannot change."""
    blanks: dict[str, Any] = {name: {"file": ""} for name in ("sources", "lexicon") if name in study.spec}
    blanks = blanks or {"pairs": {"file": ""}}
    blanks["systems"] = [{"name": system.name, "file": ""} for system in study.imported_systems] or None
    sections = {"evaluation": stored_evaluation(study).model_dump()}
    if study.generates:
        sections["generation"] = study.generation.model_dump()
        origin = ("expert", "lay") if study.lexicon_spec.expert else ("file",)  # which the defaults follow from
        blanks["lexicon"] = dict.fromkeys(origin, "") | {"tokens": study.lexicon_spec.tokens}
    if scoring := study.scoring.model_dump(exclude_none=True):
        sections["scoring"] = scoring
    models = {"models": [model.model_dump() for model in study.model_specs] or None}
    file = check_study_file({name: getattr(study, name) for name in HEAD} | sections | models | blanks)
    return file.without_defaults()
