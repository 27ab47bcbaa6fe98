import pytest

from tests.browsing import PHONE


@pytest.fixture
def phone(browser, live_server, settings):
    settings.PUBLIC_URL = live_server.url
    contexts = []

    def open_link(protocol, **options):
        contexts.append(browser.new_context(viewport=PHONE, has_touch=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.goto(f"{protocol.link}?PROLIFIC_PID=p")
        return page

    yield open_link
    for context in contexts:
        context.close()
