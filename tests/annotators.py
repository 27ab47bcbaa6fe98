"""A scripted annotator, who knows only what a browser would: the pages' HTML."""

import ssl
from html.parser import HTMLParser
from urllib.parse import urljoin

import httpx

TLS = ssl.create_default_context()  # slow to make, so shared


class Page(HTMLParser):
    def __init__(self, url, html, status):
        super().__init__()
        self.url, self.html, self.status = url, html, status
        self.hidden, self.options, self.checked, self.links = {}, {}, {}, []
        self.texts, self.legends, self.headings, self.codes, self.return_codes = [], [], [], [], []
        self._into = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if attributes.get("type") == "hidden":
            self.hidden[attributes["name"]] = attributes["value"]
        if attributes.get("type") == "radio":
            self.options.setdefault(attributes["name"], []).append(attributes["value"])
            if "checked" in attributes:
                self.checked[attributes["name"]] = attributes["value"]
        if attributes.get("type") == "checkbox" and "value" in attributes:
            self.options.setdefault(attributes["name"], []).append(attributes["value"])
            if "checked" in attributes:
                self.checked.setdefault(attributes["name"], []).append(attributes["value"])
        if tag == "a":
            self.links.append(attributes["href"])
        lists = {"text": self.texts, "legend": self.legends, "h1": self.headings, "code": self.codes}
        key = "return-code" if attributes.get("id") == "return-code" else attributes.get("class") if tag == "p" else tag
        self._into = (lists | {"return-code": self.return_codes}).get(key)
        if self._into is not None:
            self._into.append("")

    def handle_endtag(self, tag):
        self._into = None

    def handle_data(self, data):
        if self._into is not None:
            self._into[-1] += data

    @property
    def title(self):
        return self.headings[0]

    @property
    def code(self):
        return self.codes[0] if self.codes else None


def by_text(page):
    """Follows an attention check, and otherwise says no to a text that contains "BAD"."""
    if "select “" in page.legends[0]:
        return {
            name: "yes" if "“Yes”" in legend else "no" for name, legend in zip(page.options, page.legends, strict=True)
        }
    return {f"q1-{n}": "no" if "BAD" in text else "yes" for n, text in enumerate(page.texts[-_cards(page) :], 1)}


def _cards(page):
    return max(2, sum(name.startswith("q1-") for name in page.options))


def always(answer):
    return lambda page: dict.fromkeys(page.options, answer)


class Person:
    """Over real HTTP, unless given another transport."""

    def __init__(self, link, pid=None, session=None, transport=None):
        self.client = httpx.Client(follow_redirects=True, timeout=120, transport=transport, verify=TLS)
        query = {name: value for name, value in (("PROLIFIC_PID", pid), ("SESSION_ID", session)) if value}
        self.link = str(httpx.URL(link, params=query or None))
        self.seen = []

    def open(self, url=None):
        return self._arrive(self.client.get(urljoin(self.link, url or "")))

    def submit(self, page=None, **form):
        page = page or self.page
        return self._arrive(self.client.post(page.url, data=page.hidden | form))

    def start(self):
        """Agrees and reads the instructions, unless turned away."""
        if 'name="consent"' in self.open().html and "/start/1/" in self.submit(consent="yes").url:
            self.submit()
        return self

    def answer(self, pages, judge=by_text):
        for _ in range(pages):
            self.submit(**judge(self.page))
        return self

    def finish(self, judge=by_text):
        for _ in range(1000):
            if not self.page.options:
                break
            self.answer(1, judge)
        if "<textarea" in self.page.html:
            self.submit()
        return self

    def _arrive(self, response):
        self.page = Page(str(response.url), response.text, response.status_code)
        self.seen.append(self.page)
        return self.page
