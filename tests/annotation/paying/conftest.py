import pytest

from annotation.paying.prolific import api
from tests.prolific import TOKEN, stand_in


@pytest.fixture
def prolific(settings, monkeypatch):
    with stand_in() as server:
        settings.PROLIFIC_URL, settings.PROLIFIC_TOKEN = server.url, TOKEN
        monkeypatch.setattr(api, "FIRST_WAIT_SECONDS", 0.01)
        monkeypatch.setattr(api, "TIMEOUT_SECONDS", 0.7)
        server.studies["abc"] = {"id": "abc"}
        yield server


@pytest.fixture
def public(settings):
    """An address that is only ever written into a draft, and never opened."""
    settings.PUBLIC_URL = "https://study.example"
