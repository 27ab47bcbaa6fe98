"""Secrets are planted, and each role goes wherever it can. Routes, links and forms are found, not listed."""

import io
import re
import zipfile
from html.parser import HTMLParser
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from annotation.models import Annotator, Assignment
from tests.annotators import always
from tests.factories import pair_rows, pairs_study, person, published
from tests.prolific import TOKEN, stand_in
from tests.support import unpacked
from ugldstudy.models import Member

pytestmark = pytest.mark.django_db

PLATFORM = {
    "completion_code": "PLANTEDDONE",
    "no_consent_code": "PLANTEDDECLINED",
    "return_code": "PLANTEDRETURNED",
    "return_url": "https://sona.example.org/credit?credit_token=PLANTEDCREDIT&survey_code={id}",
}
ARGUMENTS = {"name": ["running", "draft"], "figure": ["forest"], "step": range(1, 7), "app_label": ["annotation"]}


def every_path(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        regex = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from every_path(pattern.url_patterns, regex)
            continue
        template, names = normalize(regex)[0]
        choices = [{}]
        for name in names:
            choices = [choice | {name: value} for choice in choices for value in ARGUMENTS.get(name, [1])]
        yield from ("/" + template % choice for choice in choices)


class WaysOn(HTMLParser):
    """A page's links, and its forms as sent with each button and each choice of a list."""

    def __init__(self, url, html):
        super().__init__()
        self.url, self.requests, self.form = url, [], None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, value = attributes.get("name"), attributes.get("value") or ""
        if target := attributes.get("href") or attributes.get("src"):
            self.requests.append(("GET", urljoin(self.url, target), {}))
        if tag == "form":
            self.form, self.fields, self.variants = attributes, {}, [{}]
        elif self.form and tag == "input" and name:
            self.fields.setdefault(name, value)
        elif self.form and tag == "button" and name:
            self.variants.append({name: value})
        elif tag == "select":
            self.list = name

    def handle_data(self, data):
        if self.form and self.lasttag == "option" and data in ARGUMENTS["name"]:
            self.variants.append({self.list: data})

    def handle_endtag(self, tag):
        if tag == "form" and self.form:
            method, url = self.form.get("method", "get").upper(), urljoin(self.url, self.form.get("action", ""))
            self.requests += [(method, url, self.fields | variant) for variant in self.variants]
            self.form = None


def find(secrets, client, methods):
    """For each secret that this client can get at, the first request that shows it."""
    waiting = [(method, path, {}) for path in every_path() for method in methods]
    waiting = [request for request in waiting if request[0] == "GET" or not request[1].startswith("/admin/")]
    tried, found = set(), {}
    for method, url, form in waiting:
        address = urlsplit(url)
        choice = tuple(value for name, value in form.items() if name in ("copy", "action"))
        key = method, address.path, tuple(parse_qs(address.query)), tuple(form), choice
        elsewhere = address.netloc or address.scheme or url.startswith(("/static/", "/logout/", "/admin/logout/"))
        if key in tried or elsewhere or method not in methods:
            continue
        tried.add(key)
        response = getattr(client, method.lower())(url, form)
        assert response.status_code < 500, (method, url)
        body = unpacked(response.getvalue())
        for secret in secrets:
            if secret.encode().lower() in (body + response.serialize_headers()).lower():
                found.setdefault(secret, f"{method} {url}")
        if "Location" in response:
            waiting.append(("GET", urljoin(url, response["Location"]), {}))
        elif "html" in response.get("Content-Type", ""):
            waiting += WaysOn(url, body.decode()).requests
    return found


def signed_in_as(role, *studies):
    user, client = User.objects.create_user(f"user{role}"), Client()
    for study in studies:
        Member.objects.create(study=study, user=user, role=role)
    client.force_login(user)
    return client


@pytest.fixture
def with_prolific(settings):
    with stand_in() as server:
        settings.PROLIFIC_URL, settings.PROLIFIC_TOKEN = server.url, TOKEN
        yield


def test_no_role_finds_a_secret_that_is_not_its_own(settings, with_prolific, undrawn):
    rows = pair_rows(1)
    rows[0]["baseline"] = "PLANTEDTEXT"
    protocol = published(rows, name="running", raters=1, ask_note=True, platform=PLATFORM)
    studies = protocol.study, pairs_study(rows, name="draft", platform=PLATFORM)
    annotator = person(protocol, "PLANTEDID", "PLANTEDSESSION").start()
    annotator.submit(**always("yes")(annotator.page), note="PLANTEDNOTE")
    annotator.submit(comment="PLANTEDCOMMENT")
    Annotator.objects.update(demographics={"Ethnicity simplified": "PLANTEDETHNICITY"})

    editors = {*re.findall(r"PLANTED\w+", str(PLATFORM)), protocol.token, Assignment.objects.get().token}
    editors |= {"PLANTEDID", "PLANTEDSESSION", "PLANTEDCOMMENT", "PLANTEDNOTE", "PLANTEDETHNICITY"}
    viewers = {"PLANTEDTEXT"}
    victim = User.objects.create_user("victim", password="anything")
    nobodys = {settings.SECRET_KEY, settings.PROLIFIC_TOKEN, victim.password, Annotator.objects.get().browser}
    secrets, every_method = nobodys | editors | viewers, ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")

    took_part = Client()
    took_part.cookies.load(dict(annotator.client.cookies))
    for stranger in (took_part, signed_in_as(0)):
        assert find(secrets, stranger, every_method) == {}
    found = find(secrets, signed_in_as(Member.Role.VIEWER, *studies), every_method)
    assert set(found) == viewers, found
    # This shows that the search can find what is planted. An owner may see all that an editor may.
    assert set(find(secrets, signed_in_as(Member.Role.OWNER, *studies), ["GET"])) == viewers | editors


def test_the_search_looks_inside_downloads():
    inner, outer = io.BytesIO(), io.BytesIO()
    for buffer, content in ((inner, lambda: b"PLANTED" * 50), (outer, inner.getvalue)):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("file", content())
    assert b"PLANTED" not in outer.getvalue()
    assert b"PLANTED" in unpacked(outer.getvalue())
