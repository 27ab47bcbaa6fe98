import io
import json
import re
import shlex
import zipfile
from datetime import timedelta
from html import unescape

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from generation.models import Task
from generation.tasks.worker import Worker
from tests.annotation.ratings_files.test_ratings_files import KEY, QUALTRICS
from tests.browsing import PHONE, assert_accessible, click
from tests.generation.inputs.saving import workbook
from ugldstudy.exports import uploaded_ratings
from ugldstudy.models import RatingsUpload

pytestmark = pytest.mark.django_db(transaction=True)

# Three pairs, in which "<b>new" gains 1, 2 and 3 points; one rater left a code.
WIDE = "item,rater,old,<b>new\np1,r1,1,2\np1,r2,-99,2\np2,r1,2,4\np3,r1,2,5\n"
GAIN = " against 1.67 for “old”"


@pytest.fixture
def ada(client):
    client.force_login(User.objects.create_user("ada"))
    return client


def upload(client, content, name="r.csv"):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return client.post("/analyze/", {"ratings": file}, follow=True)


def send(client, page, **changes):
    """Sends the form as it was shown."""
    shown = {field.name: field.value() for field in page.context["form"] if field.value() is not None}
    return client.post(f"{page.request['PATH_INFO']}?{page.request['QUERY_STRING']}", shown | changes, follow=True)


def test_from_upload_to_export_with_the_command_that_gives_the_same(ada, run, tmp_path, monkeypatch, undrawn):
    refused = send(ada, upload(ada, WIDE))
    assert "-99 lies apart" in refused.text
    report = send(ada, refused, missing="-99")
    assert GAIN in report.text
    assert "<b>new" not in report.text
    assert send(ada, refused, missing="-99").request["PATH_INFO"] == report.request["PATH_INFO"]

    export = ada.get(report.request["PATH_INFO"] + "export.zip")
    exported = zipfile.ZipFile(io.BytesIO(b"".join(export.streaming_content))).read("results.json")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.csv").write_text(WIDE)
    command = shlex.split(unescape(re.search("<pre>ugldstudy (.*)</pre>", report.text)[1]))
    assert json.loads(run(*command, "--json")) == json.loads(exported)


def test_a_survey_gets_a_draft_and_keeps_its_key(ada):
    page = upload(ada, QUALTRICS)
    draft = b"".join(ada.get(page.request["PATH_INFO"] + "?draft").streaming_content).decode("utf-8-sig")
    assert "\nQ2,,,,,,Two?\n" in draft
    refused = send(ada, page, key=SimpleUploadedFile("key.csv", KEY.encode()), baseline="nobody")
    assert "Set “The baseline system” to one of: baseline, new" in refused.text
    report = send(ada, refused, baseline="new")
    assert "8 answers from 2 annotators" in report.text
    again = ada.get(page.request["PATH_INFO"])
    assert (again.context["key"].name, again.context["form"]["baseline"].value()) == ("key.csv", "new")
    assert all(report.request["PATH_INFO"] in own.text for own in (again, ada.get("/analyze/")))


def test_several_files_are_read_as_one(ada):
    rows = "pair,system,answer\n1,baseline,{}\n1,new,5\n2,baseline,2\n2,new,{}\n"
    files = [SimpleUploadedFile(name, rows.format(n, n + 1).encode()) for n, name in enumerate(["a.csv", "b.csv"], 1)]
    report = send(ada, ada.post("/analyze/", {"ratings": files}, follow=True))
    assert "8 answers from 2 annotators" in report.text
    assert "ugldstudy analyze a.csv b.csv" in report.text
    assert "--good" not in report.text.partition("<pre>")[0]


def test_a_large_workbook_waits_for_a_worker_and_asks_for_its_sheet(ada, monkeypatch):
    monkeypatch.setattr("annotation.size.SMALL_ROWS", 0)

    def after_waiting(page):
        assert "Waiting for a worker" in page.text
        Worker().drain()
        return ada.get(f"{page.request['PATH_INFO']}?{page.request['QUERY_STRING']}", follow=True)

    rows = [line.split(",") for line in WIDE.split()]
    page = after_waiting(upload(ada, workbook(Pilot=rows[:2], Main=rows), "r.xlsx"))
    assert "Which holds the ratings?" in page.text
    page = after_waiting(ada.get(page.request["PATH_INFO"] + "?sheet=Main"))
    assert GAIN in after_waiting(send(ada, page, missing="-99")).text


def test_mistakes_are_named(ada):
    assert "Waiting for a worker" in upload(ada, WIDE * 5000).text  # larger than any form may be
    assert "seems to be a PDF" in upload(ada, b"%PDF-1.4", "r.pdf").text
    assert "Choose a file first" in ada.post("/analyze/", follow=True).text
    assert "needs a column and its values" in send(ada, upload(ada, WIDE), keep="r1").text


def test_an_upload_is_private_and_is_forgotten(ada, client):
    report = send(ada, upload(ada, WIDE), missing="-99").request["PATH_INFO"]
    columns = report.rsplit("/", 2)[0] + "/"
    client.force_login(User.objects.create_superuser("bo"))
    own = upload(client, WIDE).request["PATH_INFO"]
    for path in (columns, report, f"{report}export.zip", report.replace(columns, own)):
        assert client.get(path).status_code == 404
    client.post(f"{columns}delete/")
    client.post(f"{own}delete/")
    uploaded_ratings.forget_old_analyses()
    assert (RatingsUpload.objects.get().user.username, Task.objects.count()) == ("ada", 2)
    RatingsUpload.objects.update(created_at=timezone.now() - timedelta(days=8))
    uploaded_ratings.forget_old_analyses()
    assert (RatingsUpload.objects.count(), Task.objects.count()) == (0, 0)


def test_in_a_browser_on_a_phone(ada, browser, live_server):
    with browser.new_context(viewport=PHONE) as context:
        context.add_cookies(
            [{"name": name, "value": c.value, "url": live_server.url} for name, c in ada.cookies.items()]
        )
        page = context.new_page()
        page.goto(f"{live_server.url}/analyze/")
        page.get_by_label("The ratings").set_input_files({"name": "r.csv", "mimeType": "", "buffer": WIDE.encode()})
        click(page, "Upload")
        click(page, "Make the report")
        page.get_by_label("Codes for a missing answer").fill("-99")
        assert_accessible(page)
        click(page, "Make the report")
        page.locator(".grid summary").click()
        assert unescape(GAIN) in page.inner_text("main")
        assert_accessible(page)
