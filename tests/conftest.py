import os

import pytest
from django.conf import settings as django_settings
from hypothesis import settings

from tests.servers import Postgres, Redis, Site
from tests.support import SMOLLM, program

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ON_POSTGRES = bool(os.environ.get("UGLDSTUDY_TEST_POSTGRES"))
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop running in the main thread


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if ON_POSTGRES:
        django_settings.DATABASES["default"].update(HOST="127.0.0.1", PORT=request.getfixturevalue("postgres").port)


@pytest.fixture
def redis():
    server = Redis()
    yield server
    server.stop()


@pytest.fixture
def site(tmp_path, request):
    database = request.getfixturevalue("postgres").new_database() if ON_POSTGRES else ""
    site = Site(tmp_path / "home", database)
    yield site
    site.close()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A folder with a real tokenizer and random weights, for tests of the machinery around a model."""
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    folder = tmp_path_factory.mktemp("tiny-model")
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM)
    corpus = ["the house by the water was old and small", "good people make time to go in the big day"]
    tokenizer = tokenizer.train_new_from_iterator(corpus * 3, 400)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        initializer_range=0.5,
        eos_token_id=tokenizer.eos_token_id,
    )
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
