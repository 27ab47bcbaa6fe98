"""Someone who has read nothing sets up a German study, and makes every mistake on the way. The texts are invented."""

import pytest
from playwright.sync_api import expect

from generation.models import Study
from generation.tasks.worker import Worker
from tests.browsing import assert_accessible, click
from tests.support import SMOLLM

EXPERT = """Die Stenose der Koronararterie führte zu einem Infarkt.
Nach der Resektion wurde eine adjuvante Chemotherapie begonnen.
Die Patienten mit Hypertonie erhielten eine höhere Dosis.
Eine Thrombose ist eine seltene Komplikation der Operation.
"""
LAY = """Ein enges Gefäß hat dem Herzen geschadet.
Nach der Operation begann eine weitere Behandlung.
Die Patienten mit hohem Blutdruck bekamen mehr von dem Mittel.
Selten verstopft danach eine Ader.
"""


@pytest.mark.django_db(transaction=True)
def test_a_german_jargon_study_with_every_mistake(live_server, browser, admin_user):
    with browser.new_context() as context:
        page = context.new_page()

        def upload(label, name, text):
            page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})

        def is_told(field, words):
            click(page, "Check")
            expect(page.locator(f"#{field} .error")).to_contain_text(words)

        page.goto(f"{live_server}/accounts/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("password")
        click(page, "Log in")
        assert_accessible(page)
        page.goto(f"{live_server}/new/")
        click(page, "Steer away from jargon")
        expect(page.get_by_label("Upload the word list")).to_be_hidden()

        page.get_by_label("Short name", exact=True).fill("Weniger Jargon")
        page.get_by_label("Language", exact=True).fill("Deutsch")
        page.get_by_role("group", name="Model 1").get_by_label("Model", exact=True).fill(SMOLLM)
        upload("Upload them", "saetze.pdf", "%PDF-1.7\n1 0 obj")
        upload("Expert texts", "fach.txt", EXPERT)
        is_told("name", "without spaces")
        expect(page.locator("#lexicon-lay .error")).to_contain_text("Nothing has been uploaded")
        assert_accessible(page)

        page.get_by_label("Short name", exact=True).fill("jargon")
        upload("Lay texts", "laien.rtf", r"{\rtf1\ansi Ein Text.}")
        is_told("sources-file", "PDF")
        upload("Upload them", "saetze.txt", EXPERT)
        is_told("lexicon-lay", "RTF")
        upload("Lay texts", "fach.txt", EXPERT)
        is_told("lexicon-lay", "the expert texts again")
        upload("Lay texts", "laien.txt", LAY)

        page.get_by_label("They come from").select_option("file")
        upload("Upload the word list", "saetze.txt", EXPERT)
        is_told("lexicon-file", "sentences")
        page.get_by_label("They come from").select_option("expert")

        page.locator(".card", has_text="Texts to generate").get_by_text("More settings").first.click()
        page.get_by_label("re-normalising").check()
        is_told("generation-variants", "cannot steer away")
        page.get_by_label("re-normalising").uncheck()

        click(page, "Check")
        expect(page.locator("#reading")).to_contain_text("stenose")
        expect(page.locator("#reading")).not_to_contain_text("Warning")
        Worker().drain()
        expect(page.locator("#models-checked")).to_contain_text(f"A worker has opened {SMOLLM}")

        with page.expect_navigation(url="**/studies/jargon/"):
            page.get_by_role("button", name="Create the study").dblclick()
        page.go_back()
        expect(page.get_by_text("This study has been created").first).to_be_visible()
    study = Study.objects.get()
    assert (study.language, study.generation.direction) == ("de", "against")
    assert {"Infarkt", "Infarkte"} <= study.lexicon.all_forms
    assert "die" not in study.lexicon.all_forms
