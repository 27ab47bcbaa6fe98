"""A large study's export is made by a worker."""

import io
import re
import time
import zipfile
from datetime import timedelta

import pytest
from django.db.models import F

from annotation import size
from generation.models import Task
from generation.presentation.formats import ExportFile, text_file
from generation.tasks.worker import Worker
from tests.factories import fill_seats, published
from ugldstudy.exports import stored
from ugldstudy.models import ExportPart

pytestmark = pytest.mark.django_db(transaction=True)
ZIP, PAGE = "/studies/pairs/export.zip", "/studies/pairs/export/"


@pytest.fixture
def protocol(monkeypatch):
    monkeypatch.setattr(size, "SMALL_ROWS", 0)
    monkeypatch.setattr(stored, "PART_BYTES", 50)
    return published()


def test_its_address_gives_the_zip_once_it_is_made_and_never_an_outdated_one(admin_client, protocol, monkeypatch):
    def export_study(study):
        return [text_file("people.txt", str(protocol.annotators.count()))]

    def people(url):
        response = admin_client.get(url)
        content = response.getvalue()
        assert (len(content), response["Content-Disposition"]) == (
            int(response["Content-Length"]),
            'attachment; filename="pairs.zip"',
        )
        return int(zipfile.ZipFile(io.BytesIO(content)).read("people.txt"))

    monkeypatch.setattr(stored, "export_study", export_study)
    waiting = [admin_client.get(ZIP, follow=True) for _ in range(2)]
    assert [(page.status_code, "Waiting for a worker" in page.text) for page in waiting] == [(202, True)] * 2
    Worker().drain()
    assert (people(ZIP), Task.objects.count()) == (0, 1)

    fill_seats(protocol, 1)
    page = admin_client.get(PAGE).text
    assert "has changed since then" in page
    assert people(re.search(rf"{ZIP}\?made=\d+", page)[0]) == 0
    assert admin_client.get(ZIP).url == PAGE
    Worker().drain()
    assert people(ZIP) == 1

    stored.forget_old_exports()
    assert Task.objects.count() == 2
    Task.objects.update(lease_until=F("lease_until") - timedelta(minutes=62))
    stored.forget_old_exports()
    assert not ExportPart.objects.exists()
    assert "No export is being made" in admin_client.get(PAGE).text


def test_cancel_stops_the_worker_in_the_middle_of_a_file(admin_client, protocol, monkeypatch):
    def endless():
        for _ in range(1000):
            if "Writing endless.txt" in admin_client.get(PAGE).text:
                admin_client.post(PAGE, {"action": "cancel"})
            time.sleep(0.02)
            yield b"x"
        pytest.fail("it was not stopped")

    monkeypatch.setattr(stored, "export_study", lambda _: [ExportFile("endless.txt", endless())])
    admin_client.get(ZIP)
    Worker().drain()
    assert "The export was cancelled" in admin_client.get(PAGE).text
    assert not ExportPart.objects.exists()
