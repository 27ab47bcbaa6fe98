import gc
import os
import shutil

import pytest
from django.conf import settings as django_settings
from django.core.management import call_command
from hypothesis import settings

from generation.errors import UserError
from tests import shortcuts
from tests.servers import Postgres, Redis, Site
from tests.support import SMOLLM, program

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ON_POSTGRES = bool(os.environ.get("UGLDSTUDY_TEST_POSTGRES"))
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop running in the main thread

pytest.register_assert_rewrite("tests.browsing")


def pytest_configure(config):
    config.addinivalue_line("markers", "database: repeated on PostgreSQL by make test-postgres")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = set(item.fixturenames)
        uses_database = item.get_closest_marker("django_db") or fixtures & {"db", "transactional_db"}
        if uses_database and "browser" not in fixtures:
            item.add_marker("database")
    yield
    # Together, so that one of pytest's workers starts the process that they fork from, and short tests end the run.
    items.sort(key=lambda item: "new_site" not in item.fixturenames)


def pytest_collection_finish():
    gc.freeze()  # a worker collects garbage whenever it loads a model, and need not search the libraries for it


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


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("migrated"))
    site.run("list")
    site.sql("PRAGMA wal_checkpoint(TRUNCATE)")  # so that the one file is the whole database
    return site.home / "db.sqlite3"


@pytest.fixture(scope="session")
def migrated_postgres(tmp_path_factory, postgres):
    url = postgres.new_database()
    Site(tmp_path_factory.mktemp("migrated"), url).run("list")
    return url.rpartition("/")[2]


@pytest.fixture
def new_site(tmp_path, request):
    """Makes installations and stops their processes. Unless told otherwise, one has its tables already."""

    def new_site(name="home", *, postgres=False, migrated=True):
        url = ""
        if postgres:
            template = request.getfixturevalue("migrated_postgres") if migrated else None
            url = request.getfixturevalue("postgres").new_database(template)
        site = Site(tmp_path / name, url)
        sites.append(site)
        if migrated and not postgres:
            shutil.copy(request.getfixturevalue("migrated_sqlite"), site.home)
        return site

    sites = []
    yield new_site
    for site in sites:
        site.close()


@pytest.fixture
def site(new_site):
    return new_site(postgres=ON_POSTGRES)


@pytest.fixture
def first_run(new_site):
    """A site as its user first meets it: an empty data folder, and a new interpreter for each command."""
    site = new_site(postgres=ON_POSTGRES, migrated=False)
    site.forks = False
    return site


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("generation.presentation.figures._render", shortcuts.empty_figure)


@pytest.fixture
def run(capsys):
    """Runs a command in this process, on the test's database, and returns what it printed."""

    def run(*arguments):
        call_command(*map(str, arguments))
        return capsys.readouterr().out

    return run


@pytest.fixture
def told(capsys):
    """Like `run`, with standard error too and on one line. A command that must fail gives its message."""

    def told(*arguments, ok=True):
        if not ok:
            with pytest.raises(UserError) as refusal:
                call_command(*map(str, arguments))
            return str(refusal.value)
        call_command(*map(str, arguments))
        return " ".join("".join(capsys.readouterr()).split())

    return told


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

    path = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
