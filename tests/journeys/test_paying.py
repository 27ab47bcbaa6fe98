"""Withdrawing on a phone, and paying from the dashboard."""

from django.contrib.auth.models import User
from playwright.sync_api import expect

from annotation.models import Annotator
from annotation.paying.ledger import build_ledger
from annotation.paying.prolific.lists import record_status
from tests.browsing import PHONE, assert_accessible, click
from tests.factories import person, published


def test_a_withdrawn_finisher_keeps_the_code_and_is_paid_once(browser, live_server, settings, client):
    settings.PUBLIC_URL = live_server.url
    protocol = published(1, pay={"minutes": 20})
    leaver = person(protocol, "leaver").start().finish()
    for pid in ("preview", "late", None):
        person(protocol, pid).start().finish()
    person(protocol, "idle").start()
    record_status(Annotator.objects.get(number=2), "NOT LISTED")
    record_status(Annotator.objects.get(number=3), "TIMED-OUT")
    code = protocol.spec.platform.completion_code

    with browser.new_context(viewport=PHONE) as context:
        page = context.new_page()
        page.goto(leaver.page.url)
        click(page, "Withdraw and delete")
        assert_accessible(page)
        with page.expect_navigation():
            page.get_by_role("button", name="Delete my data").dblclick()
        for step in (page.reload, page.go_back):
            step()
            expect(page.locator("#code")).to_have_text(code)
        assert_accessible(page)

        client.force_login(User.objects.create_superuser("ada"))
        session = client.cookies[settings.SESSION_COOKIE_NAME]
        context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        page.goto(f"{live_server.url}/studies/pairs/collect/")
        click(page, "Prolific and payment")
        assert_accessible(page)
        for button in ("Leave them out", "I have approved these", "I have paid these"):
            click(page, button)
        page.get_by_label("a004").check()
        click(page, "Mark as paid")
        expect(page.locator("main")).to_contain_text("Nothing is owed. £9.00 has been paid.")
    assert [line.state for line in build_ledger(protocol).lines] == [
        "paid",
        "nothing owed",
        "paid",
        "paid",
        "nothing owed",
    ]
