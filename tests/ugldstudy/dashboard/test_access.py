import re

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.design.texts import queue_scoring
from annotation.models import Annotator, Event, Response
from annotation.publishing.publication import publish
from annotation.rehearsal import rehearse
from annotation.simulated_people import Crowd
from annotation.views.entry import COOKIE
from generation.models import Study
from generation.presentation import figures
from generation.tasks import batches
from generation.tasks.trials import queue_trial
from generation.tasks.worker import Worker
from tests.factories import fill_seats, make_study, model_study_data, pair_rows, person, published
from tests.support import unpacked
from ugldstudy.accounts.passwords import first_account_token
from ugldstudy.dashboard import urls
from ugldstudy.dashboard.setup import uploads
from ugldstudy.models import Member, Setup
from ugldstudy.studies.rewriting import queue_rewriting

pytestmark = pytest.mark.django_db

QUERIES = {
    "pairs": "?comparison=m-paraphrase-soft&question=grammatical",
    "scored": "?system=soft&group=m,+paraphrase,+nucleus",
}
EDITORS_ONLY = {"names", "panel", "prolific", "private", "delete"}


def logged_in(name, study=None, role=None):
    user, client = User.objects.create_user(name), Client()
    if role:
        Member.objects.create(study=study, user=user, role=role)
    client.force_login(user)
    return client


def finished_study(model, name="tiny", sources=2):
    data = model_study_data(model, name) | {"evaluation": {"raters": 1, "questionnaire_size": 1}}
    study = make_study(data | {"sources": {"texts": [f"<script>SECRET-TEXT {i}." for i in range(sources)]}})
    batches.queue_missing(study)
    queue_scoring(study, after_texts=True)
    trial = queue_trial(
        study, model="m", source="Go.", task="paraphrase", variant="topk", strength="soft", tau=1, sample=1
    )
    queue_rewriting(study, "soft", ["<script>Go."])
    Worker().drain()
    fill_seats(publish(study, "test"), 2 * sources)
    Annotator.objects.update(comment="<script>PRIVATE comment")
    return study, trial


def routes(study, trial):
    """Every route of a study, with arguments that exist."""
    rewriting = study.tasks.get(kind="rewrite").pk
    reference, text = study.sources.first().texts.values_list("pk", flat=True)[:2]
    for pattern in urls.study_patterns:
        values = {
            "number": {"try": trial.pk, "rewrite": rewriting, "rewritten": rewriting, "text": text}.get(
                pattern.name, 1
            ),
            "kind": "csv",
            "reference": reference,
            "step": 3,
            "figure": "forest" if "results" in pattern.name else "entropy",
        }
        url = reverse(
            pattern.name, kwargs={"name": study.name} | {key: values[key] for key in pattern.pattern.converters}
        )
        yield pattern.name, url + QUERIES.get(pattern.name, "")


@pytest.mark.database
def test_every_route_as_a_stranger_an_annotator_an_outsider_a_viewer_and_the_owner(tiny_model, monkeypatch):
    # A PDF is slow to draw and cannot be searched, so each figure's SVG stands in for it.
    draw = figures._render
    monkeypatch.setattr(figures, "_render", lambda plot, kinds: dict.fromkeys(kinds, draw(plot, ["svg"])["svg"]))
    study, trial = finished_study(tiny_model)
    annotator, rater = Client(), Annotator.objects.get(platform_id="rater0")
    annotator.cookies[COOKIE] = rater.browser
    assert b'id="code"' in annotator.get(f"{study.protocol.link}?PROLIFIC_PID=rater0", follow=True).content
    outsider, viewer, owner = (
        logged_in("o"),
        logged_in("v", study, Member.Role.VIEWER),
        logged_in("w", study, Member.Role.OWNER),
    )
    events = Event.objects.count()
    for name, url in routes(study, trial):
        for nobody in (Client(), annotator):
            assert nobody.get(url).url.startswith("/login/"), url
            assert nobody.post(url).url.startswith("/login/"), url
        assert (outsider.get(url).status_code, outsider.post(url).status_code) == (404, 404), url
        assert viewer.post(url, {"state": "closed"}).status_code == (302 if name == "preview" else 403), url
        seen = viewer.get(url)
        assert seen.status_code == (403 if name in EDITORS_ONLY else 200), url
        assert not re.search(rb"PRIVATE|rater0|" + study.protocol.token.encode(), unpacked(seen.getvalue())), url
        page = owner.get(url)
        assert page.status_code == 200, url
        assert "html" not in page["Content-Type"] or not re.search(b"<script>|Nothing to show", page.content), url
    assert Event.objects.count() == events
    assert b"&lt;script&gt;PRIVATE" in owner.get("/studies/tiny/collect/1/").content

    setup = uploads.begin(User.objects.get(username="w"), {"pairs": {}})
    for url in ("/", "/new/", f"/new/{setup.pk}/", "/power/", "/password/", "/admin/", "/admin/annotation/pair/"):
        assert "/login/" in Client().get(url).url
        assert b"tiny" not in outsider.get(url).content
    assert outsider.get(f"/new/{setup.pk}/").status_code == 404
    assert outsider.post("/new/", {"copy": "tiny"}).status_code == 404


def test_no_pages_queries_grow_with_the_study(tiny_model, admin_client, undrawn):
    counts, _ = [], connection.features.supports_json_field  # which Django asks the database once
    for name, sources in (("small", 2), ("large", 5)):
        study, trial = finished_study(tiny_model, name, sources)
        counts.append({})
        for route, url in [("studies", "/"), *routes(study, trial)]:
            with CaptureQueriesContext(connection) as queries:
                admin_client.get(url).getvalue()
            counts[-1][route] = len(queries)
    assert counts[0] == counts[1]


def test_roles_and_deleting():
    protocol = published()
    study = protocol.study
    fill_seats(protocol, 1)
    rehearse(study, Crowd(), "test")
    owner, editor = logged_in("owner", study, Member.Role.OWNER), logged_in("colleague")
    assert editor.get("/studies/pairs-rehearsal/results/").status_code == 404
    owner.post("/studies/pairs/people/", {"username": "colleague", "role": Member.Role.EDITOR})
    owner.post("/studies/pairs/people/", {"username": "owner", "role": 0})
    assert sorted(study.members.values_list("role", flat=True)) == [2, 3]
    for page in ("results/", "collect/", "collect/1/", "results/pairs/?comparison=plain&question=grammatical"):
        assert b"SIMULATED: no person" in editor.get(f"/studies/pairs-rehearsal/{page}").content
    editor.post("/studies/pairs/collect/1/", {"action": "exclude", "reason": "a test run"})
    assert (study.events.first().actor, protocol.annotators.get().exclusion) == ("colleague", "a test run")
    for page in ("people", "delete"):
        assert (
            editor.post(f"/studies/pairs/{page}/", {"username": "colleague", "role": 3, "name": "pairs"}).status_code
            == 403
        )

    owner.post("/studies/pairs/delete/", {"name": "pair"})
    assert Study.objects.count() == 2
    owner.post("/studies/pairs/delete/", {"name": "pairs"})
    assert (Study.objects.count(), Response.objects.count()) == (0, 0)


@pytest.mark.database
def test_a_generated_and_published_study_can_be_deleted(tiny_model, admin_client):
    finished_study(tiny_model)
    admin_client.post("/studies/tiny/delete/", {"name": "tiny"})
    assert not Study.objects.exists()


def test_the_preview_takes_no_seat_and_stores_nothing(admin_client):
    checks = {"practice": [{"good": "a", "bad": "b"}], "gold": [{"good": "a", "bad": "b"}], "attention_checks": 1}
    published(pair_rows(2), comprehension={"question": "?", "options": ["a", "b"], "answer": "a"}, **checks)
    for step in range(1, 10):
        page = admin_client.post(
            f"/studies/pairs/preview/{step}/",
            {"consent": "yes", "action": "continue", "q1-1": "yes", "q1-2": "no"},
            follow=True,
        )
        assert b"Preview: nothing is stored" in page.content
    assert b"PREVIEW" in page.content
    assert not Annotator.objects.exists()


def test_the_first_account_needs_the_printed_link_which_then_stops_working(client):
    form = {"username": "first", "password1": "a long enough phrase", "password2": "a long enough phrase"}
    link = f"/first-account/{first_account_token()}/"
    assert link.encode() not in client.get("/login/").content
    assert client.post(f"/first-account/{'0' * 32}/", form).status_code == 404
    assert client.post(link, form).status_code == 302
    assert User.objects.get().is_superuser
    assert Client().post(link, form | {"username": "second"}).status_code == 404


def test_logins_are_throttled(client):
    User.objects.create_user("ada", password="right")
    statuses = [
        client.post("/login/", {"username": "ada", "password": password}).status_code
        for password in [*"wrong", "right"]
    ]
    assert statuses == [200] * 4 + [429] * 2


def test_the_admin_shows_records_and_cannot_change_them(admin_client):
    fill_seats(published(), 1)
    url = f"/admin/annotation/response/{Response.objects.first().pk}"
    assert [admin_client.get(page).status_code for page in ("/admin/annotation/response/", f"{url}/change/")] == [
        200,
        200,
    ]
    assert [admin_client.post(f"{url}/{action}/").status_code for action in ("change", "delete")] == [403, 403]


def test_forged_oversized_and_misdirected_requests_are_refused(admin_user):
    visitor = person(published(), "p").start()
    assert visitor.submit(comment="x" * 200_000).status == 413
    assert visitor.client.get(visitor.page.url, headers={"Host": "elsewhere.invalid"}).status_code == 400
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(admin_user)
    assert strict.post("/studies/pairs/delete/").status_code == 403


def test_a_viewer_gets_no_codes_and_nobody_sees_anothers_draft():
    study = published(platform={"completion_code": "SECRET"}).study
    viewer, editor = logged_in("v", study, Member.Role.VIEWER), logged_in("e", study, Member.Role.EDITOR)
    for page in ("study.toml", "settings/", "collect/"):
        assert ["SECRET" in client.get(f"/studies/pairs/{page}").text for client in (viewer, editor)] == [
            False,
            page != "settings/",
        ]
    Setup.objects.create(user=User.objects.get(username="e"), data={}, typed={"name": "unfinished"})
    assert ["unfinished" in client.get("/").text for client in (viewer, editor)] == [False, True]
