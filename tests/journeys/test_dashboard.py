import csv
import io
import re
import zipfile

from playwright.sync_api import expect

from tests.browsing import annotate, assert_accessible, click
from tests.support import SMOLLM


def test_from_the_first_login_to_a_downloaded_export_without_a_command(site, browser):
    server = site.serve()
    with browser.new_context() as context:
        page, checked = context.new_page(), set()

        def follow(name):
            click(page, re.compile(f"^{name}"))
            if (state := (page.url, page.locator(".error").count())) not in checked:
                checked.add(state)
                assert_accessible(page)

        page.goto(re.search(r"first account: (\S+)", server.output())[1])
        assert_accessible(page)
        page.get_by_label("Username").fill("linguist")
        for field in page.locator("[type=password]").all():
            field.fill("a long enough phrase")
        for name in ("Save", "New study", "Steer towards simple words"):
            follow(name)

        page.get_by_label("Short name", exact=True).fill("my study")
        rows = ["1;Il ponte è antico, e unisce le due rive del fiume.", "2;La città è grande, ma resta molto bella."]
        sentences = "\r\n".join(["Frasi", "", "id;frase", *rows]).encode("cp1252")
        page.get_by_label("Upload them").set_input_files(
            {"name": "frasi.csv", "mimeType": "text/csv", "buffer": sentences}
        )
        page.get_by_label("Or paste it").fill("andare\ncasa\nessere")
        page.locator(".card", has_text="Texts to generate").get_by_text("More settings").click()
        page.get_by_label("Check that people read").uncheck()
        page.get_by_label("Design").select_option("own")
        for label, value in {
            "Language": "it",
            "Model": SMOLLM,
            "Longest text, in tokens": "8",
            "Raters for each pair": "1",
        }.items():
            page.get_by_label(label, exact=True).first.fill(value)
        follow("Check what will be read")
        expect(page.locator("#name .error")).to_contain_text("without spaces")
        page.get_by_label("Short name", exact=True).fill("facile")
        follow("Check what will be read")
        expect(page.locator("#reading")).to_contain_text("La città è grande, ma resta molto bella.")
        expect(page.locator("#reading")).to_contain_text("6 texts to generate. 2 annotators")

        for name in ("Create the study", "Generate the texts", "Start generating"):
            follow(name)
        expect(page.get_by_text("All texts are written")).to_be_visible(timeout=180_000)
        follow("Try it")
        click(page, "Write both")
        expect(page.get_by_role("heading", name="UGLD", exact=True)).to_be_visible(timeout=60_000)
        assert_accessible(page)
        for name in ("Review", "Read the texts", "Review", "One source", "Review", "The lexicon", "Review"):
            follow(name)
        page.get_by_text("Coverage, and what is out of").click(timeout=120_000)
        for picture in page.locator("figure img").all():
            picture.scroll_into_view_if_needed()
            expect(picture).not_to_have_js_property("naturalWidth", 0)
        page.get_by_label("sparing strong").uncheck()
        for name in (
            "Rate the ticked conditions",
            "Preview the questionnaire",
            "Accetto",
            "Back to the study",
            "Publish the study",
        ):
            follow(name)

        code, _ = annotate(browser, page.inner_text("#link") + "?PROLIFIC_PID=someone")
        expect(page.get_by_text(code)).to_be_visible()
        expect(page.get_by_text("1 of 1 seats are finished")).to_be_visible(timeout=15_000)
        for name in (
            "a001",
            "Collect",
            "Prolific and payment",
            "Set up",
            "People",
            "Settings",
            "Delete this",
            "Power",
            "Studies",
            "Is it simpler",
        ):
            follow(name)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the export").click()
        archive = zipfile.ZipFile(download.value.path())
        ratings = list(csv.DictReader(io.StringIO(archive.read("ratings.csv").decode())))
        assert [row["comparison"] for row in ratings] == [
            "smollm2-135m-instruct-paraphrase-strong"
        ] * 12  # three questions
        page.locator(".grid summary").first.click()
        follow("Read the texts")
    assert "Traceback" not in server.output()
