from collections.abc import Callable

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse, parse_cookie

from generation.inputs.files.inputs import MAX_FILE_BYTES
from ugldstudy.server.error_pages import error_page

MAX_UPLOAD_BYTES = 2 * MAX_FILE_BYTES + 2**24  # two corpora and a form
MAX_FORM_BYTES = 2**17
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def guard(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Refuses an oversized request before reading it, and sets the content security policy."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = _refuse_oversized(request) or respond(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def signed_in(cookies: str) -> bool:
    """From a Cookie header alone, so that it can be known before the body arrives."""
    session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    return SESSION_KEY in session and User.objects.filter(pk=session[SESSION_KEY], is_active=True).exists()


def _refuse_oversized(request: HttpRequest) -> HttpResponse | None:
    length = request.META.get("CONTENT_LENGTH") or ""
    if not length.isdecimal() or int(length) <= MAX_FORM_BYTES:
        return None
    if not request.path.startswith(("/new/", "/studies/", "/analyze/")):
        advice = "Go back and send less."
    elif not signed_in(request.headers.get("Cookie", "")):
        advice = "Uploads are for people who are signed in. Sign in again in another tab, then reload this page."
    elif int(length) > MAX_UPLOAD_BYTES:
        advice = f"One file may hold {MAX_FILE_BYTES // 2**20} MB; go back and send less."
    else:
        return None
    return error_page(413, "That is too large", f"Nothing was stored. {advice}")
