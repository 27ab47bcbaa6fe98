"""What a draft on Prolific says, and the checks before one is made."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.conf.locale import LANG_INFO
from django.utils.html import escape
from markdown_it import MarkdownIt

from annotation.models import Protocol
from annotation.paying.prolific import api
from annotation.paying.prolific.lists import people_needed, study_url, whole_minutes
from annotation.planning.cost import cost_of
from annotation.publishing.preflight import link_is_local
from generation.errors import UserError

# Where Django knows no English name for a language, or another than Prolific's.
LANGUAGE_NAMES = {"zh": "Chinese Mandarin", "fil": "Filipino Tagalog", "nb": "Norwegian", "fa": "Persian Farsi"}

# Only what gives tags that Prolific allows in a description.
_markdown = MarkdownIt("zero").enable(["emphasis", "list", "escape", "entity", "link", "heading"])
for _rule in ("link_open", "link_close"):
    _markdown.add_render_rule(_rule, lambda *_: "")


class Project(NamedTuple):
    id: str
    title: str
    workspace: api.Item


def projects() -> list[Project]:
    found = [
        Project(project.id, project.title, workspace)
        for workspace in api.items("workspaces/")
        for project in api.items(f"workspaces/{workspace.id}/projects/")
    ]
    if not found:
        raise UserError("This Prolific account has no project. Make one there first.")
    return found


def check_draftable(protocol: Protocol) -> None:
    if protocol.simulated:
        raise UserError("A rehearsal cannot go to Prolific.")
    if linked := Protocol.objects.values_list("prolific_id", flat=True).get(pk=protocol.pk):
        raise UserError(f"This study already has the Prolific study {linked}. Edit that one there.")
    if link_is_local():
        raise UserError(
            "The study's link works on this computer only, so nobody on Prolific could open it. "
            "Give the site a public address first: see Deployment in the manual."
        )


def describe(protocol: Protocol, project_name: str, earlier: Sequence[str]) -> dict[str, Any]:
    cost, platform, words = cost_of(protocol), protocol.spec.platform, protocol.words
    project = _find_project(project_name)
    currency = api.read(api.Balance, api.call("GET", f"workspaces/{project.workspace.id}/balance/")).currency_code
    if currency != cost.pay.currency:  # a reward is a bare number
        raise UserError(
            f"This study pays in {cost.pay.currency}, but the workspace “{project.workspace.title}” pays in "
            f"{currency}. Choose a project in another workspace, or copy the study and change its currency."
        )
    more = f"<p>{escape(words['another_pay'])}</p>" if protocol.spec.questionnaires_per_annotator > 1 else ""
    blocked = [{"filter_id": "previous_studies_blocklist", "selected_values": list(earlier)}] if earlier else []
    return {
        # Participants see the name and the description, so neither gives away the hypothesis.
        "name": words["page_title"],
        "internal_name": protocol.study.name,
        "description": _first_paragraph(words["consent"]) + more,
        "project": project.id,
        "external_study_url": study_url(protocol),
        "prolific_id_option": "url_parameters",
        "total_available_places": people_needed(protocol),
        "estimated_completion_time": whole_minutes(cost),
        "reward": cost.reward,
        "device_compatibility": ["desktop", "tablet", "mobile"],
        "filters": [_first_language_filter(protocol.language, project), *blocked],
        "completion_codes": [
            {"code": platform.completion_code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]},
            _return_code(platform.no_consent_code, "NO_CONSENT", "Did not consent"),
            _return_code(platform.return_code, "OTHER", "The study was full, or could not be continued"),
        ],
    }


def _find_project(name: str) -> Project:
    known = projects()
    matching = [project for project in known if name in ("", project.id, project.title)]
    if len(matching) != 1:
        choices = "; ".join(f"{project.id} ({project.title}, in {project.workspace.title})" for project in known)
        raise UserError(f"Name one of the account's projects for the draft: {choices}.")
    return matching[0]


def _first_paragraph(consent: str) -> str:
    """As HTML, without the headings before it."""
    tokens = _markdown.parse(consent)
    start = next((i for i, token in enumerate(tokens) if token.level == 0 and token.tag in ("p", "ul", "ol")), 0)
    end = next((i for i in range(start + 1, len(tokens)) if tokens[i].level == 0), start)
    return _markdown.renderer.render(tokens[start : end + 1], _markdown.options, {}).strip()


def _return_code(code: str | None, kind: str, reason: str) -> dict[str, Any]:
    return {"code": code, "code_type": kind, "actions": [{"action": "REQUEST_RETURN", "return_reason": reason}]}


def _first_language_filter(language: str, project: Project) -> dict[str, Any]:
    """The choices' ids are not stable, so the language is looked up by its English name."""
    name = str(LANG_INFO.get(language, {}).get("name", language))
    names = {own.casefold() for own in (name, *LANGUAGE_NAMES.get(language, "").split())}
    for known in api.listed(api.Filter, "filters/", workspace_id=project.workspace.id):
        if known.filter_id == "first-language" and isinstance(known.choices, dict):
            labels = {key: re.split(r"\s*[-/]\s*", str(label).casefold()) for key, label in known.choices.items()}
            chosen = [key for key, parts in labels.items() if names.intersection(parts)]
            if chosen:
                return {"filter_id": "first-language", "selected_values": chosen}
    raise UserError(f"Prolific offers no first-language filter for {name}. Create the study there, then link it.")
