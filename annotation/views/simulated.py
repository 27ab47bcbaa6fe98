"""What a simulated annotator has in place of a browser."""

from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit

from django.http import HttpRequest, QueryDict
from django.urls import resolve

from annotation.views.entry import REHEARSAL_KEY


class SimulatedBrowser:
    """Calls the views directly. It goes through no handler, so it touches nothing that a site's requests share."""

    def __init__(self) -> None:
        self.cookies: dict[str, str] = {}

    def submit(self, url: str, form: Mapping[str, str | list[str]]) -> str:
        """Returns the address that the page leads on to, or "" if it leads nowhere."""
        request, address = HttpRequest(), urlsplit(url)
        request.method, request.path, request.COOKIES = "POST", address.path, self.cookies
        request.GET, request.POST = QueryDict(address.query), QueryDict(urlencode(form, doseq=True))
        request.META[REHEARSAL_KEY] = True
        page = request.resolver_match = resolve(address.path)
        response = page.func(request, **page.kwargs)
        if response.status_code >= 400:
            raise RuntimeError(f"the page {page.url_name} answered a simulated annotator with {response.status_code}")
        self.cookies |= {name: cookie.value for name, cookie in response.cookies.items()}
        return response.get("Location", "")
