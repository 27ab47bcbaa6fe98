"""Error pages. An annotator gets theirs in their own language, with a way on."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from annotation.views.common import missing_page, retry_page


def error_page(status: int, title: str, text: str) -> HttpResponse:
    """Rendered without the request, so that it needs no database."""
    return HttpResponse(render_to_string("error.html", {"title": title, "text": text}), status=status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if _is_annotators(request):
        return retry_page(request, 403, cookies=True)
    return error_page(403, "That form has expired", "Go back, reload the page and send it again.")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TooManyFilesSent):
        limit = f"One upload may hold {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,}"
        advice = "Join them into one file, with a document on each line."
        return error_page(400, "That is too many files", f"Nothing was stored. {limit}. {advice}")
    if isinstance(exception, RequestDataTooBig):
        limit = f"Pasted text may hold {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB"
        return error_page(400, "That is too much text", f"Nothing was stored. {limit}; upload it as a file.")
    if isinstance(exception, TooManyFieldsSent):
        limit = f"One form may hold {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,}"
        return error_page(400, "That is too many fields", f"Nothing was stored. {limit}; go back and send fewer.")
    text = "It was damaged on its way. Go back and send it again."
    if isinstance(exception, DisallowedHost):
        text = "It was sent to an address other than this site's own (UGLDSTUDY_URL)."
    return error_page(400, "That request cannot be served", text)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(403, "Your role does not allow this", "Ask the study's owner to change it.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_annotators(request):
        return missing_page(request)
    return error_page(
        404, "There is no such page", "It may have been deleted, or belong to a study that is not shared with you."
    )


def server_error(request: HttpRequest) -> HttpResponse:
    if _is_annotators(request):
        return retry_page(request, 500)
    return error_page(500, "Something went wrong", "The server's log has the details. Please try again.")


def _is_annotators(request: HttpRequest) -> bool:
    return request.path.startswith(("/s/", "/a/"))
