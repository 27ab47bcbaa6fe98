"""Error pages. An annotator gets theirs in their own language, with a way on."""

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
    text = "It was too large, or was sent to an address other than this site's own (UGLDSTUDY_URL)."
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
