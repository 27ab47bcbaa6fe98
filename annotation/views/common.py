"""What all of an annotator's pages share: the wording, the notices, and surviving a failed write."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import quote

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers, patch_cache_control
from django.utils.translation import get_language_from_request
from django.views.decorators.http import require_http_methods

from annotation.models import Protocol
from annotation.spec import PROLIFIC_RETURN_URL
from annotation.wording import LANGUAGES, catalogue, direction, fill

log = logging.getLogger(__name__)

View = Callable[..., HttpResponse]

# What a notice says about pay, where that is not "no_pay". Only "busy" is no ending, and says nothing.
PAY_ADVICE = {
    "bad_link": "ask_about_pay",
    "elsewhere": "elsewhere_pay",
    "withdrawn_before": "withdrawn_before_pay",
    "busy": "",
}


def show(request: HttpRequest, protocol: Protocol, template: str, status: int = 200, **context: Any) -> HttpResponse:
    words = protocol.words
    context = {"instructions": words["instructions"]} | context
    context |= {"words": words, "direction": direction(words["language"]), "simulated": protocol.simulated}
    context |= {"on_panel": bool(protocol.spec.panel), "side_by_side": protocol.spec.long_texts and template == "page"}
    return render(request, f"annotator/{template}.html", context, status=status)


def notice(
    request: HttpRequest,
    protocol: Protocol,
    name: str,
    platform_id: str = "",
    code: str | None = None,
    status: int = 200,
    **context: Any,
) -> HttpResponse:
    """A page that ends the visit. With a `code`, people from a platform are asked to return their submission."""
    words = protocol.words
    leave = leaving(protocol, platform_id, code) if code and platform_id else {}
    if leave and "{code}" not in protocol.spec.platform.return_url:
        leave["return_url"] = ""  # a fixed address would report the study as completed
    pay = "" if protocol.spec.panel else words.get(PAY_ADVICE.get(name, "no_pay"))
    texts = {"title": words[f"{name}_title"], "text": words[name], "pay": pay}
    return show(request, protocol, "notice", status, **texts, **leave, **context)


def leaving(protocol: Protocol, platform_id: str, code: str | None, *, id_erased: bool = False) -> dict[str, Any]:
    template = protocol.spec.platform.return_url
    can_return = platform_id or (id_erased and "{id}" not in template)
    url = fill(template, code=code, id=quote(platform_id, safe="")) if can_return else ""
    from_platform = bool(platform_id) or id_erased
    return {
        "code": code,
        "return_url": url,
        "from_platform": from_platform,
        "to_prolific": template == PROLIFIC_RETURN_URL,
    }


def without_study(request: HttpRequest, template: str, status: int, **context: Any) -> HttpResponse:
    """For when the study cannot be read. The form names its language; failing that, the browser does."""
    language = request.POST.get("language") or get_language_from_request(request)[:2]
    language = language if language in LANGUAGES else "en"
    words = catalogue(language) | {"language": language, "contact": ""}
    return render(request, f"annotator/{template}.html", {"words": words, "direction": "ltr", **context}, status=status)


def retry_page(request: HttpRequest, status: int, *, cookies: bool = False) -> HttpResponse:
    """Offers to send the same form again."""
    form = [(name, value) for name, value in request.POST.items() if name != "csrfmiddlewaretoken"]
    return without_study(request, "retry", status, form=form, cookies=cookies)


def missing_page(request: HttpRequest) -> HttpResponse:
    return without_study(request, "missing", 404)


def annotator_page(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            response = view(request, **arguments)
        except DatabaseError:
            log.exception("An annotator's page failed, and they were asked to try again")
            response = retry_page(request, 503)
        if request.method == "POST":
            # Back to a form's reply gives the browser's "resubmit" error, unless the browser may keep that reply.
            patch_cache_control(response, private=True, no_cache=True)
        else:
            add_never_cache_headers(response)
        return response

    return require_http_methods(["GET", "HEAD", "POST"])(guarded)
