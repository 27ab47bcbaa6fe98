"""A large rehearsal and its export in the browser, made by a Celery worker that shares no disk with the site."""

import json
import re
import zipfile

import tomli_w
from playwright.sync_api import expect

from tests.browsing import assert_accessible, click
from tests.factories import pair_rows, without_gold
from tests.servers import altered


def test_a_rehearsal_and_its_export_on_another_machine(new_site, redis, browser):
    site, elsewhere = new_site(postgres=True), new_site("elsewhere", migrated=False)
    elsewhere.env["DATABASE_URL"] = site.env["DATABASE_URL"]
    for machine in (site, elsewhere):
        machine.env |= {"CELERY_BROKER_URL": redis.url, "UGLDSTUDY_SWEEP_SECONDS": "3600"}
    (site.home / "s.toml").write_text(tomli_w.dumps(without_gold({"name": "big", "pairs": {"rows": pair_rows(8)}})))
    site.run("create", "s.toml")
    password = site.run("account", "ada").stdout.split()[-1]
    server = site.serve(program=altered("from annotation import size; size.SMALL_ROWS = 0"))
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{site.url}/studies/big/rehearse/")
        page.get_by_label("Username").fill("ada")
        page.get_by_label("Password").fill(password)
        for name in ("Log in", "Start the rehearsal", "Cancel"):
            click(page, name)
        page.get_by_label("Dropouts").fill("0")
        click(page, "Start the rehearsal")
        expect(page.get_by_text("No worker is running")).to_be_visible()
        assert_accessible(page)

        worker = elsewhere.start("worker")
        expect(page.get_by_text("80 answers from 5 simulated annotators")).to_be_visible(timeout=120_000)
        click(page, "Download the export")
        with page.expect_download(timeout=120_000) as download:
            page.get_by_role("link", name="Download it").click(timeout=120_000)
        assert_accessible(page)
        assert download.value.suggested_filename == "big-rehearsal-SIMULATED.zip"
        results = json.loads(zipfile.ZipFile(download.value.path()).read("results.json"))
    assert results["comparisons"] == site.results("big-rehearsal")["comparisons"]
    assert re.findall(r"attempt (\d+): (\w+) for", worker.output()) == [
        ("1", "rehearse"),
        ("1", "report"),
        ("1", "export"),
    ]
    assert "Traceback" not in server.output() + worker.output()
