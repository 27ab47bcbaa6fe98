"""Driving Chromium."""

from axe_playwright_python.base import AXE_SCRIPT

PHONE = {"width": 320, "height": 640}


def assert_accessible(page):
    """No axe-core violation in either colour scheme, and no sideways scrolling."""
    page.evaluate(AXE_SCRIPT)
    colours = {"runOnly": ["color-contrast", "link-in-text-block"]}  # all that the schemes differ in
    for scheme, rules in (("dark", colours), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate("options => axe.run(options)", rules | {"resultTypes": ["violations"]})["violations"]
        assert not [(violation["id"], violation["nodes"][0]["html"]) for violation in found], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def click(page, name):
    """Presses a button or a link, and waits for the page that it leads to."""
    with page.expect_navigation(timeout=120_000):
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def annotate(browser, link, **options):
    """Picks the first answers for the longer text of a pair, the second for the other. Returns the code, and those."""
    judged = {}
    with browser.new_context(viewport=PHONE, **options) as context:
        page = context.new_page()
        page.goto(link)
        while not page.locator("#code").count():
            if texts := page.locator(".text").all_text_contents():
                texts, groups = texts[-2:], page.locator("fieldset").all()
                judged[frozenset(texts)] = max(texts, key=len)
                for place, group in enumerate(groups):
                    text = texts[2 * place // len(groups)]
                    group.get_by_role("radio").nth(0 if len(text) == max(map(len, texts)) else 1).check()
            with page.expect_navigation():
                page.locator("button.primary").click()
        return page.inner_text("#code"), judged


def choose(page, label):
    for radio in page.get_by_label(label, exact=True).all():
        radio.check()


def shown(page):
    return [radio.input_value() for radio in page.locator("input:checked").all()]


def begin(page):
    """From the consent to the first page of texts."""
    click(page, "I agree")
    click(page, "Continue")
    return page
